"""What another precision or other batch sizes change: the share of spans that stay the same, and F1.

python -m benchmarks.agreement build/bench/texts.json
"""

import json
import sys
from dataclasses import replace
from functools import cache
from pathlib import Path

import torch

from benchmarks.tables import print_table
from bioner import Tagger
from bioner.annotators.models import pack_model
from bioner.annotators.neural import BUDGETS, NeuralAnnotator
from bioner.formats.corpora import load_corpus
from bioner.schema import ENTITY_TYPES
from bioner.scoring.against_gold import Gold, evaluate_tagger

ABSTRACTS = 1000
CORPORA = ("bc5cdr", "biored", "nlm_gene")


def tagger_with(precision: str, **budget: int) -> Tagger:
    packed = pack_model(None, precision=precision)
    return Tagger(NeuralAnnotator(packed, torch.device("cpu"), replace(BUDGETS["cpu"], **budget)), packed.entity_types)


def spans(tagger: Tagger, texts: list[str]) -> set[tuple]:
    return {(number, *mention[:4]) for number, mentions in enumerate(tagger.tag(texts)) for mention in mentions}


@cache
def gold_of(name: str) -> Gold:
    corpus = load_corpus([Path(f"build/corpora/{name}.test.pubtator.gz")])
    return Gold(name, corpus, [kind for kind in corpus.entity_types if kind in ENTITY_TYPES])


def f1(tagger: Tagger, name: str) -> float:
    return evaluate_tagger(gold_of(name), tagger, "model")["annotators"]["model"]["micro"]["f1"]


if __name__ == "__main__":
    texts, reference = json.loads(Path(sys.argv[1]).read_text())[:ABSTRACTS], tagger_with("fp32")
    expected, scores = spans(reference, texts), {name: f1(reference, name) for name in CORPORA}
    others = {"fp32, batches of 500 tokens": tagger_with("fp32", batch_tokens=500), "bf16": tagger_with("bf16")}
    rows = []
    for setting, tagger in others.items():
        found = spans(tagger, texts)
        changes = (f"{100 * (f1(tagger, name) - score):+.2f}" for name, score in scores.items())
        rows.append([setting, f"{len(found & expected) / max(len(found), len(expected)):.2%}", *changes])
    print_table([f"Against {len(expected):,} spans in fp32", "The same", *(f"F1 on {name}" for name in CORPORA)], rows)
