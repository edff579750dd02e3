"""The share of spans that stay the same in another precision or with other batch sizes.

python -m benchmarks.agreement build/bench/texts.json
"""

import json
import sys
from dataclasses import replace
from pathlib import Path

import torch

from benchmarks.tables import print_table
from bioner.annotators.models import pack_model
from bioner.annotators.neural import BUDGETS, NeuralAnnotator

ABSTRACTS = 500


def spans(texts: list[str], precision: str, **budget: int) -> set[tuple]:
    annotator = NeuralAnnotator(
        pack_model(None, precision=precision), torch.device("cpu"), replace(BUDGETS["cpu"], **budget)
    )
    return {tuple(row.values()) for row in annotator.annotate(texts).select(range(5)).to_pylist()}


if __name__ == "__main__":
    texts = json.loads(Path(sys.argv[1]).read_text())[:ABSTRACTS]
    expected = spans(texts, "fp32")
    others = {"fp32, batches of 500 tokens": spans(texts, "fp32", batch_tokens=500), "bf16": spans(texts, "bf16")}
    rows = [[name, f"{len(found & expected) / max(len(found), len(expected)):.2%}"] for name, found in others.items()]
    print_table([f"Against {len(expected):,} spans in fp32", "The same"], rows)
