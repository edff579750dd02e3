"""What several writers need: sentences, passages that no mention crosses, and a count of what has no room."""

import itertools
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence

from bioner.schema import Document, Mention, Passage

Span = tuple[int, int]

_NAME_OF_FIELD = {
    "confidence": "confidences",
    "concept_ids": "concept ids",
    "voters": "lists of voters",
    "concept_name": "concept names",
    "concept_confidence": "confidences of concept ids",
}


def count_left_out(mentions: Sequence[Mention], fields: Iterable[str], left_out: Counter[str]) -> None:
    for field in fields:
        left_out[_NAME_OF_FIELD[field]] += sum(getattr(mention, field) not in (None, ()) for mention in mentions)


def short(share: float | None) -> str:
    """A confidence is stored in 32 bits, so its further digits mean nothing."""
    return "" if share is None else f"{share:.6g}"


def merged(spans: Iterable[Span]) -> list[Span]:
    """In order, with those that overlap made one."""
    result: list[Span] = []
    for start, end in sorted(spans):
        if result and start < result[-1][1]:
            result[-1] = (result[-1][0], max(end, result[-1][1]))
        else:
            result.append((start, end))
    return result


def covering_passages(document: Document, unbroken: list[Span]) -> list[Passage]:
    """Passages that cover the text with one space between them. Those that a `merged` span joins become one."""
    text, passages = document.text, document.passages or [Passage("text", None, 0, 0)]
    ends = [end for _, end in unbroken]
    kept = [passages[0]._replace(start_char=0)]
    for passage in passages[1:]:
        gap = passage.start_char - 1
        following = bisect_left(ends, gap + 1)
        is_free = following == len(unbroken) or unbroken[following][0] > gap
        if gap >= kept[-1].start_char and text[gap : gap + 1] == " " and is_free:
            kept.append(passage)
    stops = [passage.start_char - 1 for passage in kept[1:]] + [len(text)]
    return [
        passage if passage.end_char == stop else passage._replace(end_char=stop)
        for passage, stop in zip(kept, stops, strict=True)
    ]


def sections_of(document: Document, mentions: Sequence[Mention]) -> list[str | None]:
    """The section in which each mention begins."""
    starts, sections = document.passage_starts, [None, *(passage.section for passage in document.passages)]
    return [sections[bisect_left(starts, mention.start_char + 1)] for mention in mentions]


def sentences_of(documents: Sequence[Document]) -> list[list[Span]]:
    # Imported here, since most writers never need the tokeniser, which takes long to load.
    import numpy as np

    from bioner.text.sentences import sentence_bounds
    from bioner.text.tokens import tokenise

    tokens = tokenise([document.text for document in documents])
    bounds = sentence_bounds(tokens, [document.passage_starts for document in documents])
    starts, ends = tokens.starts[bounds[:-1]], tokens.ends[bounds[1:] - 1]
    shifts = tokens.text_starts[tokens.text_of(starts)]
    spans = list(zip((starts - shifts).tolist(), (ends - shifts).tolist(), strict=True))
    return [spans[first:end] for first, end in itertools.pairwise(np.searchsorted(starts, tokens.text_starts))]
