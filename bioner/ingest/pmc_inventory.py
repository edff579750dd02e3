"""PMC's open-access bucket: its daily inventory, and the metadata that leads to each article's XML."""

import json
import re
from typing import NamedTuple
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from bioner.errors import BadInput, BionerError
from bioner.io.filesystem import FileSystem

PUBLIC_BUCKET = "s3://pmc-oa-opendata"
# The inventory gives the metadata's size at best. This stands in for an article's when tasks are made.
_TYPICAL_BYTES = 120_000
_DATED = re.compile(r"\d{4}-\d\d-\d\dT\d\d-\d\dZ")
_METADATA_KEY = r"^metadata/PMC(?P<article>\d{1,12})\.(?P<version>\d{1,6})\.json$"


class Article(NamedTuple):
    md5: str | None
    license: str | None


def has_inventory(files: FileSystem, place: str) -> bool:
    return place.count("/") == 2 and not re.search(r"[*?\[]", place) and bool(files.names(_reports(place)))


def read_inventory(files: FileSystem, bucket: str, licenses: tuple[str, ...]) -> pa.Table:
    """The highest version of every article, as `inputs.INPUTS`. A stamp also changes with the licences asked for."""
    dates = sorted(filter(_DATED.fullmatch, files.names(_reports(bucket))), reverse=True)
    # The manifest is written last, so today's folder may have none yet.
    manifest = next((path for date in dates if files.entry(path := f"{_reports(bucket)}/{date}/manifest.json")), None)
    try:
        parts = json.loads(files.read(manifest))["files"] if manifest else []
        listed = pa.concat_tables(_inventory_part(files.read(f"{bucket}/{part['key']}")) for part in parts)
    except (ValueError, KeyError, TypeError, OSError) as error:
        raise BionerError(
            f"{manifest or _reports(bucket)}: the inventory cannot be read ({error}); try again later"
        ) from error

    listed = listed.sort_by([("article", "ascending"), ("version", "descending")])
    newest = listed.filter(np.diff(listed["article"].to_numpy(), prepend=-1) != 0)
    name = pc.binary_join_element_wise(
        "PMC", newest["article"].cast(pa.string()), ".", newest["version"].cast(pa.string()), ""
    )
    return pa.table(
        {
            "path": pc.binary_join_element_wise(f"{bucket}/", name, "/", name, ".xml", ""),
            "size": np.full(len(newest), _TYPICAL_BYTES),
            "stamp": pc.binary_join_element_wise(newest["etag"], ",".join(sorted(map(_plain, licenses))), " "),
            "named": np.full(len(newest), True),
            "inventoried": np.full(len(newest), True),
        }
    )


def find_article(files: FileSystem, path: str, licenses: tuple[str, ...]) -> Article | None:
    """None for an article under another licence, or without XML."""
    bucket, name, _ = path.rsplit("/", 2)
    try:
        metadata = json.loads(files.read(f"{bucket}/metadata/{name}.json"))
        address, license_code = urlsplit(metadata.get("xml_url") or ""), metadata.get("license_code")
    except (ValueError, AttributeError) as error:
        raise BadInput(f"its metadata is malformed ({error}); it is tried again on the next run") from error
    if not address.path or (licenses and _plain(license_code or "") not in map(_plain, licenses)):
        return None
    # Only the digest is taken from the address: the metadata must not be able to send a reader elsewhere.
    return Article(parse_qs(address.query).get("md5", [None])[0], license_code)


def article_of(path: str) -> str:
    """What the paths of all versions of an article share."""
    return path.rpartition("/")[0].rpartition(".")[0]


def _inventory_part(content: bytes) -> pa.Table:
    columns = ["bucket", "key", "modified", "etag"]
    rows = pyarrow.csv.read_csv(
        pa.CompressedInputStream(pa.BufferReader(content), "gzip"),
        pyarrow.csv.ReadOptions(column_names=columns),
        convert_options=pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(columns, pa.string())),
    )
    found = pc.extract_regex(rows["key"], _METADATA_KEY)
    numbers = {name: pc.struct_field(found, name).cast(pa.int64()) for name in ("article", "version")}
    return pa.table({**numbers, "etag": rows["etag"]}).drop_null()


def _reports(bucket: str) -> str:
    return f"{bucket}/inventory-reports/{bucket.rpartition('/')[2]}/metadata"


def _plain(license_code: str) -> str:
    return re.sub(r"[^A-Z0-9]", "", license_code.upper())
