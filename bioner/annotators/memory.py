"""A memory-based tagger, after MBSP and Moara of the CALBC workshop: the most similar training tokens vote on each tag.

Training only stores cases: each token with two neighbours on either side, and its tags. Tagging finds the remembered
types most like a token's, and weighs their cases by how alike the neighbours are too.
"""

from dataclasses import dataclass, replace
from pathlib import Path

import msgspec
import numpy as np
import safetensors.numpy
import torch
from safetensors import SafetensorError

from bioner.annotators.chunks import TokenAnnotator
from bioner.annotators.decoding import TagDecoder
from bioner.annotators.memory_loops import AFTER, BEFORE, OFFSETS, OWN, vote
from bioner.annotators.memory_similarity import LENGTH, describe
from bioner.annotators.rules import apply_rules
from bioner.annotators.spans import Spans
from bioner.fingerprints import fingerprint_of
from bioner.model.crf import TAGS
from bioner.model.devices import find_device
from bioner.model.folder import MEMORY, WEIGHTS_FILE, damaged, read_settings, write_settings
from bioner.model.settings import Head, heads_for
from bioner.model.token_types import TokenType, token_types
from bioner.model.vocabulary import Vocabulary
from bioner.text.tokens import Tokens

NAMES_FILE = "memory.json"
# Stands for the neighbours that a token at the edge of its sentence lacks.
EDGE: TokenType = (" ", 0, 1, True)

# These were chosen on the dev parts of BioRED and BC5CDR.
SIMILAR_TYPES = 48
CASES_PER_SIDE = 32
SIMILARITY_WEIGHTS = (18.0, 5.0, 6.0, 1.5, 1.5)  # in the order of OFFSETS
# Less similar types are not consulted once a perfect case of theirs would have under this share of the votes.
LEAST_WEIGHT = 0.1
# The share of the votes that every tag gets without any case, so that a doubtful token does not break its mention.
SHARE_WITHOUT_CASES = 0.001
# The best-informed head's votes count so much for O in every head, as a head with only remote cases knows nothing.
SHARE_FOR_OUTSIDE = 0.01
# Scores are the logarithms of the shares, flattened to calibrate the confidences, with O lowered to favour recall.
SCORE_SCALE = 0.6
OUTSIDE_PENALTY = 0.25

_MOST_CACHED_TYPES = 200_000
_PRODUCTS_AT_ONCE = 4_000_000


class _Names(msgspec.Struct):
    words: list[str]
    types: list[TokenType]


@dataclass(frozen=True)
class PackedMemory:
    heads: tuple[Head, ...]
    rules: tuple[str, ...]
    words: list[str]
    vectors: np.ndarray  # [1 + words, dimensions]
    types: list[TokenType]  # with similar ones near each other
    windows: np.ndarray  # [cases, OFFSETS] places in `types`
    tags: np.ndarray  # [cases, heads] places in TAGS, or negative where the case's corpus does not say
    fingerprint: str = ""

    def __post_init__(self) -> None:
        """The compiled loop checks no index, so a damaged folder must be caught here."""
        is_whole = (
            self.windows.shape == (len(self.tags), len(OFFSETS))
            and (self.windows.dtype, self.tags.dtype) == (np.int32, np.int8)
            and 0 <= self.windows.min() <= self.windows.max() < len(self.types)
            and self.tags.shape[1:] == (len(self.heads),)
            and self.tags.max() < len(TAGS)
            and self.vectors.shape[:-1] == (1 + len(self.words),)
        )
        if not is_whole:
            raise ValueError("its cases, types and words do not fit together")

    @property
    def entity_types(self) -> tuple[str, ...]:
        return tuple(head.entity_type for head in self.heads)

    @classmethod
    def read(cls, folder: Path, corpus: str | None = None) -> "PackedMemory":
        settings = read_settings(folder)
        try:
            heads = [Head(**head) for head in settings["heads"]]
            chosen = heads_for(heads, corpus)
            content, arrays = (folder / NAMES_FILE).read_bytes(), safetensors.numpy.load_file(folder / WEIGHTS_FILE)
            names = msgspec.json.decode(content, type=_Names)
            tags = arrays["tags"][:, [heads.index(head) for head in chosen]]
            is_known = (tags >= 0).any(axis=1)
            windows, rules = arrays["windows"][is_known], tuple(settings["rules"])
            model = cls(tuple(chosen), rules, names.words, arrays["vectors"], names.types, windows, tags[is_known])
        except (OSError, ValueError, KeyError, IndexError, TypeError, SafetensorError, msgspec.DecodeError) as error:
            raise damaged(folder, error) from error
        numbers = (array.tobytes() for array in (model.vectors, model.windows, model.tags))
        return replace(model, fingerprint=fingerprint_of(MEMORY, model.heads, rules, content, *numbers))

    def write(self, folder: Path) -> None:
        arrays = {"vectors": self.vectors, "windows": self.windows, "tags": self.tags}
        (folder / WEIGHTS_FILE).write_bytes(safetensors.numpy.save(arrays))
        (folder / NAMES_FILE).write_bytes(msgspec.json.encode(_Names(self.words, self.types)))
        write_settings(folder, MEMORY, {"rules": self.rules, "heads": [head._asdict() for head in self.heads]})

    def load(self, device: str = "cpu", threads: int | None = None) -> "MemoryAnnotator":
        find_device(device)  # it runs on the CPU alone, but a missing GPU must not pass in silence
        if threads:
            torch.set_num_threads(threads)
        return MemoryAnnotator(self)


