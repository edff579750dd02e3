"""Which concept a harmonised mention denotes."""

from collections import Counter
from collections.abc import Sequence

from bioner.schema import Mention

# An id that comes without a confidence is often a curator's. It yields in a tie only to a very confident one.
_CONFIDENCE_IF_UNSTATED = 0.9


def voted_concept(
    supporters: Sequence[Mention], start: int, end: int
) -> tuple[tuple[str, ...], str | None, float | None]:
    """The ids that most supporters give, with the first id's name and confidence from those who have them.

    One supporter's ids win or lose together, so a composite mention keeps all of its ids, and no runner-up is added.
    """
    linked = [mention for mention in supporters if mention.concept_ids]
    if not linked:
        return (), None, None
    if len(linked) == 1:
        return linked[0].concept_ids, linked[0].concept_name, linked[0].concept_confidence
    # A longer or shorter span may well denote something else.
    linked = [mention for mention in linked if mention.start_char == start and mention.end_char == end] or linked
    concept_ids = linked[0].concept_ids
    if any(mention.concept_ids != concept_ids for mention in linked):
        concept_ids = _most_voted(linked)
    agreeing = [mention for mention in linked if mention.concept_ids[0] == concept_ids[0]]
    name = next((mention.concept_name for mention in agreeing if mention.concept_name), None)
    confidences = [mention.concept_confidence for mention in agreeing if mention.concept_confidence is not None]
    return concept_ids, name, max(confidences, default=None)


def _most_voted(linked: Sequence[Mention]) -> tuple[str, ...]:
    votes = Counter(concept_id for mention in linked for concept_id in set(mention.concept_ids))
    answers = Counter(frozenset(mention.concept_ids) for mention in linked)

    def rank(mention: Mention) -> tuple[int, float, float, tuple[str, ...]]:
        concept_ids, confidence = mention.concept_ids, mention.concept_confidence
        return (
            -answers[frozenset(concept_ids)],
            -sum(votes[concept_id] for concept_id in concept_ids) / len(concept_ids),
            -(_CONFIDENCE_IF_UNSTATED if confidence is None else confidence),
            concept_ids,
        )

    return min(linked, key=rank).concept_ids
