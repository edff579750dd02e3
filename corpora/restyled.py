"""Silver sentences, rewritten in styles that MEDLINE and PMC have and gold corpora lack."""

import random
import re
from collections.abc import Iterator

from bioner.schema import AnnotatedDocument, mentions_within
from corpora.boilerplate import boilerplate
from corpora.edits import edited, passage, sentences_of

BOILERPLATE_LINES = 15_000


def in_capitals(sentence: AnnotatedDocument, draw: random.Random) -> AnnotatedDocument:
    """As the titles of many records from before 1966."""
    letters = re.finditer("[a-z]+", sentence.document.text)
    return edited(sentence, [(*run.span(), run[0].upper()) for run in letters])


def in_title_case(sentence: AnnotatedDocument, draw: random.Random) -> AnnotatedDocument:
    initials = re.finditer(r"\b[a-z](?=[a-z]{3,}\b)", sentence.document.text)
    return edited(sentence, [(*letter.span(), letter[0].upper()) for letter in initials])


def with_citations(sentence: AnnotatedDocument, draw: random.Random) -> AnnotatedDocument:
    """Some journals' abstracts have superscript citations, which flatten to "dementia4,5"."""
    ends = [word.end() for word in re.finditer(r"\b[a-z]{7,}(?=[,.](?: |$))", sentence.document.text)]
    inner = {at for found in sentence.mentions for at in range(found.start_char, found.end_char)}
    marks = [draw.choice(["{}", "{}", "{},{}", "{}-{}"]).format(*sorted(draw.sample(range(1, 25), 2))) for _ in ends]
    return edited(sentence, [(end, end, mark) for end, mark in zip(ends, marks, strict=True) if end not in inner])


def as_table_cell(sentence: AnnotatedDocument, draw: random.Random) -> AnnotatedDocument:
    """A mention, or a few words that touch none, standing alone."""
    text, mentions = sentence.document.text, sentence.mentions
    if mentions and draw.random() < 0.35:
        places = [(found.start_char, found.end_char) for found in mentions]
    else:
        phrases = re.finditer(rf"\b(?:[a-z]+ ){{0,{draw.randrange(2)}}}[A-Za-z]{{3,}}\b", text)
        places = [
            phrase.span()
            for phrase in phrases
            if all(found.end_char < phrase.start() or phrase.end() < found.start_char for found in mentions)
        ]
    start, end = draw.choice(places or [(0, len(text))])
    cell = passage(text[start:end], mentions_within(mentions, start, end))
    return edited(cell, [(0, 1, text[start].upper())] if re.match("[a-z]{3}", text[start:end]) else [])


def restyled(documents: list[AnnotatedDocument], draw: random.Random) -> Iterator[AnnotatedDocument]:
    titles, others = [], []
    for annotated in documents:
        for number, sentence in enumerate(sentences_of([annotated])):
            if len(sentence.document.text) < 300 and all(found.confidence for found in sentence.mentions):
                (others if number else titles).append(sentence)
    for style, sentences, count in [
        (in_capitals, titles, 6000),
        (in_title_case, titles, 4000),
        (with_citations, others, 4000),
        (as_table_cell, others, 15_000),
    ]:
        yield from (style(sentence, draw) for sentence in draw.sample(sentences, count))
    strings = {found.mention for sentence in others for found in sentence.mentions}
    short_forms = sorted(filter(re.compile("[A-Z]{2,3}").fullmatch, strings))
    yield from (passage(boilerplate(draw, short_forms)) for _ in range(BOILERPLATE_LINES))
