"""An evaluation as tables for a terminal."""

from collections.abc import Iterator, Sequence

from bioner.formats.wording import without_control_codes
from bioner.scoring.concepts import ConceptScores
from bioner.scoring.evaluation import AnnotatorResults, ConceptResults, Evaluation, Measures, MentionScores

_REASONS = {
    "not_in_store": "not in the store",
    "gold_text_differs": "whose text differs too much from the store's",
    "never_seen": "that it never saw",
    "import_text_differs": "on which its own spans could not be placed",
}


def as_text(evaluation: Evaluation) -> str:
    counts = ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in evaluation.counts.items())
    heading = [f"{evaluation.match} match against {evaluation.reference}: {counts}"]
    heading += [line for name, results in evaluation.annotators.items() for line in left_out_lines(name, results)]
    blocks = ["\n".join(heading)]
    for name, results in evaluation.annotators.items():
        blocks += _mention_tables(name, results)
        if results.concepts:
            blocks.append(_concept_table(name, results.concepts))
    if overlap := evaluation.error_overlap:
        rows = [[names, *(f"{overlap[kind][names]:,}" for kind in overlap)] for names in overlap["false_positives"]]
        blocks.append(_table(["errors made by", "false positives", "false negatives"], rows))
    if agreement := evaluation.agreement:
        rows = [[name, *(_percent(row.get(other)) for other in agreement)] for name, row in agreement.items()]
        blocks.append(_table(["agreement (F1)", *agreement], rows))
    return "\n\n".join(blocks)


def left_out_lines(name: str, results: AnnotatorResults) -> Iterator[str]:
    """What an annotator is not scored on, and why."""
    if (left_out := results.left_out) and left_out.total:
        reasons = ", ".join(f"{count:,} {_REASONS[reason]}" for reason, count in vars(left_out).items() if count)
        gold_documents = results.documents + left_out.total
        yield f"{name} is scored on {results.documents:,} of {gold_documents:,} gold documents. Left out: {reasons}"
    if results.spans_never_seen:
        yield f"{name} saw only parts of some documents. Reference spans left out there: {results.spans_never_seen:,}"


def _mention_tables(name: str, results: AnnotatorResults) -> Iterator[str]:
    rows = {**results.types, "micro": results.micro}
    yield _table(
        [name, "precision", "recall", "F1", "95% interval", "right", "false", "missed"],
        [
            *([label, *_measures(row), _interval(row), *_counts(row)] for label, row in rows.items()),
            ["macro", *_measures(results.macro), _interval(results.macro), "", "", ""],
        ],
    )
    yield _table(
        [name, "F1 single", "F1 multi", "false length", "missed length", "unseen recall", "calibration error"],
        [
            [
                label,
                _percent(row.single_token_f1),
                _percent(row.multi_token_f1),
                _number(row.mean_false_positive_length, 1),
                _number(row.mean_false_negative_length, 1),
                _percent(row.unseen_recall),
                _number(row.calibration_error, 3),
            ]
            for label, row in rows.items()
        ],
    )
    if dropped := results.micro.without_least_confident:
        lines = [[f"{row.share:.0%}", _percent(row.precision), _percent(row.recall)] for row in dropped]
        yield _table(["least confident dropped", "precision", "recall"], lines)


def _concept_table(name: str, results: ConceptResults) -> str:
    return _table(
        [
            f"{name}: concepts",
            "precision",
            "recall",
            "F1",
            "right",
            "false",
            "missed",
            "right ids",
            "calibration error",
        ],
        [
            [label, *_measures(row), *_counts(row), _percent(row.right_ids), _number(row.calibration_error, 3)]
            for label, row in {**results.types, "micro": results.micro}.items()
        ],
    )


def _measures(row: Measures | ConceptScores) -> list[str]:
    return [_percent(row.precision), _percent(row.recall), _percent(row.f1)]


def _interval(row: Measures) -> str:
    return "-".join(map(_percent, row.f1_interval))


def _counts(row: MentionScores | ConceptScores) -> list[str]:
    return [f"{row.true_positives:,}", f"{row.false_positives:,}", f"{row.false_negatives:,}"]


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    rows = [[without_control_codes(label), *cells] for label, *cells in rows]
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    return "\n".join(
        "  ".join([line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:])]).rstrip()
        for line in (header, *rows)
    )


def _percent(value: float | None) -> str:
    return _number(value and 100 * value, 1)


def _number(value: float | None, digits: int) -> str:
    return "-" if value is None else f"{value:.{digits}f}"
