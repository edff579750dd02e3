"""Put another system's mentions, or gold's, onto a store's text."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from bioner.schema import AnnotatedDocument, Document, Mention
from bioner.scoring.stretches import Stretches
from bioner.text.alignment import Aligner

_WORD_OR_SIGN = re.compile(r"[^\W_]+|\S")
_Span = tuple[int, int]


class Placement(NamedTuple):
    placed: list[Mention]  # with our offsets, and sliced from our text
    unplaced: list[Mention]  # as they came
    # The parts of our text that their source had: None for all of it, and empty if nothing could be placed.
    stretches: Stretches


def place(theirs: AnnotatedDocument, ours: Document) -> Placement:
    """A mention is placed only where its place is sure."""
    text, stretches = ours.text, None
    mentions = list(map(_trimmed, theirs.mentions))
    spans: Sequence[_Span | None] = [(mention.start_char, mention.end_char) for mention in mentions]
    is_same_text = theirs.has_text and theirs.document.text.rstrip() == text.rstrip()
    if not theirs.has_text:
        spans = spans if all(_is_at_its_offsets(mention, text) for mention in mentions) else _by_strings(mentions, text)
    elif not is_same_text:
        aligner = Aligner(theirs.document.text, text, ours.passage_starts)
        spans = [aligner.place(mention.start_char, mention.end_char) for mention in mentions]
        stretches = aligner.shared_stretches()
    placed, unplaced = [], []
    for original, mention, span in zip(theirs.mentions, mentions, spans, strict=True):
        if span and mention.mention:
            placed.append(mention if is_same_text else _moved(mention, *span, text))
        else:
            unplaced.append(original)
    if unplaced and not placed:
        return Placement(placed, unplaced, [])
    return Placement(placed, unplaced, None if stretches == [(0, len(text))] else stretches)


def _trimmed(mention: Mention) -> Mention:
    """Without white space at its edges, which systems leave there when they count bytes for characters."""
    string = mention.mention.strip()
    if len(string) == len(mention.mention):
        return mention
    start = mention.start_char + mention.mention.index(string)
    return mention._replace(start_char=start, end_char=start + len(string), mention=string)


def _moved(mention: Mention, start: int, end: int, text: str) -> Mention:
    """Their sentence's offsets are into their text, so they hold only for a mention that stays where it is."""
    stays = (start, end, text[start:end]) == (mention.start_char, mention.end_char, mention.mention)
    if stays and (mention.sentence_end or 0) <= len(text):
        return mention
    return mention._replace(
        start_char=start, end_char=end, mention=text[start:end], sentence_start=None, sentence_end=None
    )


def _is_at_its_offsets(mention: Mention, text: str) -> bool:
    return text[mention.start_char : mention.end_char] == mention.mention


def _by_strings(mentions: list[Mention], text: str) -> list[_Span | None]:
    """With no text to compare, a string is moved only if it occurs as a word exactly as often as it is claimed."""
    claimed = defaultdict(set)
    for mention in mentions:
        claimed[mention.mention].add(mention.start_char)
    places = {}
    for string, found in _occurrences(claimed, text).items():
        starts = claimed[string]
        moves = zip(sorted(starts), found, strict=True) if len(found) == len(starts) else zip(found, found, strict=True)
        places.update({(string, theirs): (ours, ours + len(string)) for theirs, ours in moves})
    return [places.get((mention.mention, mention.start_char)) for mention in mentions]


def _occurrences(strings: Collection[str], text: str) -> dict[str, list[int]]:
    """Where each string starts as whole words, found in one pass over the text."""
    lengths = defaultdict(set)  # by first word
    for string in strings:
        if first := _WORD_OR_SIGN.match(string):
            lengths[first[0]].add(len(string))
    found = defaultdict(list)
    for word in _WORD_OR_SIGN.finditer(text):
        start = word.start()
        for length in lengths.get(word[0], ()):
            string = text[start : start + length]
            neighbours = text[max(start - 1, 0) : start] + text[start + length : start + length + 1]
            if len(string) == length and string in strings and not any(map(str.isalnum, neighbours)):
                found[string].append(start)
    return found
