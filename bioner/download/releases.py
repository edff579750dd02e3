"""Keep a copy of a file that its publisher replaces now and then, and that comes with no checksum."""

import os
from email.utils import formatdate, parsedate_to_datetime
from functools import partial
from http import HTTPStatus
from pathlib import Path

from tqdm import tqdm

from bioner.download.http import NotFound, Retry, get, with_retries


def fetch_release(url: str, target: Path) -> bool:
    """Whether there was a newer one. The copy gets the publisher's time, by which the next call asks for changes."""
    target.parent.mkdir(parents=True, exist_ok=True)
    return with_retries(partial(_fetch, url, target), url)


def _fetch(url: str, target: Path) -> bool:
    unfinished, headers = target.with_name(f"{target.name}.part"), {}
    if unfinished.exists():
        # If the file has changed since the first piece, the server sends all of the new one.
        headers = {"Range": f"bytes={unfinished.stat().st_size}-", "If-Range": _time_of(unfinished)}
    elif target.exists():
        headers = {"If-Modified-Since": _time_of(target)}
    with get(url, headers) as answer:
        if answer.status_code == HTTPStatus.NOT_MODIFIED:
            return False
        if answer.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            unfinished.unlink(missing_ok=True)
            raise Retry("the server refused to resume")
        if answer.headers.get("Content-Type", "").startswith("text/html"):
            raise NotFound(f"{url}: the server sent a web page in place of the file; check the address")
        size = int(answer.headers.get("Content-Length", 0)) or None
        progress = tqdm(desc=target.name, total=size, unit="B", unit_scale=True, disable=None)
        try:
            with progress, unfinished.open("ab" if answer.status_code == HTTPStatus.PARTIAL_CONTENT else "wb") as file:
                for chunk in answer.iter_content(1 << 16):
                    progress.update(file.write(chunk))
        finally:
            if (released := answer.headers.get("Last-Modified")) and unfinished.exists():
                os.utime(unfinished, (parsedate_to_datetime(released).timestamp(),) * 2)
    unfinished.replace(target)
    return True


def _time_of(path: Path) -> str:
    return formatdate(path.stat().st_mtime, usegmt=True)
