"""PMC's open-access bucket: its daily inventory, and the metadata that leads to each article's XML."""

import difflib
import json
import re
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from bioner.errors import BadInput, BionerError, UsageError
from bioner.io.filesystem import FileSystem

PUBLIC_BUCKET = "s3://pmc-oa-opendata"
LICENSES = ("CC0", "CC BY", "CC BY-SA", "CC BY-ND", "CC BY-NC", "CC BY-NC-SA", "CC BY-NC-ND", "TDM")
EVERY_LICENSE = "all"
# The inventory gives the metadata's size at best. This stands in for an article's when tasks are made.
_TYPICAL_BYTES = 120_000
_DATED = re.compile(r"\d{4}-\d\d-\d\dT\d\d-\d\dZ")
_METADATA_KEY = r"^metadata/PMC(?P<article>\d{1,12})\.(?P<version>\d{1,6})\.json$"


class Article(NamedTuple):
    """One version of an article."""

    path: str
    md5: str | None
    license: str | None
    is_retracted: bool


def checked_licenses(codes: Iterable[str]) -> tuple[str, ...]:
    """As PMC spells them. An empty list takes every article."""
    known, checked = {_plain(code): code for code in LICENSES}, set()
    for code in codes:
        if code.lower() == EVERY_LICENSE:
            return ()
        if _plain(code) not in known:
            closest = difflib.get_close_matches(_plain(re.sub(r"\d\.\d", "", code)), known, n=1)
            guess = f"did you mean {known[closest[0]]!r}? " if closest else ""
            raise UsageError(f"--license {code}: PMC has no such code; {guess}Its codes are {', '.join(LICENSES)}")
        checked.add(known[_plain(code)])
    return tuple(sorted(checked))


def has_inventory(files: FileSystem, place: str) -> bool:
    return place.count("/") == 2 and not re.search(r"[*?\[]", place) and bool(files.names(_reports(place)))


def read_inventory(files: FileSystem, bucket: str, licenses: tuple[str, ...]) -> pa.Table:
    """A row of `listing.INPUTS` for each article, under the path of its highest version.

    The stamp changes with any of its versions, and with the licences asked for.
    """
    listed = _latest_inventory(files, bucket).sort_by([("article", "ascending"), ("version", "descending")])
    firsts = np.flatnonzero(np.diff(listed["article"].to_numpy(), prepend=-1))
    bounds = np.append(firsts, len(listed)).astype(np.int32)
    numbers = listed["version"].cast(pa.string())

    def of_each_article(column: pa.ChunkedArray) -> pa.Array:
        return pc.binary_join(pa.ListArray.from_arrays(bounds, column.combine_chunks()), ",")

    name = pc.binary_join_element_wise(
        "PMC", listed["article"].take(firsts).cast(pa.string()), ".", numbers.take(firsts), ""
    )
    wanted = ",".join(sorted(map(_plain, licenses)))
    return pa.table(
        {
            "path": pc.binary_join_element_wise(f"{bucket}/", name, "/", name, ".xml", ""),
            "size": np.full(len(firsts), _TYPICAL_BYTES),
            "stamp": pc.binary_join_element_wise(of_each_article(listed["etag"]), wanted, " "),
            "named": np.full(len(firsts), True),
            "versions": of_each_article(numbers),
        }
    )


def find_article(files: FileSystem, path: str, versions: str, licenses: tuple[str, ...]) -> Article | None:
    """The highest version under a wanted licence, but a manuscript only if there is no published one."""
    bucket, article = article_of(path).rsplit("/", 1)
    manuscript, is_retracted = None, False
    for name in (f"{article}.{version}" for version in versions.split(",")):
        try:
            metadata = json.loads(files.read(f"{bucket}/metadata/{name}.json"))
            address, code = urlsplit(metadata.get("xml_url") or ""), metadata.get("license_code")
        except (ValueError, AttributeError) as error:
            raise BadInput(f"its metadata is malformed ({error}); it is tried again on the next run") from error
        is_retracted |= _is_set(metadata.get("is_retracted"))
        if address.path and (not licenses or _plain(code or "") in map(_plain, licenses)):
            # Only the digest is taken from the address: the metadata must not be able to send a reader elsewhere.
            found = Article(
                f"{bucket}/{name}/{name}.xml", parse_qs(address.query).get("md5", [None])[0], code, is_retracted
            )
            if not _is_set(metadata.get("is_manuscript")):
                return found
            manuscript = manuscript or found
    return manuscript and manuscript._replace(is_retracted=is_retracted)


def article_of(path: str) -> str:
    """What the paths of all versions of an article share."""
    return path.rpartition("/")[0].rpartition(".")[0]


def _latest_inventory(files: FileSystem, bucket: str) -> pa.Table:
    dates = sorted(filter(_DATED.fullmatch, files.names(_reports(bucket))), reverse=True)
    # The manifest is written last, so today's folder may have none yet.
    manifest = next((path for date in dates if files.entry(path := f"{_reports(bucket)}/{date}/manifest.json")), None)
    try:
        parts = json.loads(files.read(manifest))["files"] if manifest else []
        return pa.concat_tables(_inventory_part(files.read(f"{bucket}/{part['key']}")) for part in parts)
    except (ValueError, KeyError, TypeError, OSError) as error:
        raise BionerError(
            f"{manifest or _reports(bucket)}: the inventory cannot be read ({error}); try again later"
        ) from error


def _inventory_part(content: bytes) -> pa.Table:
    columns = ["bucket", "key", "modified", "etag"]
    batches = pyarrow.csv.open_csv(
        pa.CompressedInputStream(pa.BufferReader(content), "gzip"),
        pyarrow.csv.ReadOptions(column_names=columns),
        convert_options=pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(columns, pa.string())),
    )
    return pa.concat_tables(map(_versions_in, batches))


def _versions_in(rows: pa.RecordBatch) -> pa.Table:
    found = pc.extract_regex(rows["key"], _METADATA_KEY)
    numbers = {name: pc.struct_field(found, name).cast(pa.int64()) for name in ("article", "version")}
    return pa.table({**numbers, "etag": rows["etag"]}).drop_null()


def _reports(bucket: str) -> str:
    return f"{bucket}/inventory-reports/{bucket.rpartition('/')[2]}/metadata"


def _is_set(flag: object) -> bool:
    return str(flag).lower() in ("true", "yes")


def _plain(license_code: str) -> str:
    return re.sub(r"[^A-Z0-9]", "", license_code.upper())
