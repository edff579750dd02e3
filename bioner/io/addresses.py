"""From a path or an address to the file system that holds it."""

import os
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from bioner.errors import UsageError
from bioner.io.filesystem import FileSystem, LocalFiles

S3_SCHEME = "s3://"
_S3_SCHEMES = ("s3", "s3a", "s3n")
_ADDRESS = re.compile(r"([a-zA-Z][\w+.-]+):(/+)(.*)", re.S)


@dataclass(frozen=True)
class S3Options:
    endpoint: str | None = None
    unsigned: bool = False


def file_system(path: str, options: S3Options) -> FileSystem:
    return _s3(options, os.getpid()) if path.startswith(S3_SCHEME) else LocalFiles()


def absolute(place: str) -> str:
    """The one spelling of a place, which also holds on an executor with another working folder."""
    found = _ADDRESS.fullmatch(place)
    scheme, slashes, rest = (found[1].lower(), found[2], found[3]) if found else ("", "", place)
    if scheme in _S3_SCHEMES and slashes == "//" and rest.strip("/"):
        return S3_SCHEME + rest.rstrip("/")
    if scheme == "file":
        # file:/x, file:///x and file://localhost/x are absolute. But file://x is x in the working folder.
        rest = rest.removeprefix("localhost") if slashes == "//" else f"/{rest}"
    elif scheme or not rest:
        raise UsageError(f"{place!r}: {_remedy(scheme, rest)}")
    path = Path(rest).expanduser()
    # A link to a file keeps its own name, which may be what ranks its records.
    return str(path.parent.resolve() / path.name if path.is_file() else path.resolve())


def local_path(place: str | Path) -> Path:
    """For what must be on a disk, such as a model or a mirror. `Path` would take an address for a relative path."""
    if not (found := _ADDRESS.fullmatch(str(place))):
        return Path(place).expanduser()
    if found[1].lower() != "file":
        raise UsageError(f"{str(place)!r}: this option takes no {found[1]}: address; give a local or mounted path")
    return Path(absolute(str(place)))


def _remedy(scheme: str, rest: str) -> str:
    if scheme in _S3_SCHEMES:
        return "an S3 address has two slashes and a bucket, as in s3://BUCKET/PREFIX"
    cause = f"bioner cannot reach {scheme}: addresses; " if scheme else ""
    mount = f", such as /dbfs/{rest} or a path under /Volumes" if scheme == "dbfs" else ""
    return f"{cause}give a local or mounted path{mount}, or an s3:// address"


@cache
def _s3(options: S3Options, process: int) -> FileSystem:
    """One client for each process: its connections must not be shared across a fork."""
    from bioner.io.s3 import S3Files

    return S3Files(options.endpoint, options.unsigned)
