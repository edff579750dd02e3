import numpy as np
import pyarrow as pa
import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

from bioner.text.characters import join_texts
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


@given(awkward_text | st.text())
def test_slices_as_arrow_are_those_of_python(text):
    tokens = tokenise([text])
    assert tokens.arrow_slices(tokens.starts, tokens.ends).to_pylist() == tokens.slices(tokens.starts, tokens.ends)


@given(st.lists(awkward_text | st.text() | st.text("a", min_size=120, max_size=130), max_size=6), st.integers(0, 2))
def test_texts_are_joined_as_python_joins_them(pieces, skipped):
    texts = ["".join(pieces), *pieces]
    for column in (texts, pa.array(texts), pa.chunked_array([texts[:1], texts[1:]], pa.large_string())):
        joined = join_texts(column[skipped:])
        assert joined.text == "".join(f"{text}\n" for text in texts[skipped:])
        assert np.diff(joined.text_starts).tolist() == [len(text) + 1 for text in texts[skipped:]]


def test_malformed_utf8_in_arrow_is_refused():
    with pytest.raises(ValueError, match="UTF8"):
        join_texts(pa.array([b"cut short \xf0"]).view(pa.string()))
