import itertools

import numpy as np
import pytest
import safetensors.numpy

from bioner import Tagger
from bioner.annotators import memory
from bioner.annotators.memory_similarity import LENGTH, describe
from bioner.annotators.models import pack_model
from bioner.errors import BionerError
from bioner.model.vocabulary import Vocabulary
from bioner.text.sentences import sentence_bounds
from bioner.text.tokens import tokenise
from bioner.training.recipe import CorpusRecipe, Recipe
from bioner.training.run import train
from tests.support.records import pubtator, save

EXAMPLES = [
    ("They caught a cold in winter.", [("cold", "Disease")]),
    ("Cells were washed in cold water twice.", []),
    ("We gave zorpamycin to them.", [("zorpamycin", "Chemical")]),
    ("We gave advice to them.", []),
    ("Many had marsh fever then.", [("marsh fever", "Disease")]),
]


@pytest.fixture
def model(tmp_path):
    corpus = "".join(pubtator(number, text, "", *found) for number, (text, found) in enumerate(EXAMPLES, start=1))
    vectors = save(tmp_path / "vectors.txt", "3 2\nin 1.0 0.0\nto 0.0 1.0\nthem -1.0 0.5\n")
    corpora = (CorpusRecipe("examples", train=(save(tmp_path / "corpus.txt", corpus),)),)
    train(Recipe(corpora, method="memory", vectors=vectors), tmp_path / "model")
    return tmp_path / "model"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("She caught a cold in May.", ["cold"]),
        ("Tubes were kept in cold water overnight.", []),
        ("We gave quaxamycin to them.", ["quaxamycin"]),
        ("Few had marsh fever then.", ["marsh fever"]),
        ("", []),
    ],
)
def test_the_most_similar_cases_decide(model, text, expected):
    found = Tagger.load(model).tag([text])[0]
    assert [mention.mention for mention in found] == expected
    assert all(0.5 < mention.confidence < 1 for mention in found)


def test_votes_are_those_of_comparing_every_token_with_every_case(model, monkeypatch):
    monkeypatch.setattr(memory, "LEAST_WEIGHT", 0.0)
    packed, tokens = pack_model(model), tokenise(["We gave cold water to them. Marsh fever?"])
    bounds = sentence_bounds(tokens, None)
    windows, types = memory.windows_in(tokens, bounds)
    ours, theirs = (describe(own, Vocabulary(packed.words), packed.vectors) for own in (types, packed.types))
    as_token, as_neighbour = (one.astype(int) @ other.T / LENGTH**2 for one, other in zip(ours, theirs, strict=True))
    expected = np.zeros((len(tokens), len(packed.heads), 5))
    for token, case in itertools.product(range(len(tokens)), range(len(packed.tags))):
        pairs = list(zip(windows[token], packed.windows[case], strict=True))
        similarities = np.array([as_token[pairs[0]], *(as_neighbour[pair] for pair in pairs[1:])])
        vote = np.exp(np.dot(memory.SIMILARITY_WEIGHTS, similarities - 1))
        expected[token, range(len(packed.heads)), packed.tags[case]] += vote
    np.testing.assert_allclose(packed.load()._votes(tokens, bounds), expected, rtol=1e-4)


def test_a_text_is_tagged_alike_whatever_came_with_it_or_before(model):
    texts = [f"{one} {other.lower()}" for (one, _), (other, _) in itertools.product(EXAMPLES, repeat=2)]
    tagger = Tagger.load(model)
    alone = [tagger.tag([text])[0] for text in reversed(texts)][::-1]
    together = Tagger.load(model).tag(texts)
    assert any(together)
    assert [[found._replace(confidence=pytest.approx(found.confidence)) for found in own] for own in alone] == together


def test_a_case_that_points_outside_the_memory_is_refused(model):
    arrays = safetensors.numpy.load_file(model / "weights.safetensors")
    arrays["windows"][0, 0] = 10**6
    safetensors.numpy.save_file(arrays, model / "weights.safetensors")
    with pytest.raises(BionerError, match="the model is damaged"):
        Tagger.load(model)
