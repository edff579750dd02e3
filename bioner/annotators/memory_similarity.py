"""How alike two token types are for the memory-based tagger: the dot product of their descriptions.

A description joins the word's vector to its hashed spelling. It holds small whole numbers, so that products are exact
and a text gets the same spans whatever it is batched with.
"""

import itertools
from collections.abc import Sequence

import numpy as np

from bioner.model.token_types import TokenType, type_features
from bioner.model.vocabulary import Vocabulary
from bioner.text.hashing import stable_hash
from bioner.text.shapes import outline_of, shape_of
from bioner.text.spelling import plain_spelling

SPELLING_DIMENSIONS = 128
# A neighbour is described more briefly than the token itself, as four are compared for every case.
CONTEXT_DIMENSIONS = 64
# Every description has about this length, so a similarity of 1 is a product of its square.
LENGTH = 127
# How much of a description is the word's vector, and not its spelling. Chosen on dev.
VECTOR_SHARE = 0.45
CONTEXT_VECTOR_SHARE = 0.6


def describe(types: Sequence[TokenType], vocabulary: Vocabulary, vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each type as a token to tag [types, dimensions], and as a neighbour [types, CONTEXT_DIMENSIONS].

    `vectors` [1 + words, dimensions] goes with the vocabulary, and has its weightiest dimensions first.
    """
    meaning = vectors[type_features(types, vocabulary).vector_rows].astype(np.float32)
    features = [_spelling_features(token_type) for token_type in types]
    owners = np.repeat(np.arange(len(types)), list(map(len, features)))
    hashes = np.array([stable_hash(name) for name in itertools.chain(*features)], np.int64)
    weights = np.array([weight for own in features for weight in own.values()], np.float32)
    spelling = np.zeros((len(types), SPELLING_DIMENSIONS), np.float32)
    # Each feature is spread over four dimensions with either sign, so that two of them seldom look alike.
    for byte in (hashes * 0x2545F491 >> shift & 0xFF for shift in (16, 24, 32, 40)):
        np.add.at(spelling, (owners, byte >> 1), np.where(byte & 1, weights, -weights))

    half = CONTEXT_DIMENSIONS // 2
    brief_meaning = np.pad(meaning[:, :half], [(0, 0), (0, max(half - meaning.shape[1], 0))])
    brief_spelling = spelling.reshape(len(types), SPELLING_DIMENSIONS // half, half).sum(axis=1)
    return _joined(meaning, spelling, VECTOR_SHARE), _joined(brief_meaning, brief_spelling, CONTEXT_VECTOR_SHARE)


def _spelling_features(token_type: TokenType) -> dict[str, float]:
    """Each with its weight, chosen on dev."""
    word, start, end, spaced = token_type
    place = f"{start == 0}{end >= len(word)}"
    token, word = plain_spelling(word[start:end]).lower(), plain_spelling(word)
    return {
        f"word={word}": 1.0,
        f"token={token}": 0.3,
        f"outline={outline_of(word)}": 1.0,
        f"shape={shape_of(word)[:5]}": 1.0,
        f"place={place}": 2.0,
        f"spaced={spaced}": 1.0,
        **{f"end{size}={token[-size:]}": 0.8 for size in (2, 3, 4)},
        **{f"start{size}={token[:size]}": 0.5 for size in (3, 5)},
    }


def _joined(meaning: np.ndarray, spelling: np.ndarray, vector_share: float) -> np.ndarray:
    parts = [_unit(meaning) * vector_share**0.5, _unit(spelling) * (1 - vector_share) ** 0.5]
    return np.rint(LENGTH * _unit(np.hstack(parts))).astype(np.int8)


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-9)
