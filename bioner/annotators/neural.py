"""The LSTM-CRF as an annotator."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from bioner.annotators.chunks import TokenAnnotator
from bioner.annotators.rules import apply_rules
from bioner.annotators.spans import Spans
from bioner.fingerprints import fingerprint_of
from bioner.model.devices import find_device
from bioner.model.neural_model import NeuralModel
from bioner.model.runner import Runner, is_out_of_memory
from bioner.model.scripting import running_as_written, script
from bioner.model.settings import heads_for
from bioner.model.token_types import type_keys
from bioner.model.transfers import Transfers
from bioner.model.type_cache import TypeCache
from bioner.model.vocabulary import Vocabulary
from bioner.model.windows import Windows, batches_by_length, windows_of
from bioner.text.tokens import Tokens


@dataclass(frozen=True)
class Budget:
    """How much is held at once. None of it changes results by more than rounding."""

    chunk_characters: int
    batch_tokens: int
    batch_windows: int
    cached_types: int
    type_block: int


BUDGETS = {
    "int8": Budget(1_000_000, batch_tokens=8192, batch_windows=192, cached_types=120_000, type_block=256),
    "cpu": Budget(2_000_000, batch_tokens=16_384, batch_windows=512, cached_types=120_000, type_block=256),
    "cuda": Budget(10_000_000, batch_tokens=262_144, batch_windows=16_384, cached_types=400_000, type_block=4096),
}


@dataclass(frozen=True)
class PackedNeural:
    fingerprint: str
    entity_types: tuple[str, ...]
    scripted: bytes
    words: list[str]
    rules: tuple[str, ...]
    precision: str = "auto"

    @classmethod
    def of(cls, model: NeuralModel, corpus: str | None = None, precision: str = "auto") -> "PackedNeural":
        model = model.with_heads(heads_for(model.heads, corpus))
        entity_types = tuple(head.entity_type for head in model.heads)
        weights = (model.weights[name].numpy().tobytes() for name in sorted(model.weights))
        fingerprint = fingerprint_of("lstm-crf", entity_types, model.rules, "\n".join(model.words), *weights)
        return cls(fingerprint, entity_types, script(model.network()), model.words, model.rules, precision)

    def load(self, device: str = "cpu", threads: int | None = None) -> "NeuralAnnotator":
        if threads:
            torch.set_num_threads(threads)
        return NeuralAnnotator(self, find_device(device))


class NeuralAnnotator(TokenAnnotator):
    def __init__(self, packed: PackedNeural, device: torch.device, budget: Budget | None = None) -> None:
        self.entity_types, self._rules, self._transfers = packed.entity_types, packed.rules, Transfers(device)
        self.device = str(device)
        runner = Runner.load(packed.scripted, device, packed.precision)
        self.precision, self._sentences = runner.precision, runner.sentences
        self._budget = budget = budget or BUDGETS["int8" if runner.precision == "int8" else device.type]
        self.chunk_characters = budget.chunk_characters
        self._cache = TypeCache(
            runner, Vocabulary(packed.words), self._transfers, budget.cached_types, budget.type_block
        )

    def threads(self) -> int:
        return torch.get_num_threads()

    def find(self, tokens: Tokens, sentence_bounds: np.ndarray) -> Spans:
        with running_as_written():
            found = list(self._tag(*type_keys(tokens), windows_of(sentence_bounds)))
        # Two windows of one long sentence may disagree where they meet.
        spans = Spans.joined(found).without_overlaps()
        return apply_rules(self._rules, spans, tokens, sentence_bounds, self.entity_types)

    def _tag(self, type_ids: np.ndarray, keys: np.ndarray, windows: Windows) -> Iterator[Spans]:
        needed = np.arange(len(keys))
        if len(keys) > self._cache.capacity:
            needed = np.flatnonzero(np.bincount(type_ids[windows.starts[0] : windows.starts[-1] + windows.lengths[-1]]))
        if len(needed) > self._cache.capacity:
            middle = len(windows.starts) // 2
            yield from self._tag(type_ids, keys, windows.select(slice(middle)))
            yield from self._tag(type_ids, keys, windows.select(slice(middle, None)))
            return
        rows = np.zeros(len(keys), np.int64)
        rows[needed] = self._cache.rows(keys[needed])
        batches = [
            windows.select(batch)
            for batch in batches_by_length(windows.lengths, self._budget.batch_tokens, self._budget.batch_windows)
        ]
        token_rows, upload = rows[type_ids], self._transfers.upload
        # All inputs are on their way before the first batch runs, and no result is read before the last has.
        inputs = [(batch, upload(token_rows[batch.token_grid()]), upload(batch.lengths)) for batch in batches]
        results = [result for batch in inputs for result in self._tag_batch(*batch)]
        self._transfers.finish_downloads()
        yield from (Spans.in_cores(batch, places.numpy(), chances.numpy()) for batch, (places, chances) in results)

    def _tag_batch(self, windows: Windows, ids: Tensor, lengths: Tensor) -> list[tuple[Windows, list[Tensor]]]:
        try:
            found = self._sentences(self._cache.gates, self._cache.shortcuts, ids, lengths)
            return [(windows, self._transfers.start_download(found))]
        except RuntimeError as error:
            if len(lengths) == 1 or not is_out_of_memory(error):
                raise
        # Outside the handler, so that the failed attempt's tensors are already freed.
        halves = (slice(len(lengths) // 2), slice(len(lengths) // 2, None))
        return [result for at in halves for result in self._tag_batch(windows.select(at), ids[:, at], lengths[at])]
