"""From a path or an address to the file system that holds it."""

import os
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from bioner.errors import UsageError
from bioner.io.filesystem import FileSystem, LocalFiles

S3_SCHEME = "s3://"


@dataclass(frozen=True)
class S3Options:
    endpoint: str | None = None
    unsigned: bool = False


def file_system(path: str, options: S3Options) -> FileSystem:
    return _s3(options, os.getpid()) if path.startswith(S3_SCHEME) else LocalFiles()


def absolute(place: str) -> str:
    """The one spelling of a place, which also holds on an executor with another working folder."""
    scheme, rest = found.groups() if (found := re.fullmatch(r"([a-zA-Z][\w+]*)://(.*)", place)) else ("file", place)
    if scheme.lower() in ("s3", "s3a"):
        return S3_SCHEME + rest.rstrip("/")
    if scheme.lower() != "file" or not rest:
        raise UsageError(f"{place!r}: give a local or mounted path, or an s3:// address")
    path = Path(rest).expanduser()
    # A link to a file keeps its own name, which may be what ranks its records.
    return str(path.parent.resolve() / path.name if path.is_file() else path.resolve())


@cache
def _s3(options: S3Options, process: int) -> FileSystem:
    """One client for each process: its connections must not be shared across a fork."""
    from bioner.io.s3 import S3Files

    return S3Files(options.endpoint, options.unsigned)
