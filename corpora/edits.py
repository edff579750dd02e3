"""Change an annotated text, and keep its mentions on their words."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from bioner.schema import AnnotatedDocument, Document, Mention
from bioner.text.sentences import sentences_with_mentions
from corpora.files import write_documents

# A stretch of the text, and what takes its place.
Edit = tuple[int, int, str]


def passage(text: str, mentions: Iterable[Mention] = ()) -> AnnotatedDocument:
    return AnnotatedDocument(Document.from_passages("", [("paragraph", None, text)]), list(mentions))


def sentences_of(documents: Iterable[AnnotatedDocument]) -> list[AnnotatedDocument]:
    return [
        passage(text, mentions)
        for annotated in documents
        for text, mentions in sentences_with_mentions(annotated.document, annotated.mentions)
    ]


def edited(annotated: AnnotatedDocument, edits: Iterable[Edit]) -> AnnotatedDocument:
    """No edit may overlap another, or hold a mention's start or end. One at a mention's end goes after it."""
    edits, text = sorted(edits, reverse=True), annotated.document.text
    for start, end, new in edits:
        text = text[:start] + new + text[end:]

    def moved(offset: int, is_end: bool) -> int:
        return offset + sum(
            len(new) - (end - start) for start, end, new in edits if end <= offset and not (is_end and start == offset)
        )

    def moved_mention(old: Mention) -> Mention:
        start, end = moved(old.start_char, False), moved(old.end_char, True)
        return Mention(start, end, text[start:end], old.entity_type, old.confidence)

    return passage(text, map(moved_mention, annotated.mentions))


def write_passages(passages: Iterable[AnnotatedDocument], out: Path) -> None:
    """As JSON Lines, numbered after the file."""
    numbered = (
        replace(annotated, document=replace(annotated.document, doc_id=f"{out.stem}-{number}"))
        for number, annotated in enumerate(passages)
    )
    write_documents(numbered, out)
