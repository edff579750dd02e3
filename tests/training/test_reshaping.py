import numpy as np
import pytest
import torch

from bioner.errors import BionerError
from bioner.model.network import Network
from bioner.model.neural_model import NeuralModel
from bioner.model.settings import Head, NetworkSettings
from bioner.training.recipe import ReshapeRecipe
from bioner.training.reshaping import reshaped, with_vectors


@pytest.fixture
def model():
    torch.manual_seed(0)
    settings = NetworkSettings(ngram_buckets=10, type_dimensions=4, word_units=6)
    weights = Network(settings, torch.zeros(1, 2, dtype=torch.int8), 1).state_dict()
    return NeuralModel(settings, (Head("gene"),), (), [], dict(weights))


def test_dropping_units_that_nothing_reads_changes_nothing(model):
    for direction, unread in enumerate([[0, 3], [2, 5]]):
        for name in ("sentences.lstm.recurrent", "sentences.merge"):
            model.weights[name][direction, unread] = 0
    types, ids, lengths = torch.randn(7, 4), torch.randint(7, (5, 2)), torch.tensor([5, 3])

    def hidden(network):
        gates, shortcuts = network.tables(types)
        return network.sentences.hidden(network.sentences.lstm(gates, ids, lengths), shortcuts, ids, lengths)

    narrow = reshaped(model, ReshapeRecipe(word_units=4)).network()
    assert narrow.sentences.lstm.units == 4
    torch.testing.assert_close(hidden(narrow), hidden(model.network()))


def test_a_model_cannot_be_widened(model):
    with pytest.raises(BionerError, match="has only 6"):
        reshaped(model, ReshapeRecipe(word_units=7))


def test_other_vectors_that_hold_the_same_give_the_same_layer():
    draw = np.random.default_rng(0)
    old = draw.integers(-100, 100, (101, 4), np.int8)
    old[0] = 0
    words = [f"w{number}" for number in range(100)]
    weights = dict(Network(NetworkSettings(ngram_buckets=10), torch.from_numpy(old), 1).state_dict())
    model = NeuralModel(NetworkSettings(ngram_buckets=10), (Head("gene"),), (), words, weights)
    # The words in reverse, and their vectors turned round, with one more dimension that says nothing.
    new = np.column_stack([-old[:, ::-1], draw.integers(-100, 100, 101, np.int8)])[[0, *range(100, 0, -1)]]
    swapped = with_vectors(model, words[::-1], new)
    before, after = (own.network().mixer.expand.weight.numpy() for own in (model, swapped))
    np.testing.assert_allclose(new[:0:-1] @ after[:, :5].T, old[1:] @ before[:, :4].T, atol=1e-3)
    np.testing.assert_array_equal(after[:, 5:], before[:, 4:])
