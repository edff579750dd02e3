"""Mirror NLM's baseline and update files. A file gets its name only once its checksum is right."""

import hashlib
import json
import os
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from http import HTTPStatus
from pathlib import Path

from tqdm import tqdm

from bioner.download.http import Retry, get, with_retries
from bioner.errors import BionerError
from bioner.formats.names import BASELINE_MANIFEST, nlm_release
from bioner.io.filesystem import LocalFiles

FOLDERS = ("baseline", "updatefiles")
# Only names of this shape are taken from a listing, so a page cannot lead to another path or host.
_LINK = re.compile(r"""href=["'](?:[^"']*/)?(pubmed\d\dn\d{4,6}\.xml\.gz)(?:\.md5)?["']""", re.I)
_MD5 = re.compile(r"\b[0-9a-f]{32}\b")


@dataclass(frozen=True)
class Mirrored:
    downloaded: int
    already_here: int
    failures: list[str]


def download_pubmed(url: str, out: Path, connections: int) -> Mirrored:
    url, files = url.rstrip("/"), LocalFiles()
    with files.lock(str(out / ".lock")):
        listed = {folder: with_retries(partial(_listing, f"{url}/{folder}/"), f"{url}/{folder}/") for folder in FOLDERS}
        if not listed["baseline"]:
            raise BionerError(f"{url}/baseline/: the page lists no PubMed files; check the address, or try again later")
        year = max(map(_release, listed["baseline"]))[0]
        paths = {
            folder: [f"{folder}/{name}" for name in listed[folder] if _release(name)[0] == year] for folder in FOLDERS
        }
        # NLM uploads a new baseline file by file. It is whole once it has no gap and the first update follows on it.
        numbers = [_release(path)[1] for path in [*paths["baseline"], *paths["updatefiles"][:1]]]
        if paths["updatefiles"] and numbers == list(range(1, len(numbers) + 1)):
            files.write(str(out / BASELINE_MANIFEST), json.dumps({"baseline": paths["baseline"]}, indent=1).encode())

        everything = [*paths["baseline"], *paths["updatefiles"]]
        pool = ThreadPoolExecutor(connections)
        try:
            outcomes = list(
                tqdm(pool.map(partial(_try_file, url, out), everything), "downloading", len(everything), unit="file")
            )
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
    return Mirrored(outcomes.count(True), outcomes.count(False), [own for own in outcomes if isinstance(own, str)])


def _release(path: str) -> tuple[int, int]:
    return nlm_release(path) or (0, 0)


def _listing(url: str) -> list[str]:
    return sorted(set(_LINK.findall(get(url).text)), key=_release)


def _is_whole(target: Path) -> bool:
    """A file that is here has passed its check, unless something has touched it since or another tool put it here."""
    checksum = target.with_name(f"{target.name}.md5")
    if not (target.exists() and checksum.exists()):
        return False
    if target.stat().st_mtime_ns == checksum.stat().st_mtime_ns:
        return True
    return _mark_if_right(target, checksum)


def _mark_if_right(content: Path, checksum: Path) -> bool:
    """Equal times mark a checked pair, which spares hashing 50 GB every day."""
    with content.open("rb") as file:
        digest = hashlib.file_digest(file, partial(hashlib.md5, usedforsecurity=False)).hexdigest()
    if digest not in _MD5.findall(checksum.read_text(errors="replace").lower()):
        return False
    os.utime(checksum, ns=(content.stat().st_mtime_ns,) * 2)
    return True


def _try_file(url: str, out: Path, path: str) -> bool | str:
    """Whether the file had to be fetched, or else why it could not be."""
    try:
        return with_retries(partial(_fetch, f"{url}/{path}", out / path), f"{url}/{path}")
    except BionerError as error:
        return str(error)


def _fetch(url: str, target: Path) -> bool:
    """The checksum is asked for every time, since NLM sometimes publishes a file again under the same name."""
    checksum, unfinished = (target.with_name(f"{target.name}.{suffix}") for suffix in ("md5", "part"))
    published = get(f"{url}.md5").content
    if checksum.exists() and checksum.read_bytes() == published and _is_whole(target):
        return False
    # The old pair stays whole until the new file is, so that a run in between finds nothing wrong.
    expected = checksum.with_name(f"{checksum.name}.part")
    LocalFiles().write(str(expected), published)
    if target.exists() and _mark_if_right(target, expected):
        expected.replace(checksum)
        return False
    have = unfinished.stat().st_size if unfinished.exists() else 0
    with get(url, {"Range": f"bytes={have}-"} if have else {}) as answer:
        if answer.status_code != HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            with unfinished.open("ab" if answer.status_code == HTTPStatus.PARTIAL_CONTENT else "wb") as file:
                file.writelines(answer.iter_content(1 << 16))
    if not _mark_if_right(unfinished, expected):
        unfinished.unlink()
        raise Retry("its MD5 is not the one in its .md5 file")
    unfinished.replace(target)
    expected.replace(checksum)
    return True
