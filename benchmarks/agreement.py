"""What reduced precision changes: the share of spans that stay the same, and F1.

python -m benchmarks.agreement DATA
"""

import json
import sys
from functools import cache
from pathlib import Path

from benchmarks.inputs import texts_file
from benchmarks.tables import print_table
from bioner import Tagger
from bioner.formats.corpora import load_corpus
from bioner.model.devices import processor_has
from bioner.schema import ENTITY_TYPES
from bioner.scoring.against_gold import Gold, score_tagger

ABSTRACTS = 1000
CORPORA = ("bc5cdr", "biored", "nlm_gene")


def spans(tagger: Tagger, texts: list[str]) -> set[tuple]:
    return {
        (number, mention.start_char, mention.end_char, mention.entity_type)
        for number, mentions in enumerate(tagger.tag(texts))
        for mention in mentions
    }


@cache
def gold_of(name: str) -> Gold:
    corpus = load_corpus([Path(f"build/corpora/{name}.test.pubtator.gz")])
    return Gold(name, corpus, [kind for kind in corpus.entity_types if kind in ENTITY_TYPES])


def f1(tagger: Tagger, name: str) -> float:
    return score_tagger(gold_of(name), tagger, "model").annotators["model"].micro.f1


if __name__ == "__main__":
    texts, reference = json.loads(texts_file(Path(sys.argv[1])).read_text())[:ABSTRACTS], Tagger.load(precision="fp32")
    expected, scores = spans(reference, texts), {name: f1(reference, name) for name in CORPORA}
    rows = []
    # Without its instructions, bf16 would take minutes.
    for precision in ("int8", "bf16") if processor_has("avx512_bf16") else ("int8",):
        tagger = Tagger.load(precision=precision)
        found = spans(tagger, texts)
        changes = (f"{100 * (f1(tagger, name) - score):+.2f}" for name, score in scores.items())
        rows.append([precision, f"{len(found & expected) / max(len(found), len(expected)):.2%}", *changes])
    print_table(["Against fp32", f"Of {len(expected):,} spans, the same", *(f"F1 on {name}" for name in CORPORA)], rows)
