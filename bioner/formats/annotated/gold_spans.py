"""Check the spans that annotated files claim."""

from collections.abc import Iterable
from typing import Any

from bioner.schema import AnnotatedDocument, Mention, Rejected


def add_span(
    annotated: AnnotatedDocument,
    position: int,
    offsets: tuple[Any, Any],
    claimed: str | None,
    label: str,
    concept_ids: Iterable[str] = (),
    confidence: Any = None,
    voters: Iterable[str] = (),
) -> None:
    """Add a mention if the text at its offsets is the claimed one, white space apart. If not, record why."""
    text, doc_id = annotated.document.text, annotated.document.doc_id
    try:
        start, end = (int(str(offset)) for offset in offsets)
        confidence = None if confidence is None else float(confidence)
    except (TypeError, ValueError):
        fault = f"the offsets {offsets} or the confidence of {claimed!r} are not numbers"
    else:
        found = text[start:end] if annotated.has_text else claimed or ""
        if not 0 <= start < end or not found or (annotated.has_text and end > len(text)):
            fault = f"the span {start}-{end} of {claimed!r} is empty or outside the text of {len(text)} characters"
        elif claimed is not None and found.split() != claimed.split():
            fault = f"the text at {start}-{end} is {found[:80]!r}, not {claimed[:80]!r}"
        elif confidence is not None and not 0 <= confidence <= 1:
            fault = f"the confidence of {found[:80]!r} is {confidence}, not between 0 and 1"
        elif not label:
            fault = f"the span {start}-{end} has no type"
        else:
            annotated.mentions.append(Mention(start, end, found, label, confidence, tuple(concept_ids), tuple(voters)))
            return
    annotated.rejected.append(Rejected(position, f"document {doc_id}: {fault}"))


def strings_of(field: Any) -> list[str]:
    """A field that holds nothing, one value or a list."""
    return [str(item) for item in (field if isinstance(field, list) else [field]) if item is not None]
