"""Put another system's mentions, or gold's, onto a store's text."""

import re
from collections import defaultdict

from bioner.schema import AnnotatedDocument, Document, Mention
from bioner.text.alignment import Aligner


def place_mentions(theirs: AnnotatedDocument, text: str) -> tuple[list[Mention], list[Mention]]:
    """The mentions that have a sure place in `text`, sliced from it, and those that have none."""
    if theirs.has_text:
        aligner = Aligner(theirs.document.text, text)
        spans = [aligner.place(mention.start_char, mention.end_char) for mention in theirs.mentions]
    else:
        spans = _by_strings(theirs.mentions, text)
    placed, unplaced = [], []
    for mention, span in zip(theirs.mentions, spans, strict=True):
        if span:
            placed.append(mention._replace(start_char=span[0], end_char=span[1], mention=text[span[0] : span[1]]))
        else:
            unplaced.append(mention)
    return placed, unplaced


def within_shared_passages(mentions: list[Mention], ours: Document, their_text: str) -> list[Mention]:
    """Leave out the mentions of passages that the other side never saw, such as a translated abstract."""
    aligner = Aligner(their_text, ours.text)
    for _, _, start, end, _ in ours.passages:
        if not aligner.source_has(start, end):
            mentions = [mention for mention in mentions if not start <= mention.start_char < end]
    return mentions


def _by_strings(mentions: list[Mention], text: str) -> list[tuple[int, int] | None]:
    """With no text to compare, a string is placed only if it occurs as a word exactly as often as it is claimed."""
    if all(text[start:end] == mention for start, end, mention, *_ in mentions):
        return [mention[:2] for mention in mentions]
    claimed = defaultdict(set)
    for mention in mentions:
        claimed[mention.mention].add(mention.start_char)
    places = {}
    for string, starts in claimed.items():
        found = [match.span() for match in re.finditer(rf"(?<![^\W_]){re.escape(string)}(?![^\W_])", text)]
        if len(found) == len(starts):
            places.update({(string, start): span for start, span in zip(sorted(starts), found, strict=True)})
        else:
            places.update({(string, start): (start, end) for start, end in found if start in starts})
    return [places.get((mention.mention, mention.start_char)) for mention in mentions]
