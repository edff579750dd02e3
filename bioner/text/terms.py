"""The normal form in which lexicons and text are compared: no case, hyphens, Greek letters or plurals."""

import re
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bioner.text.characters import Texts
from bioner.text.spelling import plain_spelling
from bioner.text.tokens import Tokens, tokenise

_GREEK_LETTER = re.compile("([α-ωΑ-Ωµß])")
_GREEK_NAME = re.compile(r"(?<=[A-Z])(alpha|beta|gamma|delta|kappa)")
_TERM = re.compile(r"\d+|[^\W\d_]+|[^\w\s'-]")
_IRREGULAR = {"mice": "mouse", "men": "man", "women": "woman", "children": "child", "fungi": "fungus"}
_PLURAL = re.compile(r"(?<=..)ies$|(?<=..(?:ch|sh|ss|us)|...x)es$|(?<=..[^sui])s$")


@lru_cache(1 << 17)
def terms_of_word(word: str) -> tuple[str, ...]:
    """The word "TNFα" gives tnf and alpha; "cells" gives cell; a hyphen or an apostrophe gives nothing."""
    plain = word if word.isascii() else plain_spelling(_GREEK_LETTER.sub(r" \1 ", word))
    return tuple(map(_lower_case_singular, _TERM.findall(" ".join(_GREEK_NAME.split(plain)))))


def term_stream(tokens: Tokens) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The distinct terms of these words, and for each term in the text its place among them and its word."""
    word_types, words = tokens.word_types
    numbering: dict[str, int] = {}
    terms = [terms_of_word(word) if len(word) < 200 else (word,) for word in words]
    flat = np.array([numbering.setdefault(term, len(numbering)) for own in terms for term in own], np.int64)
    sizes = np.array(list(map(len, terms)), np.int64)
    counts = sizes[word_types]
    # The s of "Alzheimer's" goes with its apostrophe.
    is_s, is_apostrophe = (np.array([word in signs for word in words], bool) for signs in (("s", "S"), ("'", "’")))
    touches = tokens.word_starts[1:] == tokens.word_ends[:-1]
    counts[1:][is_s[word_types[1:]] & is_apostrophe[word_types[:-1]] & touches] = 0
    word_of_term = np.repeat(np.arange(len(counts)), counts)
    within = np.arange(len(word_of_term)) - (np.cumsum(counts) - counts)[word_of_term]
    return list(numbering), flat[(np.cumsum(sizes) - sizes)[word_types[word_of_term]] + within], word_of_term


def normal_forms(names: Texts) -> pa.Array:
    """Each name as its terms between spaces."""
    tokens = tokenise(names)
    distinct, term_ids, word_of_term = term_stream(tokens)
    bounds = np.searchsorted(tokens.word_starts[word_of_term], tokens.text_starts).astype(np.int32)
    return pc.binary_join(pa.ListArray.from_arrays(bounds, pa.array(distinct, pa.string()).take(term_ids)), " ")


def _lower_case_singular(term: str) -> str:
    lower = term.lower()
    if term.isupper() and len(term) < 6:  # "AIDS" is no plural, but "NSAIDs" is
        return lower
    if lower[-1] != "s":
        return _IRREGULAR.get(lower, lower)
    return _PLURAL.sub(lambda ending: "y" if ending[0] == "ies" else "", lower)
