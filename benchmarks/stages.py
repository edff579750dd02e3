"""Where `Tagger.tag` spends its time on one core.

python -m benchmarks.stages DATA
"""

import json
import sys
from pathlib import Path

import torch

from benchmarks.inputs import texts_file
from benchmarks.plain import BATCH, SINGLES, WARM_UP, seconds_for, spent, time_calls
from benchmarks.tables import print_table
from bioner import Tagger
from bioner.annotators import chunks, neural, spans, tagger
from bioner.linking.linker import Linker
from bioner.model.type_cache import TypeCache
from bioner.text.tokens import tokenise

STAGES = [
    ("Tokens and sentences", chunks, "tokenise"),
    ("Tokens and sentences", chunks, "sentence_bounds"),
    ("Finding token types", neural, "find_types"),
    ("Looking types up, and encoding new ones", TypeCache, "rows"),
    ("Word BiLSTM, hidden layer and CRF", neural.NeuralAnnotator, "_tag_batch"),
    ("Document-level rules", neural, "apply_rules"),
    ("Mentions to Arrow", spans.Spans, "to_table"),
    ("Concept ids", Linker, "link"),
    ("Arrow to Python objects (`Tagger` only)", tagger, "mentions_by_text"),
]


def seconds_by_stage(calls: list[list[str]]) -> dict[str, float]:
    model = Tagger.load()
    model.tag([WARM_UP])
    spent.clear()
    seconds = seconds_for(lambda: [model.tag(texts) for texts in calls])
    return {**spent, "The rest": seconds - spent.total(), "All": seconds}


if __name__ == "__main__":
    torch.set_num_threads(1)
    texts = json.loads(texts_file(Path(sys.argv[1])).read_text())
    for stage in STAGES:
        time_calls(*stage)
    batch, singles = seconds_by_stage([texts[:BATCH]]), seconds_by_stage([[text] for text in texts[:SINGLES]])
    tokens = len(tokenise(texts[:BATCH]))
    print_table(
        ["Stage", f"Microseconds a token, {BATCH:,} abstracts a call", "Microseconds a call with one abstract"],
        [[stage, f"{1e6 * batch[stage] / tokens:.2f}", f"{1e6 * singles[stage] / SINGLES:,.0f}"] for stage in batch],
    )
