"""When two mentions count as the same, and how a system's mentions pair up with a reference's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from bioner.errors import UsageError
from bioner.schema import Mention
from bioner.scoring import MATCHES
from bioner.scoring.idf import LEAST_COSINE, DocumentFrequencies


@dataclass(frozen=True)
class Criterion:
    name: str = "exact"
    frequencies: DocumentFrequencies | None = None

    def __post_init__(self) -> None:
        if self.name not in MATCHES:
            raise UsageError(f"unknown match {self.name!r}: use {', '.join(MATCHES)}")

    def similarity(self, found: Mention, reference: Mention) -> float:
        """Of two overlapping mentions: 0 for no match, and more for a better one."""
        same_span = found.start_char == reference.start_char and found.end_char == reference.end_char
        if self.name == "concept":
            return float(same_span and any(best in reference.concept_ids for best in found.concept_ids[:1]))
        if same_span or self.name == "exact":
            return 2.0 * same_span
        if self.name == "cos98":
            assert self.frequencies
            cosine = self.frequencies.cosine(found.mention, reference.mention)
            return cosine if cosine >= LEAST_COSINE else 0.0
        if self.name == "nested" and (found.start_char > reference.start_char or found.end_char < reference.end_char):
            return 0.0
        starts, ends = (found.start_char, reference.start_char), (found.end_char, reference.end_char)
        return (min(ends) - max(starts)) / (max(ends) - min(starts))


def pair_up(found: Sequence[Mention], reference: Sequence[Mention], criterion: Criterion) -> dict[int, int]:
    """Each matched mention of `found` with its partner in `reference`, one to one and best first. Both are sorted."""
    candidates = [
        (-similarity, one, other)
        for one, other in overlapping(found, reference)
        if (similarity := criterion.similarity(found[one], reference[other]))
    ]
    pairs: dict[int, int] = {}
    taken = set()
    for _, one, other in sorted(candidates):
        if one not in pairs and other not in taken:
            pairs[one] = other
            taken.add(other)
    return pairs


def overlapping(first: Sequence[Mention], second: Sequence[Mention]) -> Iterator[tuple[int, int]]:
    """The places of every overlapping pair, in one sweep over two lists that are sorted by start."""
    active: list[int] = []
    entered = 0
    for index, mention in enumerate(first):
        while entered < len(second) and second[entered].start_char < mention.end_char:
            active.append(entered)
            entered += 1
        active = [other for other in active if second[other].end_char > mention.start_char]
        yield from ((index, other) for other in active if second[other].start_char < mention.end_char)
