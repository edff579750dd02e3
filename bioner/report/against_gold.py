"""The report's part on gold: scores, curves, and an example of each of the commonest errors."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from bioner.engine.interface import Engine
from bioner.report.counting import COMMONEST
from bioner.report.excerpts import Opening, Step, context_of, excerpt, outer_first
from bioner.schema import Document, Mention, span_of
from bioner.scoring.against_gold import Gold, score_annotators
from bioner.scoring.annotation import ComparedDocument
from bioner.scoring.evaluation import AnnotatorResults, Evaluation
from bioner.scoring.matching import Criterion
from bioner.scoring.placing import place
from bioner.scoring.stretches import reaches, seen_by
from bioner.store.snapshot import Snapshot
from bioner.tasks.evaluate import gold_documents


class Error(NamedTuple):
    times: int
    mention: Mention
    doc_id: str
    # The same words twice: with this mention, and with the other side's that overlap it, unless there is none.
    own_side: list[Step]
    other_side: list[Step] | None


class Errors(NamedTuple):
    false: list[Error]
    missed: list[Error]


class GoldPart(NamedTuple):
    evaluation: Evaluation
    errors: dict[str, Errors]
    precision_recall: dict[str, str] | None
    calibration: dict[str, str] | None
    # The sets that never looked at the gold's documents for its types.
    not_scored: list[str]

    def mentions_shown(self) -> list[Mention]:
        errors = [error for own in self.errors.values() for error in (*own.false, *own.missed)]
        steps = (step for error in errors for step in (*error.own_side, *(error.other_side or ())))
        return [step.mention for step in steps if isinstance(step, Opening)]


def gold_part(engine: Engine, store: Snapshot, names: Sequence[str], gold: Gold) -> GoldPart:
    from bioner.report.curves import curves  # matplotlib is slow to import

    compared = gold_documents(engine, store, names, gold)
    looked = {
        name
        for entry in compared.values()
        for name, annotation in entry.annotations.items()
        if not set(annotation.entity_types).isdisjoint(gold.entity_types)
    }
    evaluation = score_annotators(gold, compared, [name for name in names if name in looked] or names, Criterion())
    micro = {name: results.micro for name, results in evaluation.annotators.items()}
    by_recall = {name: [(one.recall, one.precision) for one in own.precision_recall] for name, own in micro.items()}
    by_confidence = {name: [(one.confidence, one.precision) for one in own.calibration] for name, own in micro.items()}
    return GoldPart(
        evaluation,
        {name: _errors(gold, compared, name, results) for name, results in evaluation.annotators.items()},
        curves(by_recall, "Recall"),
        curves(by_confidence, "Confidence", diagonal=True),
        [name for name in names if name not in looked],
    )


def _errors(gold: Gold, compared: Mapping[str, ComparedDocument], name: str, results: AnnotatorResults) -> Errors:
    types = results.types
    false = _Examples({entity_type: own.commonest_false_positives for entity_type, own in types.items()})
    missed = _Examples({entity_type: own.commonest_false_negatives for entity_type, own in types.items()})
    for annotated in gold.corpus.documents:
        entry = compared.get(annotated.document.doc_id)
        if not entry or not (annotation := entry.annotations.get(name)):
            continue
        expected, _, stretches = place(annotated, entry.document)
        # By type, the stretches of text that both sides have seen. Nothing elsewhere is an error.
        scored = {own: seen_by(2, [stretches, annotation.stretches_for(own)]) for own in annotation.entity_types}
        for examples, own, other in ((false, annotation.mentions, expected), (missed, expected, annotation.mentions)):
            in_scored = [one for one in own if reaches(scored.get(one.entity_type, []), *span_of(one))]
            examples.look_in(entry.document, in_scored, other)
    return Errors(false.in_order(), missed.in_order())


class _Examples:
    """The first occurrence of each of the commonest errors of one kind."""

    def __init__(self, commonest: Mapping[str, Sequence[tuple[str, int]]]) -> None:
        ranked = sorted(
            (-times, string, entity_type) for entity_type, own in commonest.items() for string, times in own
        )
        self._times = {(string, entity_type): -times for times, string, entity_type in ranked[:COMMONEST]}
        self._examples: dict[tuple[str, str], Error] = {}

    def look_in(self, document: Document, own: list[Mention], other: list[Mention]) -> None:
        agreed = {(span_of(mention), mention.entity_type) for mention in other}
        for mention in sorted(own, key=outer_first):
            key = mention.mention, mention.entity_type
            if (
                key in self._times
                and key not in self._examples
                and (span_of(mention), mention.entity_type) not in agreed
            ):
                overlapping = [one for one in other if reaches([span_of(mention)], *span_of(one))]
                text, context = document.text, context_of(document.text, mention)
                other_side = excerpt(text, overlapping, *context) if overlapping else None
                own_side = excerpt(text, [mention], *context)
                self._examples[key] = Error(self._times[key], mention, document.doc_id, own_side, other_side)

    def in_order(self) -> list[Error]:
        return [self._examples[key] for key in self._times if key in self._examples]
