"""The feature CRF's features: generic spelling features, and clusters of word vectors, in a window of five tokens."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bioner.model.token_types import TokenType, token_types
from bioner.model.vocabulary import UNKNOWN, Vocabulary
from bioner.text.characters import character_table
from bioner.text.shapes import outline_of, shape_of
from bioner.text.spelling import plain_spelling
from bioner.text.strings import Strings
from bioner.text.tokens import Tokens


class FeatureColumn(NamedTuple):
    """Tokens that are alike in some respect share a list of feature names."""

    names: list[list[str]]
    of_token: np.ndarray  # [tokens] a place in `names`


def feature_columns(
    tokens: Tokens, sentence_bounds: np.ndarray, vocabulary: Vocabulary, clusters: np.ndarray
) -> Iterator[FeatureColumn]:
    """`clusters` [1 + words, clusterings] goes with the vocabulary."""
    type_ids, types = token_types(tokens)
    plain = Strings.of([plain_spelling(word) for word, *_ in types])
    rows = vocabulary.rows(plain, character_table(plain.codes)).tolist()
    described = [_describe(token_type, row, clusters) for token_type, row in zip(types, rows, strict=True)]
    yield FeatureColumn([[*wide, *near, *own] for wide, near, own in described], type_ids)

    sentence = np.repeat(np.arange(len(sentence_bounds) - 1), np.diff(sentence_bounds))
    for offset in (-2, -1, 1, 2):
        at = np.arange(len(tokens)) + offset
        is_inside = (at >= sentence_bounds[sentence]) & (at < sentence_bounds[sentence + 1])
        neighbours = np.where(is_inside, type_ids[at % len(tokens)], len(types))
        names = [
            [f"{offset}:{name}" for name in (wide + near if abs(offset) == 1 else wide)] for wide, near, _ in described
        ]
        yield FeatureColumn([*names, [f"{offset}:edge"]], neighbours)
        if abs(offset) == 1:
            words = [*(wide[0] for wide, _, _ in described), "edge"]
            pairs, pair_ids = np.unique(type_ids.astype(np.int64) * len(words) + neighbours, return_inverse=True)
            own, other = np.divmod(pairs, len(words))
            both = zip(own.tolist(), other.tolist(), strict=True)
            yield FeatureColumn([[f"{offset}:{words[one]}|{words[two]}"] for one, two in both], pair_ids)


def _describe(token_type: TokenType, row: int, clusters: np.ndarray) -> tuple[list[str], ...]:
    """The features that tokens two away see, those that neighbours see too, and those that only the token has."""
    word, start, end, spaced = token_type
    token, word = plain_spelling(word[start:end]), plain_spelling(word)
    lower, shape = token.lower(), shape_of(word)
    groups = [f"cluster{size}={group}" for size, group in enumerate(clusters[row].tolist())] if row != UNKNOWN else []
    wide = [f"token={lower}", *groups[:1]]
    near = [f"outline={outline_of(word)}", f"spaced={spaced}", f"end3={lower[-3:]}", *groups[1:]]
    affixes = [
        f"{side}{size}={affix}"
        for size in (2, 4, 5)
        for side, affix in (("start", lower[:size]), ("end", lower[-size:]))
        if len(lower) > size
    ]
    own = [
        "bias",
        f"word={word}",
        f"shape={shape[:8]}",
        f"start3={lower[:3]}",
        f"place={start > 0}{word.endswith(token)}",
        *affixes,
    ]
    return wide, near, own
