"""Find the stretches of a text that point elsewhere: cited authors' names, and web and email addresses."""

import re
from collections.abc import Iterator

_LONGEST_START = 40
_ADDRESS = r"[^\s<>()\[\],;]+"
# Each is found by a fixed string, which is quick, and then extended to the left by the second pattern.
_KINDS = [
    (re.compile(anchor), re.compile(rf"{before}\Z"))
    for anchor, before in [
        (r" et al\b", r"\b[A-Z][^\W\d_]+(?:-[^\W\d_]+)?(?: [A-Z]{1,3})?,?"),
        (rf"://{_ADDRESS}", r"[a-z]+"),
        (rf"www\.{_ADDRESS}", ""),
        (r"@[A-Za-z\d-]+(?:\.[A-Za-z\d-]+)*\.[a-z]{2,}\b", r"[\w.+-]+"),
    ]
]


def find_citations(text: str) -> Iterator[tuple[int, int]]:
    for anchor, before in _KINDS:
        for found in anchor.finditer(text):
            if start := before.search(text, max(found.start() - _LONGEST_START, 0), found.start()):
                yield start.start(), found.end()
