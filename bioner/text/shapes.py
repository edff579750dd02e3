"""A word's shape, which the taggers without a network use as a feature."""

import re
import string

_SHAPES = str.maketrans(string.ascii_uppercase + string.ascii_lowercase + string.digits, "A" * 26 + "a" * 26 + "0" * 10)
_REPEATED = re.compile(r"(.)\1+")


def shape_of(word: str) -> str:
    """The shape of "Brca12" is "Aaaa00"."""
    return word.translate(_SHAPES)


def outline_of(word: str) -> str:
    """The outline of "Brca12" is "Aa0"."""
    return _REPEATED.sub(r"\1", shape_of(word))
