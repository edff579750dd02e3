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
from bioner.model.scripting import PackedNetwork, running_as_written
from bioner.model.settings import heads_for
from bioner.model.token_types import TokenTypes, find_types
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
    "int8": Budget(1_000_000, batch_tokens=16_384, batch_windows=320, cached_types=120_000, type_block=768),
    "cpu": Budget(2_000_000, batch_tokens=16_384, batch_windows=512, cached_types=120_000, type_block=256),
    "cuda": Budget(10_000_000, batch_tokens=262_144, batch_windows=16_384, cached_types=400_000, type_block=4096),
}


@dataclass(frozen=True)
class PackedNeural:
    fingerprint: str
    entity_types: tuple[str, ...]
    network: PackedNetwork
    words: list[str]
    rules: tuple[str, ...]
    precision: str = "auto"

    @classmethod
    def of(cls, model: NeuralModel, corpus: str | None = None, precision: str = "auto") -> "PackedNeural":
        model = model.with_heads(heads_for(model.heads, corpus))
        entity_types = tuple(head.entity_type for head in model.heads)
        weights = (model.weights[name].numpy().tobytes() for name in sorted(model.weights))
        fingerprint = fingerprint_of("lstm-crf", entity_types, model.rules, "\n".join(model.words), *weights)
        return cls(fingerprint, entity_types, PackedNetwork(model.network()), model.words, model.rules, precision)

    def load(self, device: str = "cpu", threads: int | None = None) -> "NeuralAnnotator":
        if threads:
            torch.set_num_threads(threads)
        return NeuralAnnotator(self, find_device(device))


class NeuralAnnotator(TokenAnnotator):
    def __init__(self, packed: PackedNeural, device: torch.device, budget: Budget | None = None) -> None:
        self.entity_types, self._rules, self._transfers = packed.entity_types, packed.rules, Transfers(device)
        self.device = str(device)
        runner = Runner.load(packed.network, device, packed.precision)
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
            spans = Spans.joined(list(self._tag(*find_types(tokens), windows_of(sentence_bounds))))
        # The rules run faster on spans in the order of the text, and this sort is quicker than their stable ones.
        spans = spans.select(spans.first.argsort())
        # Two windows of one long sentence may disagree where they meet.
        return apply_rules(self._rules, spans.without_overlaps(), tokens, sentence_bounds, self.entity_types)

    def _tag(self, type_ids: np.ndarray, types: TokenTypes, windows: Windows) -> Iterator[Spans]:
        """In as many parts as it takes for each part's types to fit the cache."""
        if len(types.hashes) <= self._cache.capacity:
            yield self._tag_windows(self._cache.rows(types)[type_ids], windows)
            return
        needed = np.flatnonzero(np.bincount(type_ids[windows.starts[0] : windows.starts[-1] + windows.lengths[-1]]))
        if len(needed) <= self._cache.capacity:
            rows = np.zeros(len(types.hashes), np.int64)
            rows[needed] = self._cache.rows(types.select(needed))
            yield self._tag_windows(rows[type_ids], windows)
            return
        middle = len(windows.starts) // 2
        yield from self._tag(type_ids, types, windows.select(slice(middle)))
        yield from self._tag(type_ids, types, windows.select(slice(middle, None)))

    def _tag_windows(self, token_rows: np.ndarray, windows: Windows) -> Spans:
        """`token_rows` [tokens] are rows of the cache's tables."""
        # All inputs are on their way before the first batch runs, and no result is read before the last has.
        inputs, upload = [], self._transfers.upload
        for members in batches_by_length(windows.lengths, self._budget.batch_tokens, self._budget.batch_windows):
            batch = windows.select(members)
            inputs.append((members, upload(batch.grid(token_rows)), upload(batch.lengths)))
        results = [result for batch in inputs for result in self._tag_batch(*batch)]
        self._transfers.finish_downloads()
        places = np.concatenate([places.numpy() for _, (places, _) in results])
        places[:, 0] = np.concatenate([members[places.numpy()[:, 0]] for members, (places, _) in results])
        return Spans.in_cores(windows, places, np.concatenate([chances.numpy() for _, (_, chances) in results]))

    def _tag_batch(self, members: np.ndarray, ids: Tensor, lengths: Tensor) -> list[tuple[np.ndarray, list[Tensor]]]:
        """The CRF's output, with the windows that it is of. There are several if the device ran out of memory."""
        try:
            found = self._sentences(self._cache.gates, self._cache.shortcuts, ids, lengths)
            return [(members, self._transfers.start_download(found))]
        except RuntimeError as error:
            if len(members) == 1 or not is_out_of_memory(error):
                raise
        # Outside the handler, so that the failed attempt's tensors are already freed.
        halves = (slice(len(members) // 2), slice(len(members) // 2, None))
        return [result for at in halves for result in self._tag_batch(members[at], ids[:, at], lengths[at])]
