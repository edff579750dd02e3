"""Which types and stretches of a document a silver standard covers."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from functools import lru_cache

from bioner.scoring.annotation import Annotation
from bioner.scoring.stretches import is_empty, seen_by


def coverage_of(annotations: Collection[Annotation], least_voters: int) -> Annotation:
    """An annotation without mentions, that covers what at least so many of these annotators looked at."""
    type_lists = []
    for annotation in annotations:
        if not annotation.saw_whole_text:
            return _partial_coverage(annotations, least_voters)
        type_lists.append(tuple(annotation.entity_types))
    return Annotation(_types_with_enough_voters(tuple(type_lists), least_voters), [])


@lru_cache(maxsize=256)
def _types_with_enough_voters(type_lists: tuple[Sequence[str], ...], least_voters: int) -> tuple[str, ...]:
    """Cached, because nearly every document of a store has the same answer."""
    voters = Counter(entity_type for entity_types in type_lists for entity_type in entity_types)
    return tuple(sorted(entity_type for entity_type, count in voters.items() if count >= least_voters))


def _partial_coverage(annotations: Collection[Annotation], least_voters: int) -> Annotation:
    seen = defaultdict(list)
    for annotation in annotations:
        for entity_type in annotation.entity_types:
            seen[entity_type].append(annotation.stretches_for(entity_type))
    by_type = {entity_type: seen_by(least_voters, seen[entity_type]) for entity_type in sorted(seen)}
    covered = {entity_type: stretches for entity_type, stretches in by_type.items() if not is_empty(stretches)}
    widest = seen_by(1, list(covered.values()))
    narrower = {entity_type: stretches for entity_type, stretches in covered.items() if stretches != widest}
    return Annotation(tuple(covered), [], widest, narrower or None)
