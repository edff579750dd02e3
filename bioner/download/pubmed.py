"""Mirror NLM's baseline and update files. A file gets its name only once its checksum is right."""

import hashlib
import json
import os
import re
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from http import HTTPStatus
from pathlib import Path
from typing import TypeVar

import requests
from tqdm import tqdm

import bioner
from bioner.errors import BionerError
from bioner.formats.names import BASELINE_MANIFEST, nlm_release
from bioner.io.filesystem import LocalFiles

T = TypeVar("T")

FOLDERS = ("baseline", "updatefiles")
ATTEMPTS = 6
FIRST_PAUSE_SECONDS = 1.0
_TIMEOUT_SECONDS = 60
# Only names of this shape are taken from a listing, so a page cannot lead to another path or host.
_LINK = re.compile(r"""href=["'](?:[^"']*/)?(pubmed\d\dn\d{4,6}\.xml\.gz)(?:\.md5)?["']""", re.I)
_MD5 = re.compile(r"\b[0-9a-f]{32}\b")
_HEADERS = {"User-Agent": f"bioner/{bioner.__version__}", "Accept-Encoding": "identity"}


class _Retry(Exception):
    pass


@dataclass(frozen=True)
class Mirrored:
    downloaded: int
    already_here: int
    failures: list[str]


def download_pubmed(url: str, out: Path, connections: int) -> Mirrored:
    url, files = url.rstrip("/"), LocalFiles()
    with files.lock(str(out / ".lock")):
        listed = {
            folder: _with_retries(partial(_listing, f"{url}/{folder}/"), f"{url}/{folder}/") for folder in FOLDERS
        }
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
        missing = [path for path in everything if not _is_whole(out / path)]
        pool = ThreadPoolExecutor(connections)
        try:
            attempts = pool.map(partial(_try_file, url, out), missing)
            failures = list(filter(None, tqdm(attempts, "downloading", len(missing), unit="file", disable=not missing)))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
    return Mirrored(len(missing) - len(failures), len(everything) - len(missing), failures)


def _release(path: str) -> tuple[int, int]:
    return nlm_release(path) or (0, 0)


def _listing(url: str) -> list[str]:
    return sorted(set(_LINK.findall(_get(url).text)), key=_release)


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


def _try_file(url: str, out: Path, path: str) -> str | None:
    try:
        _with_retries(partial(_fetch, f"{url}/{path}", out / path), f"{url}/{path}")
    except BionerError as error:
        return str(error)
    return None


def _fetch(url: str, target: Path) -> None:
    checksum, unfinished = (target.with_name(f"{target.name}.{suffix}") for suffix in ("md5", "part"))
    LocalFiles().write(str(checksum), _get(f"{url}.md5").content)
    if target.exists() and _mark_if_right(target, checksum):
        return
    have = unfinished.stat().st_size if unfinished.exists() else 0
    with _get(url, {"Range": f"bytes={have}-"} if have else {}) as answer:
        if answer.status_code != HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            with unfinished.open("ab" if answer.status_code == HTTPStatus.PARTIAL_CONTENT else "wb") as file:
                file.writelines(answer.iter_content(1 << 16))
    if not _mark_if_right(unfinished, checksum):
        unfinished.unlink()
        raise _Retry("its MD5 is not the one in its .md5 file")
    unfinished.replace(target)


def _get(url: str, headers: dict[str, str] | None = None) -> requests.Response:
    answer = requests.get(url, headers=_HEADERS | (headers or {}), timeout=_TIMEOUT_SECONDS, stream=True)
    if answer.ok or answer.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
        return answer
    answer.close()
    cause = f"the server answered {answer.status_code} {answer.reason}"
    if answer.status_code >= HTTPStatus.INTERNAL_SERVER_ERROR or answer.status_code == HTTPStatus.TOO_MANY_REQUESTS:
        raise _Retry(cause)
    raise BionerError(f"{url}: {cause}; check the address, or try again later")


def _with_retries(action: Callable[[], T], url: str) -> T:
    for attempt in range(ATTEMPTS):
        time.sleep(FIRST_PAUSE_SECONDS * (2**attempt // 2))
        try:
            return action()
        except (_Retry, requests.RequestException) as error:
            cause = str(error) if isinstance(error, _Retry) else type(error).__name__
    raise BionerError(f"{url}: {cause}, after {ATTEMPTS} tries; run the same command again to resume")