def windows_in(tokens: Tokens, sentence_bounds: np.ndarray) -> tuple[np.ndarray, list[TokenType]]:
    """[tokens, OFFSETS] the types of each token and its neighbours, as places in the list of distinct types."""
    type_ids, types = token_types(tokens)
    lengths = np.diff(sentence_bounds)
    starts, ends = np.repeat(sentence_bounds[:-1], lengths), np.repeat(sentence_bounds[1:], lengths)
    neighbours = np.arange(len(tokens))[:, None] + np.array(OFFSETS)
    is_inside = (neighbours >= starts[:, None]) & (neighbours < ends[:, None])
    return np.where(is_inside, type_ids[neighbours % len(tokens)], len(types)).astype(np.int64), [*types, EDGE]


class MemoryAnnotator(TokenAnnotator):
    chunk_characters = 500_000

    def __init__(self, packed: PackedMemory) -> None:
        self.entity_types, self._rules = packed.entity_types, packed.rules
        self._vocabulary, self._vectors = Vocabulary(packed.words), packed.vectors
        self._decoder = TagDecoder(np.zeros((len(packed.heads), len(TAGS), len(TAGS)), np.float32))
        # For each type met so far: the remembered types most like it, their similarities, and itself as a neighbour.
        self._cache: dict[TokenType, tuple[np.ndarray, np.ndarray, np.ndarray]] = {}

        descriptions, contexts = describe(packed.types, self._vocabulary, self._vectors)
        self._descriptions = torch.from_numpy(descriptions.astype(np.float32))
        order = np.lexsort(packed.windows.T[::-1])
        windows = packed.windows[order].astype(np.int64)
        by_after = np.lexsort((windows[:, BEFORE], windows[:, AFTER], windows[:, OWN]))
        type_bounds = np.searchsorted(windows[:, OWN], np.arange(len(packed.types) + 1))
        neighbours = np.stack([windows[:, BEFORE], windows[by_after, AFTER]])
        self._cases = (windows, contexts, np.ascontiguousarray(packed.tags[order]), type_bounds, by_after, neighbours)

    def threads(self) -> int:
        return torch.get_num_threads()

    def find(self, tokens: Tokens, sentence_bounds: np.ndarray) -> Spans:
        spans = self._decoder.spans(_scores(self._votes(tokens, sentence_bounds)), sentence_bounds)
        return apply_rules(self._rules, spans, tokens, sentence_bounds, self.entity_types)

    def _votes(self, tokens: Tokens, sentence_bounds: np.ndarray) -> np.ndarray:
        """[tokens, heads, tags] A case that is the same in every way has a vote of 1."""
        windows, types = windows_in(tokens, sentence_bounds)
        similar_types, similarities, contexts = self._looked_up(types)
        own_weight, *others = SIMILARITY_WEIGHTS
        weights = np.array([-sum(others), *(weight / LENGTH**2 for weight in others)], np.float32)
        similarities = (own_weight * (similarities - 1)).astype(np.float32)
        votes = np.zeros((len(tokens), len(self.entity_types), len(TAGS)), np.float32)
        vote(windows, similar_types, similarities, contexts, *self._cases, weights, CASES_PER_SIDE, LEAST_WEIGHT, votes)
        return votes

    def _looked_up(self, types: list[TokenType]) -> list[np.ndarray]:
        if len(self._cache) > _MOST_CACHED_TYPES:
            self._cache.clear()
        new = [token_type for token_type in types if token_type not in self._cache]
        remembered = len(self._descriptions)
        at_once = max(_PRODUCTS_AT_ONCE // remembered, 1)
        # One buffer for all batches. New ones, between the small arrays that are cached, fragment the heap badly.
        room = torch.empty(min(at_once, len(new)), remembered)
        for start in range(0, len(new), at_once):
            batch = new[start : start + at_once]
            descriptions, contexts = describe(batch, self._vocabulary, self._vectors)
            products = torch.mm(torch.from_numpy(descriptions).float(), self._descriptions.T, out=room[: len(batch)])
            best, similar_types = products.topk(min(SIMILAR_TYPES, remembered))
            self._cache.update(
                zip(batch, zip(similar_types.numpy(), best.numpy() / LENGTH**2, contexts, strict=True), strict=True)
            )
        return [np.array(column) for column in zip(*map(self._cache.__getitem__, types), strict=True)]


def _scores(votes: np.ndarray) -> np.ndarray:
    """[tokens, heads, tags] from votes of the same shape."""
    outside = TAGS.index("O")
    votes[:, :, outside] += SHARE_FOR_OUTSIDE * votes.sum(axis=2).max(axis=1, keepdims=True) + np.finfo(np.float32).tiny
    scores = SCORE_SCALE * np.log(votes / votes.sum(axis=2, keepdims=True) + SHARE_WITHOUT_CASES)
    scores[:, :, outside] -= OUTSIDE_PENALTY
    return scores
