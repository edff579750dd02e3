"""Inverse document frequencies, and CALBC's cos98 match that rests on them."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

_TERM = re.compile(r"[^\W_]+")
LEAST_COSINE = 0.98


def terms_of(text: str) -> list[str]:
    return _TERM.findall(text.lower())


@dataclass
class DocumentFrequencies:
    """A term that is not listed counts as occurring in one document."""

    documents: int = 0
    counts: dict[str, int] = field(default_factory=dict)

    @classmethod
    def of(cls, texts: Iterable[str]) -> "DocumentFrequencies":
        documents, counts = 0, Counter[str]()
        for text in texts:
            documents += 1
            counts.update(set(terms_of(text)))
        return cls(documents, counts)

    def cosine(self, first: str, second: str) -> float:
        one, other = self._vector(first), self._vector(second)
        norms = math.hypot(*one.values()) * math.hypot(*other.values())
        return math.fsum(weight * other.get(term, 0.0) for term, weight in one.items()) / norms if norms else 0.0

    def _vector(self, text: str) -> dict[str, float]:
        counts = Counter(terms_of(text))
        return {term: count * math.log(self.documents / self.counts.get(term, 1)) for term, count in counts.items()}
