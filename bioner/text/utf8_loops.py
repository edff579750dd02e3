"""The compiled loops between Arrow's UTF-8 buffers and arrays of code points."""

from typing import Annotated

import numpy as np

from bioner.text.compiling import Array, Bytes, Codes, FixedInts, Int32s, Ints, Utf8, compiled

WritableCodes = Annotated[np.ndarray, Array("uint32")]

_LINE_FEED, _REPLACEMENT = map(ord, "\n\ufffd")
_BLOCK = 128


@compiled
def decode_texts(data: Utf8, offsets: FixedInts, codes: WritableCodes, text_starts: Ints, rare: WritableCodes) -> int:
    """Writes each text and a line feed to `codes`. Lists in `rare` the characters beyond ASCII, and counts them."""
    size = rare_count = text_starts[0] = 0
    for text in range(len(offsets) - 1):
        at, end = offsets[text], offsets[text + 1]
        while at < end:
            # Most blocks are ASCII, so each is first copied as if it were, which the compiler vectorises.
            block_end, bits = min(at + _BLOCK, end), np.uint8(0)
            for place in range(block_end - at):
                byte = data[np.uint64(at + place)]
                codes[np.uint64(size + place)], bits = byte, np.uint8(bits | byte)
            if bits < 0x80:
                size, at = size + block_end - at, block_end
            while at < block_end:
                code, at = np.int64(data[np.uint64(at)]), at + 1
                if code >= 0x80:
                    further = 1 + (code >= 0xE0) + (code >= 0xF0)
                    code &= 0x3F >> further
                    for _ in range(further):
                        code, at = code << 6 | data[at] & 0x3F, at + 1
                    rare[rare_count], rare_count = code, rare_count + 1
                codes[np.uint64(size)], size = code, size + 1
        codes[size], size = _LINE_FEED, size + 1
        text_starts[text + 1] = size
    return rare_count


@compiled
def encode_slices(codes: Codes, starts: Ints, ends: Ints, offsets: Int32s, data: Bytes) -> None:
    """Arrow's two buffers for these slices. A lone surrogate, which UTF-8 cannot hold, becomes U+FFFD."""
    size = offsets[0] = 0
    for index in range(len(starts)):
        for at in range(starts[index], ends[index]):
            code = _REPLACEMENT if 0xD800 <= codes[at] < 0xE000 else codes[at]
            if code < 0x80:
                data[size] = code
                size += 1
                continue
            further = 1 + (code >= 0x800) + (code >= 0x10000)
            data[size] = (0xFF80 >> further | code >> 6 * further) & 0xFF
            for place in range(1, further + 1):
                data[size + place] = 0x80 | code >> 6 * (further - place) & 0x3F
            size += further + 1
        offsets[index + 1] = size
