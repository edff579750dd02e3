"""Find where sentences begin, by rules made for biomedical prose."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bioner.schema import Document, Mention, mentions_within
from bioner.text.hash_index import HashIndex
from bioner.text.scan_loops import DOUBT, OPENING, mark_sentences
from bioner.text.tokens import Tokens, tokenise

PassageStarts: TypeAlias = Sequence[Sequence[int]] | pa.Array | pa.ChunkedArray

# A full stop after one of these never ends a sentence.
_ABBREVIATIONS = frozenset(
    "al approx cf cv Cf dr Dr Drs eq Eq eqs Eqs fig Fig FIG figs Figs FIGS Mr Mrs Prof pv ref Ref refs Refs "  # noqa: SIM905
    "St subsp Suppl suppl Tab var viz vs Vs".split()
)
# After one of these, or after an initial, it does so only before a word that typically opens a sentence.
_DOUBTFUL = frozenset("ca Co Corp etc Inc Jr Ltd no No nos Nos nov resp sp spp ssp str vol Vol wt".split())  # noqa: SIM905
_TYPICAL_OPENINGS = frozenset(
    "A About According Additionally After All Also Although Among An Analysis Another As At Based Because Before "  # noqa: SIM905
    "Both But By Cells Compared Consequently Conversely Data Despite During Each Finally Following For From Further "
    "Furthermore Given Hence Here However If Importantly In Indeed Interestingly It Its Many Moreover Most Neither "
    "Nevertheless No None Of On One Only Other Our Overall Patients Recent Recently Results Several Similarly Since "
    "Some Such Taken That The Their Then There Therefore These They This Those Three Thus To Together Treatment Two "
    "Under Unlike Upon Using We When Whereas Whether While With".split()
)


def sentence_bounds(tokens: Tokens, passage_starts: PassageStarts | None = None) -> np.ndarray:
    """[sentences + 1] the first token of each sentence, then the number of tokens.

    Every text, every passage and whatever follows an empty line starts a sentence.
    """
    if not len(tokens):
        return np.zeros(1, np.int64)
    opens_text = np.zeros(len(tokens) + 1, bool)
    opens_text[tokens.starts.searchsorted(tokens.text_starts)] = True
    opens = opens_text.copy()
    if passage_starts is not None:
        opens[tokens.starts.searchsorted(_joined_offsets(passage_starts, tokens.text_starts))] = True
    columns = tokens.starts, tokens.ends, tokens.word_index, tokens.word_starts, tokens.word_ends, tokens.word_hashes
    index, strengths = _listed_words()
    mark_sentences(tokens.codes, tokens.table, *columns, index.slots, index.known, strengths, opens_text, opens)
    return opens.nonzero()[0]


def sentence_spans(text: str, passage_starts: Sequence[int] = ()) -> list[tuple[int, int]]:
    """The start and end of each sentence of one text."""
    tokens = tokenise([text])
    bounds = sentence_bounds(tokens, [passage_starts])
    return list(zip(tokens.starts[bounds[:-1]].tolist(), tokens.ends[bounds[1:] - 1].tolist(), strict=True))


def sentences_with_mentions(document: Document, mentions: Sequence[Mention]) -> Iterator[tuple[str, list[Mention]]]:
    """Each sentence's text, and the mentions inside it with offsets into that text."""
    for start, end in sentence_spans(document.text, document.passage_starts):
        yield document.text[start:end], mentions_within(mentions, start, end)


def _joined_offsets(passage_starts: PassageStarts, text_starts: np.ndarray) -> np.ndarray:
    if isinstance(passage_starts, pa.Array | pa.ChunkedArray):
        offsets = pc.list_flatten(passage_starts).to_numpy(zero_copy_only=False)
        counts = pc.list_value_length(passage_starts).fill_null(0).to_numpy()
    else:
        offsets = np.array([start for starts in passage_starts for start in starts], np.int64)
        counts = [len(starts) for starts in passage_starts]
    return offsets + text_starts[:-1].repeat(counts)


@cache
def _listed_words() -> tuple[HashIndex, np.ndarray]:
    """Their index, and the `strengths` of `mark_sentences`. A word's shape alone gives it a strength of at most 1."""
    words = sorted(_ABBREVIATIONS | _DOUBTFUL | _TYPICAL_OPENINGS)
    strengths = np.zeros((1 + len(words), 2), np.int64)
    strengths[1:, DOUBT] = [2 if word in _ABBREVIATIONS else int(word in _DOUBTFUL) for word in words]
    strengths[1:, OPENING] = [2 * (word in _TYPICAL_OPENINGS) for word in words]
    return HashIndex(tokenise(words).word_hashes), strengths
