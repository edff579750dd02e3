import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

from bioner.text.tokens import token_spans, tokenise
from tests.support.texts import awkward_text

ORACLE = regex.compile(r"[\p{L}\p{M}]+|\p{N}[\p{N}\p{M}]*|[^\s\p{Cc}\p{Cf}]\p{M}*")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("non-alcohol", ["non", "-", "alcohol"]),
        ("BRCA1/2", ["BRCA", "1", "/", "2"]),
        ("p50.c-rel", ["p", "50", ".", "c", "-", "rel"]),
        ("TNF\u200bα\u00a0x", ["TNF", "α", "x"]),
        ("Sjo\u0308gren ❤\ufe0f", ["Sjo\u0308gren", "❤\ufe0f"]),
        ("", []),
    ],
)
def test_examples(text, expected):
    assert [text[start:end] for start, end in token_spans(text)] == expected


@given(awkward_text | st.text())
def test_tokens_are_those_of_a_regular_expression(text):
    assert token_spans(text) == [match.span() for match in ORACLE.finditer(text)]


@given(st.lists(awkward_text, max_size=4))
def test_word_types_name_each_word(texts):
    tokens = tokenise(texts)
    types, words = tokens.word_types
    assert [words[index] for index in types] == tokens.slices(tokens.word_starts, tokens.word_ends)
    assert len(set(words)) == len(words)
