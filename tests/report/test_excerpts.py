from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from bioner.report.excerpts import SAMPLE_CHARACTERS, Opening, context_of, excerpt, sample
from bioner.report.marks import marks_of
from bioner.schema import ENTITY_TYPES, Mention

TEXT = "abcdefghijkl"
SPANS = st.lists(st.integers(0, len(TEXT)), min_size=2, max_size=2, unique=True).map(sorted)


@given(st.lists(SPANS, max_size=8))
def test_every_character_lies_in_the_elements_of_its_mentions(spans):
    mentions = [Mention(start, end, TEXT[start:end], f"type {index}") for index, (start, end) in enumerate(spans)]
    steps = excerpt(TEXT, mentions, 0, len(TEXT))
    around, covering = [], []
    for step in steps:
        if isinstance(step, str):
            covering += [set(around)] * len(step)
        elif step:
            around.append(step.mention)
        else:
            around.pop()
    assert covering == [{one for one in mentions if one.start_char <= at < one.end_char} for at in range(len(TEXT))]
    assert (around, steps) == ([], excerpt(TEXT, mentions[::-1], 0, len(TEXT)))
    # One stop for the Tab key, and one mark.
    openings = [step for step in steps if isinstance(step, Opening)]
    assert Counter(step.mention for step in openings if step.is_first) == Counter(mentions)
    assert Counter(step.mention for step in openings if step.is_last) == Counter(mentions)


@given(st.lists(st.text("ab", min_size=1, max_size=25), min_size=1, max_size=40), st.data())
def test_a_context_has_whole_words(words, data):
    text = " ".join(words)
    at = data.draw(st.sampled_from([at for at, letter in enumerate(text) if letter != " "]))
    start, end = context_of(text, Mention(at, at + 1, text[at], "gene"))
    assert start <= at < end
    assert f" {text} "[start] + f" {text} "[end + 1] == "  "


def test_a_long_sample_is_cut_between_words_or_else_anywhere():
    assert sample("twelve " * 1000, [])[1].endswith("twelve twelve")
    assert len(sample("字" * 9000, [])[1]) == SAMPLE_CHARACTERS


@given(st.sets(st.text("clCL_ 2ß", max_size=4), max_size=30))
def test_no_two_types_share_a_mark(own_types):
    marks = marks_of([*own_types, *ENTITY_TYPES])
    assert len({mark.letters for mark in marks.values()} - {""}) == len(own_types) + len(ENTITY_TYPES)
