"""The members of tar and zip archives, as streams. Nothing is unpacked to disk under a member's name."""

import tarfile
import zipfile
from collections.abc import Iterator
from typing import IO, Any

from bioner.errors import BadInput

ZIP_MAGIC = (b"PK\x03\x04", b"PK\x05\x06")
_LONGEST_HEADER = 1 << 20
_HEADERS = (tarfile.GNUTYPE_LONGNAME, tarfile.GNUTYPE_LONGLINK, tarfile.XHDTYPE, tarfile.XGLTYPE)


def is_tar(head: bytes) -> bool:
    return head[257:263] in (b"ustar\0", b"ustar ")


def is_workbook(file: IO[bytes]) -> bool:
    """Whether a zip archive is an Excel workbook. If it is damaged, `zip_members` says so."""
    try:
        with zipfile.ZipFile(file) as archive:
            return "xl/workbook.xml" in archive.namelist()
    except (zipfile.BadZipFile, UnicodeDecodeError, NotImplementedError):
        return False


class _StrictTarInfo(tarfile.TarInfo):
    """tarfile takes a cut-off or damaged header for the end of the archive, which would lose the rest in silence."""

    @classmethod
    def frombuf(cls, buffer: Any, encoding: str, errors: str) -> Any:
        try:
            member = super().frombuf(buffer, encoding, errors)
        except tarfile.HeaderError as error:
            if buffer == bytes(tarfile.BLOCKSIZE):
                raise
            raise tarfile.ReadError(str(error)) from error
        if member.type in _HEADERS and member.size > _LONGEST_HEADER:
            raise tarfile.ReadError("a member's header is over 1 MiB")
        return member


def tar_members(stream: IO[bytes], failure: type[BadInput]) -> Iterator[tuple[str, IO[bytes]]]:
    try:
        with tarfile.open(fileobj=stream, mode="r|", tarinfo=_StrictTarInfo, errors="replace") as archive:
            while member := archive.next():
                if member.isfile() and (content := archive.extractfile(member)):
                    yield member.name, content
                archive.members.clear()  # type: ignore[attr-defined]  # or memory would grow with every member
    except tarfile.TarError as error:
        raise failure(f"the archive is truncated or damaged ({error}); fetch it again") from error


def zip_members(file: IO[bytes], failure: type[BadInput]) -> Iterator[tuple[str, IO[bytes]]]:
    try:
        with zipfile.ZipFile(file) as archive:
            for member in archive.infolist():
                if not member.is_dir():
                    with archive.open(member) as content:
                        yield member.filename, content
    except (zipfile.BadZipFile, UnicodeDecodeError) as error:
        raise failure(f"the archive is truncated or damaged ({error}); fetch it again") from error
    except (RuntimeError, NotImplementedError) as error:
        raise failure(f"the archive is encrypted or packed by a rare method ({error}); unpack it first") from error
