"""Find where sentences begin, by rules made for biomedical prose."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bioner.schema import Document, Mention, mentions_within
from bioner.text.tokens import Tokens, code_points, tokenise

PassageStarts = Sequence[Sequence[int]] | pa.Array | pa.ChunkedArray

_STOPS = code_points(".?!。")
_CLOSERS = code_points(")]\"'”’")
_OPENERS = frozenset("([\"'“‘")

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
    forced = [tokens.text_starts, _empty_lines(tokens)]
    if isinstance(passage_starts, pa.Array | pa.ChunkedArray):
        counts = pc.list_value_length(passage_starts).fill_null(0).to_numpy()
        forced.append(pc.list_flatten(passage_starts).to_numpy() + np.repeat(tokens.text_starts[:-1], counts))
    elif passage_starts is not None:
        offsets = np.array([start for starts in passage_starts for start in starts], np.int64)
        forced.append(offsets + np.repeat(tokens.text_starts[:-1], [len(starts) for starts in passage_starts]))
    return np.union1d(np.searchsorted(tokens.starts, np.concatenate(forced)), _after_full_stops(tokens))


def sentence_spans(text: str, passage_starts: Sequence[int] = ()) -> list[tuple[int, int]]:
    """The start and end of each sentence of one text."""
    tokens = tokenise([text])
    bounds = sentence_bounds(tokens, [passage_starts])
    return list(zip(tokens.starts[bounds[:-1]].tolist(), tokens.ends[bounds[1:] - 1].tolist(), strict=True))


def sentences_with_mentions(document: Document, mentions: Sequence[Mention]) -> Iterator[tuple[str, list[Mention]]]:
    """Each sentence's text, and the mentions inside it with offsets into that text."""
    for start, end in sentence_spans(document.text, document.passage_starts):
        yield document.text[start:end], mentions_within(mentions, start, end)


def _empty_lines(tokens: Tokens) -> np.ndarray:
    line_feeds = np.flatnonzero(tokens.codes == ord("\n"))
    return line_feeds[1:][np.diff(np.searchsorted(tokens.starts, line_feeds)) == 0]


def _after_full_stops(tokens: Tokens) -> np.ndarray:
    first_characters = tokens.codes[tokens.starts]
    stops = np.flatnonzero(np.isin(first_characters[:-1], _STOPS))
    stops = stops[stops > 0]
    last = stops + (np.isin(first_characters[stops + 1], _CLOSERS) & ~tokens.spaced[stops])
    followed = tokens.spaced[last] & (last + 1 < len(tokens))
    # A text's first token has no word before it: its neighbour in the batch must play no part.
    followed &= ~np.isin(stops, np.searchsorted(tokens.starts, tokens.text_starts))
    stops, following = stops[followed], last[followed] + 1

    types, words = tokens.word_types
    before, before_types = np.unique(types[tokens.word_index[stops - 1]], return_inverse=True)
    after, after_types = np.unique(types[tokens.word_index[following]], return_inverse=True)
    # A break needs the next word to be a stronger opening than the doubt that the last word raises.
    doubt = np.array([_doubt(words[index]) for index in before.tolist()], np.int8)[before_types]
    opening = np.array([_opening(words[index]) for index in after.tolist()], np.int8)[after_types]
    return following[opening > doubt]


def _doubt(word: str) -> int:
    if word in _ABBREVIATIONS:
        return 2
    return int(word in _DOUBTFUL or (len(word) == 1 and word.isalpha()))


def _opening(word: str) -> int:
    if word in _TYPICAL_OPENINGS:
        return 2
    # Names such as p53, mRNA and β-catenin open sentences without a capital first letter.
    named = word[0].isalnum() and not (word.isalpha() and word.islower() and not "α" <= word[0] <= "ω")
    return int(named or word in _OPENERS)
