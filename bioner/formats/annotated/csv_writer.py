"""CSV for spreadsheets: a row for each mention, with its concept's name and its sentence."""

import csv
import io
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import IO, Any

from bioner.formats.annotated.mention_rows import LIST_SEPARATOR, as_text_cell
from bioner.formats.annotated.writing import Span, merged, sections_of, sentences_of
from bioner.schema import AnnotatedDocument, span_of

_HEADER = (
    "doc_id", "mention", "entity_type", "concept_ids", "concept_name", "sentence", "section", "confidence",
    "concept_confidence", "start_char", "end_char", "sentence_start", "sentence_end", "voters", "year", "journal",
    "retracted",
)  # fmt: skip
# Excel spills a cell of over 32,767 UTF-16 units into the next row, so a sentence is cut this far from its mention.
_MOST_CONTEXT = 4000


def write(documents: Iterable[AnnotatedDocument], out: IO[bytes], left_out: Counter[str]) -> None:
    # Excel takes a file for UTF-8 only if it begins with a byte order mark.
    out.write(",".join(_HEADER).encode("utf-8-sig") + b"\r\n")
    for annotated in documents:
        lines = io.StringIO()
        # Quotes round all text keep it whole in a program that splits at semicolons too.
        csv.writer(lines, quoting=csv.QUOTE_NONNUMERIC).writerows(
            [as_text_cell(cell) if isinstance(cell, str) else cell for cell in row]
            for row in _rows(annotated, left_out)
        )
        out.write(lines.getvalue().encode())
        left_out["documents without a mention"] += not annotated.mentions


def _rows(annotated: AnnotatedDocument, left_out: Counter[str]) -> Iterator[tuple[Any, ...]]:
    document, mentions = annotated.document, annotated.mentions
    retracted = None if document.retracted is None else str(document.retracted).lower()
    for mention, section, sentence in zip(
        mentions, sections_of(document, mentions), _sentences(annotated), strict=True
    ):
        shown = max(sentence[0], mention.start_char - _MOST_CONTEXT), min(sentence[1], mention.end_char + _MOST_CONTEXT)
        left_out["ends of very long sentences"] += shown != sentence
        yield (
            *(document.doc_id, mention.mention, mention.entity_type, LIST_SEPARATOR.join(mention.concept_ids)),
            *(mention.concept_name, document.text[shown[0] : shown[1]], section),
            *(share and round(share, 6) for share in (mention.confidence, mention.concept_confidence)),
            *(*span_of(mention), *sentence, LIST_SEPARATOR.join(mention.voters)),
            *(document.year, document.journal, retracted),
        )


def _sentences(annotated: AnnotatedDocument) -> Iterator[Span]:
    """Of each mention. Where the store has not kept them, they are found here."""
    found: list[Span] = []
    for mention in annotated.mentions:
        if mention.sentence_start is not None and mention.sentence_end is not None:
            yield mention.sentence_start, mention.sentence_end
        else:
            found = found or merged([*sentences_of([annotated.document])[0], *map(span_of, annotated.mentions)])
            yield found[bisect_left(found, (mention.start_char + 1,)) - 1]
