import pytest
from hypothesis import given
from hypothesis import strategies as st

from bioner.text.sentences import sentence_bounds, sentence_spans
from bioner.text.tokens import tokenise
from tests.support.texts import awkward_text


@pytest.mark.parametrize(
    "marked",
    [
        "We grew E. coli and S. Typhimurium.|They died.",
        "See Fig. 2 and Figs. 3A and 4.|It is clear.",
        "Smith et al. 2001 and Jones et al. (2003) agree.",
        "Pseudomonas syringae pv. Tomato, i.e. DC3000, vs. Col-0 at 0.5 mM.",
        "It binds NF-kappa B.|The dimer p50.c-rel does not.",
        "It rose.|p53 fell.|mRNA was stable.|β-catenin was not.",
        "Is it safe?|No (so far.)|We wait.",
        "A heading|\n\nA paragraph\nthat is wrapped.",
    ],
)
def test_breaks(marked):
    text = marked.replace("|", " ")
    assert [text[start:end] for start, end in sentence_spans(text)] == [part.strip() for part in marked.split("|")]


def test_a_passage_starts_a_sentence():
    assert sentence_spans("no stop here", [0, 3]) == [(0, 2), (3, 12)]


@given(st.lists(awkward_text, max_size=5))
def test_a_batch_splits_as_its_texts_do_alone(texts):
    tokens = tokenise(texts)
    alone = [
        shift + start
        for shift, text in zip(tokens.text_starts, texts, strict=False)
        for start, _ in sentence_spans(text)
    ]
    assert tokens.starts[sentence_bounds(tokens)[:-1]].tolist() == alone
