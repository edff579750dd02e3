"""Where tagging spends its time on one core, beside the limit that this processor's matrix rate sets.

python -m benchmarks.stages build/bench/texts.json
"""

import json
import sys
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import torch

from benchmarks.precisions import native_precisions
from benchmarks.tables import print_table
from bioner import Tagger
from bioner.annotators import chunks, neural, spans, tagger
from bioner.model import type_cache
from bioner.model.folder import BUNDLED
from bioner.model.neural_model import NeuralModel
from bioner.model.runner import find_precision
from bioner.text.tokens import tokenise

seconds: Counter[str] = Counter()


def timed(stage: str, function: Callable) -> Callable:
    def wrapped(*arguments: object) -> object:
        started = time.process_time()
        result = function(*arguments)
        seconds[stage] += time.process_time() - started
        return result

    return wrapped


def matrix_rate(units: int, precision: str) -> float:
    """Operations a second, at the shape of one step of the word LSTM."""
    batch, dtype = neural.BUDGETS["cpu"].batch_windows, find_precision(precision, torch.device("cpu"))
    states, weights, gates = (
        torch.randn(2, *shape, dtype=dtype) for shape in ((batch, units), (units, 3 * units), (batch, 3 * units))
    )
    started = time.process_time()
    for _ in range(1000):
        gates.baddbmm_(states, weights)
    return 1000 * 2 * states.numel() * 3 * units / (time.process_time() - started)


def time_functions() -> None:
    for stage, owner, name in [
        ("Tokens and sentences", chunks, "tokenise"),
        ("Tokens and sentences", chunks, "sentence_bounds"),
        ("Finding token types", neural, "token_types"),
        ("Looking types up, and encoding new ones", type_cache.TypeCache, "rows"),
        ("Document-level rules", neural, "apply_rules"),
        ("Mentions to Arrow", spans.Spans, "to_table"),
        ("Arrow to Python objects (`Tagger` only)", tagger, "mentions_by_text"),
    ]:
        setattr(owner, name, timed(stage, getattr(owner, name)))


def time_network(model: Tagger) -> None:
    scripted = model._annotator._sentences
    lstm, crf = timed("Word BiLSTM", scripted.lstm), timed("CRF: best paths and confidences", scripted.crf)
    output = timed("Hidden layer and emissions", lambda *arguments: scripted.emissions(scripted.hidden(*arguments)))
    model._annotator._sentences = lambda gates, shortcuts, ids, lengths: crf(
        output(lstm(gates, ids, lengths), shortcuts, ids, lengths), lengths
    )


def columns(texts: list[str], tokens: int, precision: str) -> dict[str, list[str]]:
    """For each stage, its microseconds a token and those that its matrix products alone need."""
    model, shape = Tagger.load(precision=precision), NeuralModel.read(BUNDLED).settings
    time_network(model)
    seconds.clear()
    timed("All", model.tag)(texts)
    rate = matrix_rate(shape.word_units, precision)
    print(f"Matrix products in {precision} run at {rate / 1e9:.0f} GFLOP/s\n")
    operations = {
        "Word BiLSTM": 12 * shape.word_units**2,
        "Hidden layer and emissions": (4 * shape.word_units + 50) * shape.output_units,
    }
    operations["All"] = sum(operations.values())
    return {
        stage: [f"{1e6 * spent / tokens:.2f}", f"{1e6 * operations[stage] / rate:.2f}" if stage in operations else ""]
        for stage, spent in seconds.items()
    }


if __name__ == "__main__":
    torch.set_num_threads(1)
    texts = json.loads(Path(sys.argv[1]).read_text())
    tokens = len(tokenise(texts))
    print(f"{tokens / len(texts):.0f} tokens an abstract\n")
    time_functions()
    measured = {precision: columns(texts, tokens, precision) for precision in native_precisions()}
    print_table(
        ["Microseconds a token", *(name for precision in measured for name in (precision, "Its products alone"))],
        [[stage, *(cell for cells in measured.values() for cell in cells[stage])] for stage in seconds],
    )
