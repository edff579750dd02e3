"""Pieces of documents for the report: highlighted samples, and errors in their context."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from bioner.schema import Mention
from bioner.scoring.against_gold import Gold
from bioner.scoring.annotation import ComparedDocument, span_of
from bioner.scoring.placing import place
from bioner.scoring.stretches import mentions_in, reaches

SAMPLE_CHARACTERS = 2500
_CONTEXT_CHARACTERS = 50


class Segment(NamedTuple):
    """A stretch of text within which no mention begins or ends, so that crossing mentions can be shown."""

    text: str
    mentions: list[Mention]


class ErrorExample(NamedTuple):
    times: int
    before: str
    mention: Mention
    after: str


def segments(text: str, mentions: Sequence[Mention]) -> Iterator[Segment]:
    shown = [mention for mention in mentions if mention.end_char <= SAMPLE_CHARACTERS]
    edges = sorted({0, min(len(text), SAMPLE_CHARACTERS), *(edge for mention in shown for edge in span_of(mention))})
    for start, end in itertools.pairwise(edges):
        yield Segment(text[start:end], [mention for mention in shown if mention.start_char <= start < mention.end_char])
    if len(text) > SAMPLE_CHARACTERS:
        yield Segment(" …", [])


def errors_in_context(
    gold: Gold, compared: Mapping[str, ComparedDocument], name: str, micro: Mapping[str, Any]
) -> dict[str, list[ErrorExample]]:
    """One example of each of an annotator's commonest false and missed strings."""
    wanted = {"False": dict(micro["commonest_false_positives"]), "Missed": dict(micro["commonest_false_negatives"])}
    examples: dict[str, list[ErrorExample]] = {kind: [] for kind in wanted}
    for annotated in gold.corpus.documents:
        entry = compared.get(annotated.document.doc_id)
        if not entry or name not in entry.annotations:
            continue
        text, covered, found = (
            entry.document.text,
            entry.annotations[name].entity_types,
            entry.annotations[name].mentions,
        )
        expected, _, stretches = place(annotated, entry.document)
        found = mentions_in(stretches, found)
        seen = entry.annotations[name].stretches_for
        expected = [one for one in expected if reaches(seen(one.entity_type), one.start_char, one.end_char)]
        for kind, own, other in (("False", found, expected), ("Missed", expected, found)):
            right = {(span_of(mention), mention.entity_type) for mention in other}
            for mention in own:
                is_scored = mention.entity_type in covered and mention.entity_type in gold.entity_types
                if (
                    is_scored
                    and (span_of(mention), mention.entity_type) not in right
                    and (count := wanted[kind].pop(mention.mention, 0))
                ):
                    before = text[max(mention.start_char - _CONTEXT_CHARACTERS, 0) : mention.start_char]
                    examples[kind].append(
                        ErrorExample(count, before, mention, text[mention.end_char :][:_CONTEXT_CHARACTERS])
                    )
    return {kind: sorted(errors, key=lambda error: -error.times) for kind, errors in examples.items()}
