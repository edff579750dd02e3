"""Write IeXML. The text inside <Article>, with all tags taken out, is exactly the document's text."""

import itertools
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import IO
from urllib.parse import quote

import numpy as np

from bioner.io.xml_text import DECLARATION, escaped, quoted, writable
from bioner.schema import AnnotatedDocument, Mention, Passage
from bioner.text.sentences import sentence_bounds
from bioner.text.tokens import tokenise

GROUPS = {"chemical": "CHED", "disease": "DISO", "gene": "PRGE", "species": "SPE", "cell_line": "CLLN"}
_DOCUMENTS_AT_ONCE = 200
_WRITABLE_ID = re.compile(r"[^:|(]+:[^:|]+|[^:|]+")
_RUN = re.compile(r"\S+|\s+")

# The order of tags that fall on one offset.
_END_SENTENCE, _OPEN_PASSAGE, _END_PASSAGE, _OPEN_SENTENCE, _ENTITY = range(5)

_Span = tuple[int, int]


def write(documents: Iterable[AnnotatedDocument], out: IO[bytes], left_out: Counter[str]) -> None:
    out.write(DECLARATION + b"<PubmedArticleSet><!-- IeXML -->\n")
    remaining = iter(documents)
    while batch := list(itertools.islice(remaining, _DOCUMENTS_AT_ONCE)):
        records = (
            _record(annotated, sentences, left_out)
            for annotated, sentences in zip(batch, _sentences(batch), strict=True)
        )
        out.write(writable("".join(records), left_out).encode())
    out.write(b"</PubmedArticleSet>\n")


def _sentences(batch: Sequence[AnnotatedDocument]) -> Iterator[list[_Span]]:
    tokens = tokenise([annotated.document.text for annotated in batch])
    bounds = sentence_bounds(tokens, [annotated.document.passage_starts for annotated in batch])
    starts, ends = tokens.starts[bounds[:-1]], tokens.ends[bounds[1:] - 1]
    shifts = tokens.text_starts[tokens.text_of(starts)]
    spans = list(zip((starts - shifts).tolist(), (ends - shifts).tolist(), strict=True))
    return (spans[first:end] for first, end in itertools.pairwise(np.searchsorted(starts, tokens.text_starts)))


def _record(annotated: AnnotatedDocument, sentences: list[_Span], left_out: Counter[str]) -> str:
    text, mentions = annotated.document.text, sorted(annotated.mentions, key=lambda mention: mention[:2])
    clusters = _merged([mention[:2] for mention in mentions])
    # A sentence grows to hold a mention that crosses its end.
    sentences = _merged(sorted(sentences + clusters))
    marks = [(start, _OPEN_SENTENCE, start, f'<s id="{number}">') for number, (start, _) in enumerate(sentences)]
    marks += [(end, _END_SENTENCE, end, "</s>") for _, end in sentences]
    starts = [mention.start_char for mention in mentions]
    for start, end in clusters:
        marks.append(
            (
                start,
                _ENTITY,
                end,
                _entity(text, mentions[bisect_left(starts, start) : bisect_left(starts, end)], end, left_out),
            )
        )

    passages = _carriers(annotated, sentences)
    for number, (kind, label, start, end, _) in enumerate(passages):
        name = "AbstractText" if number or kind != "title" else "ArticleTitle"
        attributes = f" Kind={quoted(kind)}" + (f" Label={quoted(label)}" if label else "")
        opens_abstract = name == "AbstractText" and (not number or (number == 1 and passages[0].kind == "title"))
        marks.append((start, _OPEN_PASSAGE, start, f"{'<Abstract>' * opens_abstract}<{name}{attributes}>"))
        marks.append(
            (
                end,
                _END_PASSAGE,
                end,
                f"</{name}>{'</Abstract>' * (name == 'AbstractText' and number + 1 == len(passages))}",
            )
        )

    pieces: list[str] = []
    done = 0
    for place, _, resume, markup in sorted(marks):
        pieces += (escaped(text[done:place]), markup)
        done = resume
    identity = f"<PMID>{escaped(annotated.document.doc_id)}</PMID>"
    citation = f"<MedlineCitation>{identity}<Article>{''.join(pieces)}</Article></MedlineCitation>"
    return f"<PubmedArticle>{citation}</PubmedArticle>\n"


def _carriers(annotated: AnnotatedDocument, sentences: list[_Span]) -> list[Passage]:
    """Passages that cover the text with one space between them. Those that a mention joins become one."""
    text, passages = annotated.document.text, annotated.document.passages or [Passage("text", None, 0, 0)]
    ends = [end for _, end in sentences]
    kept = [passages[0]._replace(start_char=0)]
    for passage in passages[1:]:
        gap = passage.start_char - 1
        next_sentence = bisect_left(ends, gap + 1)
        is_free = next_sentence == len(sentences) or sentences[next_sentence][0] > gap
        if gap >= kept[-1].start_char and text[gap : gap + 1] == " " and is_free:
            kept[-1] = kept[-1]._replace(end_char=gap)
            kept.append(passage)
    kept[-1] = kept[-1]._replace(end_char=len(text))
    return kept


def _entity(text: str, mentions: list[Mention], end: int, left_out: Counter[str]) -> str:
    start = mentions[0].start_char
    edges = sorted({edge for mention in mentions for edge in mention[:2]})
    tokens = _tokens(text, edges, mentions) if len(edges) > 2 else []
    entries, confidences = [], []
    for mention in mentions:
        inside = [
            str(number)
            for number, (first, last) in enumerate(tokens, start=1)
            if mention[0] <= first and last <= mention[1]
        ]
        tail = f"::{_group(mention.entity_type)}{':' * bool(inside)}{','.join(inside)}"
        usable = [concept_id for concept_id in mention.concept_ids if _WRITABLE_ID.fullmatch(concept_id)]
        entries += [(concept_id if ":" in concept_id else f":{concept_id}") + tail for concept_id in usable or [""]]
        confidences += ["" if mention.confidence is None else f"{mention.confidence:.6g}"] * (len(usable) or 1)
        if mention.voters:
            left_out["lists of voters"] += 1
        if len(usable) < len(mention.concept_ids):
            left_out["concept ids with a bar or a second colon"] += len(mention.concept_ids) - len(usable)

    pieces, done = [], start
    for number, (first, last) in enumerate(tokens, start=1):
        pieces.append(f'{escaped(text[done:first])}<w id="{number}">{escaped(text[first:last])}</w>')
        done = last
    confidence = f' conf="{"|".join(confidences)}"' if any(confidences) else ""
    return f"<e id={quoted('|'.join(entries))}{confidence}>{''.join(pieces)}{escaped(text[done:end])}</e>"


def _tokens(text: str, edges: list[int], mentions: list[Mention]) -> list[_Span]:
    """Cut at white space and at every mention's edge. White space is a token only if a mention begins or ends in it."""
    starts, ends = ({mention[side] for mention in mentions} for side in (0, 1))
    runs = (run for start, end in itertools.pairwise(edges) for run in _RUN.finditer(text, start, end))
    return [run.span() for run in runs if not run[0].isspace() or run.start() in starts or run.end() in ends]


def _merged(spans: list[_Span]) -> list[_Span]:
    merged: list[_Span] = []
    for start, end in spans:
        if merged and start < merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged


@lru_cache
def _group(entity_type: str) -> str:
    return GROUPS.get(entity_type) or quote(entity_type, safe="")
