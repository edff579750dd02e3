"""A hash that is the same in every process and release, as Python's own is not. Stores hold values of it."""

import zlib


def stable_hash(text: str) -> int:
    return zlib.crc32(text.encode())
