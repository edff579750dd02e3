"""Annotated documents as arrays of tokens and tags, cut into the windows that training draws from."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bioner.annotators.spans import Spans
from bioner.model.crf import TAGS
from bioner.model.settings import Head, outer_type
from bioner.model.token_types import TokenType, token_types
from bioner.model.windows import LONGEST_WINDOW
from bioner.schema import AnnotatedDocument
from bioner.text.sentences import sentence_bounds
from bioner.text.tokens import Tokens, tokenise
from bioner.training.crf_gradients import UNKNOWN_TAG
from bioner.training.splits import SplitCorpus

log = logging.getLogger(__name__)

_DOCUMENTS_AT_ONCE = 5000


@dataclass(frozen=True)
class TaggedTokens:
    tokens: Tokens
    bounds: np.ndarray  # [sentences + 1] no mention crosses these
    tags: np.ndarray  # [tokens, entity types] places in TAGS, or UNKNOWN_TAG
    unreachable: int  # how many mentions begin or end inside a token

    @cached_property
    def usable(self) -> np.ndarray:
        """[sentences, entity types] whether every tag is known, for learners that need that."""
        return np.logical_and.reduceat(self.tags != UNKNOWN_TAG, self.bounds[:-1])


@dataclass(frozen=True)
class Examples:
    types: list[TokenType]
    type_ids: np.ndarray  # [tokens]
    tags: np.ndarray  # [tokens, entity types]
    type_of_head: np.ndarray  # [heads] the column of `tags` that each head learns
    starts: np.ndarray  # [sentences]
    lengths: np.ndarray  # [sentences]
    teaches: np.ndarray  # [sentences, heads]
    weights: np.ndarray  # [sentences] how often each is drawn in an epoch, on average


def build_examples(corpora: Sequence[SplitCorpus], heads: Sequence[Head]) -> Examples:
    entity_types = list(dict.fromkeys(head.entity_type for head in heads))
    type_of_head = np.array([entity_types.index(head.entity_type) for head in heads])
    numbering: dict[TokenType, int] = {}
    columns = []
    for corpus in corpora:
        trained = np.array([head in corpus.heads for head in heads])
        unreachable = 0
        for start in range(0, len(corpus.train), _DOCUMENTS_AT_ONCE):
            tagged = tag_tokens(corpus.train[start : start + _DOCUMENTS_AT_ONCE], entity_types, corpus.min_confidence)
            if not len(tagged.tokens):
                continue
            unreachable += tagged.unreachable
            local_ids, local_types = token_types(tagged.tokens)
            renumbered = np.array([numbering.setdefault(found, len(numbering)) for found in local_types], np.int32)
            teaches = np.tile(trained, (len(tagged.bounds) - 1, 1))
            has_mentions = np.logical_or.reduceat((tagged.tags > 0).any(axis=1), tagged.bounds[:-1])
            weights = corpus.recipe.weight * np.where(has_mentions, 1, corpus.recipe.weight_without_mentions)
            columns.append((renumbered[local_ids], tagged.tags, np.diff(tagged.bounds), teaches, weights))
        if unreachable:
            log.info("%s: %s mentions begin or end inside a token", corpus.recipe.name, unreachable)
    type_ids, tags, lengths, teaches, weights = map(np.concatenate, zip(*columns, strict=True))
    return Examples(
        list(numbering), type_ids, tags, type_of_head, np.cumsum(lengths) - lengths, lengths, teaches, weights
    )


def tag_tokens(
    documents: Sequence[AnnotatedDocument], entity_types: Sequence[str], min_confidence: float = 0.0
) -> TaggedTokens:
    """Of nested mentions of one type, that type's tags have the outer one, and its `inner_type`'s the next."""
    tokens = tokenise([annotated.document.text for annotated in documents])
    columns = {
        name: [at for at, own in enumerate(entity_types) if outer_type(own) == name]
        for name in map(outer_type, entity_types)
    }
    rows = [
        (
            shift + found.start_char,
            shift + found.end_char,
            column,
            found.confidence is not None and found.confidence < min_confidence,
        )
        for shift, annotated in zip(tokens.text_starts.tolist(), documents, strict=False)
        for found in annotated.mentions
        for column in columns.get(found.entity_type, ())
    ]
    starts, ends, kinds, doubtful = np.array(rows, np.int64).reshape(-1, 4).T
    first, last = np.searchsorted(tokens.ends, starts, side="right"), np.searchsorted(tokens.starts, ends) - 1
    on_tokens = first <= last
    found = Spans.unlinked(first, last, kinds, np.ones(len(first), np.float32)).select(on_tokens)
    unreachable = (tokens.starts[found.first] < starts[on_tokens]) | (tokens.ends[found.last] > ends[on_tokens])

    is_doubtful = unreachable | doubtful[on_tokens].astype(bool)
    is_inner = np.array([outer_type(name) != name for name in entity_types])
    tags = _iobes(_layers(found.select(~is_doubtful), is_inner), len(tokens), len(entity_types))
    tags[(tags == TAGS.index("O")) & _covered(found.select(is_doubtful), *tags.shape)] = UNKNOWN_TAG
    continues = np.append(np.isin(tags, [TAGS.index("I"), TAGS.index("E")]).any(axis=1), False)
    bounds = sentence_bounds(tokens, [annotated.document.passage_starts for annotated in documents])
    cuts = [
        np.arange(bounds[at], bounds[at + 1], LONGEST_WINDOW) for at in np.flatnonzero(np.diff(bounds) > LONGEST_WINDOW)
    ]
    bounds = np.unique(np.concatenate([bounds, *cuts]))
    bounds = bounds[~continues[bounds]]

    return TaggedTokens(tokens, bounds, tags, int(unreachable.sum()))


def _layers(spans: Spans, is_inner: np.ndarray) -> Spans:
    """The outermost spans of each kind. For a kind that `is_inner`, the outermost of those that remain."""
    # The column `concepts` is borrowed to number the spans, and so tell which ones stay.
    numbered = spans._replace(concepts=np.arange(len(spans.first)))
    is_outermost = np.isin(numbered.concepts, numbered.without_overlaps().concepts)
    return spans.select(is_outermost != is_inner[spans.kind]).without_overlaps()


def _covered(spans: Spans, tokens: int, entity_types: int) -> np.ndarray:
    """[tokens, entity types] whether the token lies in a span of that type."""
    depth = np.zeros((tokens + 1, entity_types), np.int8)
    np.add.at(depth, (spans.first, spans.kind), 1)
    np.subtract.at(depth, (spans.last + 1, spans.kind), 1)
    return np.cumsum(depth, axis=0, dtype=np.int8)[:-1] > 0


def _iobes(spans: Spans, tokens: int, entity_types: int) -> np.ndarray:
    tags = _covered(spans, tokens, entity_types) * np.int8(TAGS.index("I"))
    tags[spans.first, spans.kind] = TAGS.index("B")
    tags[spans.last, spans.kind] = np.where(spans.first == spans.last, TAGS.index("S"), TAGS.index("E"))
    return tags
