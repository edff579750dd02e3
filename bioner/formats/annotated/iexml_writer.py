"""Write IeXML. The text inside <Article>, with all tags taken out, is exactly the document's text."""

import itertools
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from typing import IO
from urllib.parse import quote

from bioner.formats.annotated.writing import (
    Span,
    count_left_out,
    covering_passages,
    merged,
    sentences_of,
    short,
)
from bioner.io.xml_text import DECLARATION, escaped, quoted, writable
from bioner.schema import AnnotatedDocument, Mention, span_of

GROUPS = {
    "chemical": "CHED",
    "disease": "DISO",
    "gene": "PRGE",
    "species": "SPE",
    "cell_line": "CLLN",
    "variant": "VRNT",
}
_DOCUMENTS_AT_ONCE = 200
_RESERVED = re.compile(r"[%:|]|^\(")
_RUN = re.compile(r"\S+|\s+")

# The order of tags that fall on one offset.
_END_SENTENCE, _OPEN_PASSAGE, _END_PASSAGE, _OPEN_SENTENCE, _ENTITY = range(5)


def write(documents: Iterable[AnnotatedDocument], out: IO[bytes], left_out: Counter[str]) -> None:
    out.write(DECLARATION + b"<PubmedArticleSet><!-- IeXML -->\n")
    remaining = iter(documents)
    while batch := list(itertools.islice(remaining, _DOCUMENTS_AT_ONCE)):
        records = (
            _record(annotated, sentences, left_out)
            for annotated, sentences in zip(
                batch, sentences_of([annotated.document for annotated in batch]), strict=True
            )
        )
        out.write(writable("".join(records), left_out).encode())
    out.write(b"</PubmedArticleSet>\n")


def _record(annotated: AnnotatedDocument, sentences: list[Span], left_out: Counter[str]) -> str:
    text, mentions = annotated.document.text, sorted(annotated.mentions, key=span_of)
    clusters = merged(map(span_of, mentions))
    # A sentence grows to hold a mention that crosses its end.
    sentences = merged(sentences + clusters)
    # Each mark is its offset, its order there, the offset at which the text goes on, and its markup.
    marks = [(start, _OPEN_SENTENCE, start, f'<s id="{number}">') for number, (start, _) in enumerate(sentences)]
    marks += [(end, _END_SENTENCE, end, "</s>") for _, end in sentences]
    starts = [mention.start_char for mention in mentions]
    for start, end in clusters:
        inside = mentions[bisect_left(starts, start) : bisect_left(starts, end)]
        marks.append((start, _ENTITY, end, _entity(text, inside, end)))
    count_left_out(mentions, ("voters", "concept_name", "concept_confidence"), left_out)

    passages = covering_passages(annotated.document, sentences)
    for number, (kind, label, start, end, section) in enumerate(passages):
        name = "AbstractText" if number or kind != "title" else "ArticleTitle"
        values = {"Kind": kind, "Label": label, "Section": section}
        attributes = "".join(f" {key}={quoted(value)}" for key, value in values.items() if value)
        opens_abstract = name == "AbstractText" and (not number or (number == 1 and passages[0].kind == "title"))
        ends_abstract = name == "AbstractText" and number + 1 == len(passages)
        marks.append((start, _OPEN_PASSAGE, start, f"{'<Abstract>' * opens_abstract}<{name}{attributes}>"))
        marks.append((end, _END_PASSAGE, end, f"</{name}>{'</Abstract>' * ends_abstract}"))

    pieces: list[str] = []
    done = 0
    for place, _, resume, markup in sorted(marks):
        pieces += (escaped(text[done:place]), markup)
        done = resume
    identity = f"<PMID>{escaped(annotated.document.doc_id)}</PMID>"
    citation = f"<MedlineCitation>{identity}<Article>{''.join(pieces)}</Article></MedlineCitation>"
    return f"<PubmedArticle>{citation}</PubmedArticle>\n"


def _entity(text: str, mentions: list[Mention], end: int) -> str:
    start = mentions[0].start_char
    edges = sorted({edge for mention in mentions for edge in span_of(mention)})
    tokens = _tokens(text, edges, mentions) if len(edges) > 2 else []
    entries, confidences = [], []
    for mention in mentions:
        inside = [
            str(number)
            for number, (first, last) in enumerate(tokens, start=1)
            if mention.start_char <= first and last <= mention.end_char
        ]
        tail = f"::{_group(mention.entity_type)}{':' * bool(inside)}{','.join(inside)}"
        entries += [_concept(concept_id) + tail for concept_id in mention.concept_ids or [""]]
        confidences += [short(mention.confidence)] * (len(mention.concept_ids) or 1)

    pieces, done = [], start
    for number, (first, last) in enumerate(tokens, start=1):
        pieces.append(f'{escaped(text[done:first])}<w id="{number}">{escaped(text[first:last])}</w>')
        done = last
    confidence = f' conf="{"|".join(confidences)}"' if any(confidences) else ""
    return f"<e id={quoted('|'.join(entries))}{confidence}>{''.join(pieces)}{escaped(text[done:end])}</e>"


def _tokens(text: str, edges: list[int], mentions: list[Mention]) -> list[Span]:
    """Cut at white space and at every mention's edge. White space is a token only if a mention begins or ends in it."""
    starts, ends = {mention.start_char for mention in mentions}, {mention.end_char for mention in mentions}
    runs = (run for start, end in itertools.pairwise(edges) for run in _RUN.finditer(text, start, end))
    return [run.span() for run in runs if not run[0].isspace() or run.start() in starts or run.end() in ends]


def _concept(concept_id: str) -> str:
    """As `source:concept`. A character that would part entries or their fields is written as in a URL."""
    parts = concept_id.split(":", 1) if ":" in concept_id else ["", concept_id]
    return ":".join(_RESERVED.sub(lambda found: quote(found[0], safe=""), part) for part in parts)


@lru_cache
def _group(entity_type: str) -> str:
    return GROUPS.get(entity_type) or quote(entity_type, safe="")
