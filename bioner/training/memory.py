"""Train the memory-based tagger, which is to store every training token in its context."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from bioner.annotators.memory import PackedMemory, windows_in
from bioner.annotators.memory_similarity import describe
from bioner.errors import BionerError
from bioner.model.settings import Head
from bioner.model.token_types import TokenType
from bioner.model.vocabulary import Vocabulary
from bioner.training.crf_gradients import UNKNOWN_TAG
from bioner.training.examples import tag_tokens
from bioner.training.recipe import Recipe
from bioner.training.splits import SplitCorpus
from bioner.training.vectors import read_vectors

_DOCUMENTS_AT_ONCE = 2000


def train_memory(recipe: Recipe, corpora: Sequence[SplitCorpus], heads: Sequence[Head], out: Path) -> str:
    if not recipe.vectors:
        raise BionerError("a memory-based tagger cannot start from another model; give the recipe vectors")
    words, vectors = read_vectors(recipe.vectors, recipe.vocabulary_size)
    vectors = _weightiest_first(vectors)
    types, windows, tags = _cases(corpora, heads)
    order = _similar_together(describe(types, Vocabulary(words), vectors)[1].astype(np.float32))
    types, windows = [types[index] for index in order], np.argsort(order).astype(np.int32)[windows]
    PackedMemory(tuple(heads), recipe.rules or (), words, vectors, types, windows, tags).write(out)
    return f"A memory-based tagger that holds {len(windows):,} tokens of {len(types):,} types in their contexts."


def _cases(corpora: Sequence[SplitCorpus], heads: Sequence[Head]) -> tuple[list[TokenType], np.ndarray, np.ndarray]:
    """The `types`, `windows` and `tags` of a `PackedMemory`."""
    entity_types = list(dict.fromkeys(head.entity_type for head in heads))
    columns = [entity_types.index(head.entity_type) for head in heads]
    numbering: dict[TokenType, int] = {}
    all_windows, all_tags = [], []
    for corpus in corpora:
        is_taught = [head in corpus.heads for head in heads]
        for start in range(0, len(corpus.train), _DOCUMENTS_AT_ONCE):
            tagged = tag_tokens(corpus.train[start : start + _DOCUMENTS_AT_ONCE], entity_types, corpus.min_confidence)
            if len(tagged.tokens):
                windows, types = windows_in(tagged.tokens, tagged.bounds)
                all_windows.append(np.array([numbering.setdefault(own, len(numbering)) for own in types])[windows])
                all_tags.append(np.where(is_taught, tagged.tags[:, columns], UNKNOWN_TAG).astype(np.int8))
    return list(numbering), np.concatenate(all_windows), np.ascontiguousarray(np.concatenate(all_tags))


def _weightiest_first(vectors: np.ndarray) -> np.ndarray:
    """Turned to their principal axes, so that the first few dimensions make a brief description."""
    values = vectors.astype(np.float32)
    turned = values @ _principal_axes(values)
    return np.rint(turned * 127 / max(np.abs(turned).max(), 1e-9)).astype(np.int8)


def _similar_together(descriptions: np.ndarray) -> np.ndarray:
    """An order of the rows in which neighbours are alike: each half is split again along its principal axis."""
    if len(descriptions) < 4:
        return np.arange(len(descriptions))
    axis = _principal_axes(descriptions - descriptions.mean(axis=0))[:, 0]
    halves = np.array_split(np.argsort(descriptions @ axis, kind="stable"), 2)
    return np.concatenate([half[_similar_together(descriptions[half])] for half in halves])


def _principal_axes(rows: np.ndarray) -> np.ndarray:
    """[dimensions, axes] the weightiest first."""
    return np.linalg.eigh(rows.T @ rows).eigenvectors[:, ::-1]
