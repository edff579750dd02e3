"""What the methods vote on, and what they do with the result alike."""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from bioner.schema import Mention, span_of
from bioner.scoring.annotation import Annotation
from bioner.scoring.stretches import Stretches, reaches
from bioner.silver.concepts import voted_concept

Votes = dict[str, list[Mention]]  # by annotator in the order of names, and each annotator's by offsets


class Ballot(NamedTuple):
    """One type, in the parts of a document that the same annotators saw. Any other is absent: it abstains."""

    text: str
    entity_type: str
    votes: Votes


class Candidate(NamedTuple):
    start_char: int
    end_char: int
    confidence: float
    support: dict[str, Mention]


def ballots_of(text: str, annotations: Mapping[str, Annotation]) -> Iterator[Ballot]:
    """In the order of names, so that the order in which annotators are given plays no part."""
    names = sorted(annotations)
    by_type: dict[str, Votes] = {}
    for name in names:
        for mention in sorted(annotations[name].mentions, key=span_of):
            entity_type = mention.entity_type
            if entity_type not in by_type:
                by_type[entity_type] = {voter: [] for voter in names if entity_type in annotations[voter].entity_types}
            by_type[entity_type][name].append(mention)
    saw_everything = all(annotation.saw_whole_text for annotation in annotations.values())
    for entity_type, votes in by_type.items():
        if saw_everything:
            yield Ballot(text, entity_type, votes)
        else:
            seen = {name: annotations[name].stretches_for(entity_type) for name in votes}
            yield from (Ballot(text, entity_type, part) for part in _by_those_present(votes, seen))


def proposals_of(ballot: Ballot) -> dict[tuple[int, int], dict[str, Mention]]:
    """Each distinct span, with those who proposed it."""
    supports: dict[tuple[int, int], dict[str, Mention]] = defaultdict(dict)
    for name, mentions in ballot.votes.items():
        for mention in mentions:
            supports[mention.start_char, mention.end_char][name] = mention
    return supports


def clusters_of(votes: Votes) -> Iterator[list[tuple[str, Mention]]]:
    """Groups of mentions that overlap one another, in the order of offsets, each mention with its annotator."""
    everyone = [(name, mention) for name, mentions in votes.items() for mention in mentions]
    cluster: list[tuple[str, Mention]] = []
    reach = 0
    for name, mention in sorted(everyone, key=lambda vote: span_of(vote[1])):
        if cluster and mention.start_char >= reach:
            yield cluster
            cluster = []
        cluster.append((name, mention))
        reach = max(reach, mention.end_char)
    yield cluster


def _by_those_present(votes: Votes, seen: Mapping[str, Stretches]) -> Iterable[Votes]:
    parts: dict[tuple[str, ...], Votes] = defaultdict(dict)
    for cluster in clusters_of(votes):
        start, end = cluster[0][1].start_char, max(mention.end_char for _, mention in cluster)
        proposers = {name for name, _ in cluster}
        present = tuple(name for name in votes if name in proposers or reaches(seen[name], start, end))
        part = parts[present]
        for name in present:
            part.setdefault(name, []).extend(mention for proposer, mention in cluster if proposer == name)
    return parts.values()


def votes_needed(ballot: Ballot, votes: int | None) -> int:
    """As many as were asked for, or a majority of those present."""
    return votes or len(ballot.votes) // 2 + 1


def share_of_votes(ballot: Ballot, support: Mapping[str, Mention]) -> float:
    """An annotator that was alone has nobody's agreement to show, so its own confidence stands, if it has one."""
    if len(ballot.votes) == 1 and (own := next(iter(support.values())).confidence) is not None:
        return own
    return len(support) / len(ballot.votes)


def elect(ballot: Ballot, candidates: Iterable[Candidate]) -> list[Mention]:
    """Of overlapping candidates the most confident wins, then the longer, then the earlier."""
    taken: list[tuple[int, int]] = []
    elected = []
    for candidate in sorted(candidates, key=_rank):
        start, end = candidate.start_char, candidate.end_char
        following = bisect_left(taken, (end, 0))
        if not following or taken[following - 1][1] <= start:
            insort(taken, (start, end))
            elected.append(_mention_of(ballot, candidate))
    return elected


def _rank(candidate: Candidate) -> tuple[float, int, int]:
    return -candidate.confidence, candidate.start_char - candidate.end_char, candidate.start_char


def _mention_of(ballot: Ballot, candidate: Candidate) -> Mention:
    start, end, confidence, support = candidate
    voters = tuple(sorted(support))
    supporters = [support[name] for name in voters]
    concept_ids, concept_name, concept_confidence = voted_concept(supporters, start, end)
    sentence_start = sentence_end = None
    for supporter in supporters:
        if supporter.sentence_end and (supporter.sentence_start or 0) <= start and end <= supporter.sentence_end:
            sentence_start, sentence_end = supporter.sentence_start, supporter.sentence_end
            break
    return Mention(
        start,
        end,
        ballot.text[start:end],
        ballot.entity_type,
        confidence,
        concept_ids,
        voters,
        sentence_start,
        sentence_end,
        concept_name,
        concept_confidence,
    )
