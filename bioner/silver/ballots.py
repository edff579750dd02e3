"""What the methods vote on, and what they do with the result alike."""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from bioner.schema import Mention
from bioner.scoring.against_gold import Annotation


class Ballot(NamedTuple):
    """One type in one document. An annotator that never looked at it is absent: it abstains."""

    text: str
    entity_type: str
    votes: dict[str, list[Mention]]  # by name, and each annotator's by offsets


class Candidate(NamedTuple):
    start_char: int
    end_char: int
    confidence: float
    support: dict[str, Mention]


def ballots_of(text: str, annotations: Mapping[str, Annotation]) -> Iterator[Ballot]:
    """In the order of names, so that the order in which annotators are given plays no part."""
    votes: dict[str, dict[str, list[Mention]]] = defaultdict(dict)
    for name in sorted(annotations):
        entity_types, mentions = annotations[name]
        for entity_type in entity_types:
            votes[entity_type][name] = []
        for mention in sorted(mentions, key=lambda found: found[:2]):
            votes[mention.entity_type][name].append(mention)
    return (Ballot(text, entity_type, own) for entity_type, own in votes.items() if any(own.values()))


def votes_needed(ballot: Ballot, votes: int | None) -> int:
    """A majority of those who voted, or as many as were asked for and present."""
    return min(votes, len(ballot.votes)) if votes else len(ballot.votes) // 2 + 1


def elect(ballot: Ballot, candidates: Iterable[Candidate]) -> list[Mention]:
    """Of overlapping candidates the most confident wins, then the longer, then the earlier."""
    taken: list[tuple[int, int]] = []
    elected = []
    for start, end, confidence, support in sorted(candidates, key=lambda one: (-one[2], one[0] - one[1], one[0])):
        place = bisect_left(taken, (end, 0))
        if not place or taken[place - 1][1] <= start:
            insort(taken, (start, end))
            concept_ids = _voted_concepts(support.values())
            elected.append(
                Mention(
                    start,
                    end,
                    ballot.text[start:end],
                    ballot.entity_type,
                    confidence,
                    concept_ids,
                    tuple(sorted(support)),
                )
            )
    return elected


def _voted_concepts(mentions: Iterable[Mention]) -> tuple[str, ...]:
    """Each annotator with ids has one vote. Its ids come best first, so each gets twice the share of the next."""
    lists = [mention.concept_ids for mention in mentions if mention.concept_ids]
    if len(lists) < 2:
        return lists[0] if lists else ()
    shares: dict[str, float] = defaultdict(float)
    for concept_ids in sorted(lists):
        for place, concept_id in enumerate(concept_ids):
            shares[concept_id] += 2 ** (len(concept_ids) - 1 - place) / (2 ** len(concept_ids) - 1)
    return tuple(sorted(shares, key=lambda concept_id: (-round(shares[concept_id], 9), concept_id)))
