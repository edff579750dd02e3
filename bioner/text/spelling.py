"""One spelling for characters that biomedical text writes in several ways."""

import unicodedata

import regex

_GREEK = {
    code: unicodedata.name(chr(code)).split()[-1].replace("LAMDA", "LAMBDA").lower() for code in range(0x3B1, 0x3CA)
}
_PLAIN = {
    **_GREEK,
    **{ord(chr(code).upper()): name.capitalize() for code, name in _GREEK.items()},
    **dict.fromkeys(map(ord, "‐‑‒–—―−"), "-"),
    **dict.fromkeys(map(ord, "‘’′ʼ"), "'"),
    **dict.fromkeys(map(ord, "“”"), '"'),
    ord("ß"): "beta",
}
_MARKS = regex.compile(r"\p{M}")


def plain_spelling(text: str) -> str:
    """As older MEDLINE records and most gold corpora spell it: "TNF–α" is "TNF-alpha", "Sjögren" is "Sjogren"."""
    if text.isascii():
        return text
    return _MARKS.sub("", unicodedata.normalize("NFKD", text)).translate(_PLAIN).strip() or text
