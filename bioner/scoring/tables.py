"""An evaluation as tables for a terminal."""

from collections.abc import Iterator, Sequence
from typing import Any


def as_text(evaluation: dict[str, Any]) -> str:
    counts = ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in evaluation["counts"].items())
    blocks = [f"{evaluation['match']} match against {evaluation['reference']}: {counts}"]
    for name, results in evaluation["annotators"].items():
        blocks += _tables(name, results)
    if overlap := evaluation.get("error_overlap"):
        rows = [[names, *(f"{overlap[kind][names]:,}" for kind in overlap)] for names in overlap["false_positives"]]
        blocks.append(_table(["errors made by", "false positives", "false negatives"], rows))
    if agreement := evaluation.get("agreement"):
        rows = [[name, *(_percent(row.get(other)) for other in agreement)] for name, row in agreement.items()]
        blocks.append(_table(["agreement (F1)", *agreement], rows))
    return "\n\n".join(blocks)


def _tables(name: str, results: dict[str, Any]) -> Iterator[str]:
    rows = {**results["types"], "micro": results["micro"]}
    yield _table(
        [name, "precision", "recall", "F1", "95% interval", "right", "false", "missed"],
        [
            [
                label,
                *(_percent(row[key]) for key in ("precision", "recall", "f1")),
                "-".join(map(_percent, row["f1_interval"])),
                *(
                    f"{row[key]:,}" if key in row else ""
                    for key in ("true_positives", "false_positives", "false_negatives")
                ),
            ]
            for label, row in {**rows, "macro": results["macro"]}.items()
        ],
    )
    yield _table(
        [name, "F1 single", "F1 multi", "false length", "missed length", "unseen recall", "calibration error"],
        [
            [
                label,
                *(_percent(row[key]) for key in ("single_token_f1", "multi_token_f1")),
                *(_number(row[f"mean_false_{kind}_length"], 1) for kind in ("positive", "negative")),
                _percent(row["unseen_recall"]),
                _number(row["calibration_error"], 3),
            ]
            for label, row in rows.items()
        ],
    )
    if dropped := results["micro"]["without_least_confident"]:
        lines = [[f"{row['share']:.0%}", _percent(row["precision"]), _percent(row["recall"])] for row in dropped]
        yield _table(["least confident dropped", "precision", "recall"], lines)


def _table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    return "\n".join(
        "  ".join([line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:])]).rstrip()
        for line in (header, *rows)
    )


def _percent(value: float | None) -> str:
    return _number(value and 100 * value, 1)


def _number(value: float | None, digits: int) -> str:
    return "-" if value is None else f"{value:.{digits}f}"
