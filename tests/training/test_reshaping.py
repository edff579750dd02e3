import pytest
import torch

from bioner.errors import BionerError
from bioner.model.network import Network
from bioner.model.neural_model import NeuralModel
from bioner.model.settings import Head, NetworkSettings
from bioner.training.recipe import ReshapeRecipe
from bioner.training.reshaping import reshaped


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
