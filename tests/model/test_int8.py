"""The int8 network against the portable one, at sizes other than the bundled model's."""

import pytest
import torch

from bioner.errors import UsageError
from bioner.model.int8_network import Int8Network
from bioner.model.int8_operators import has_int8_instructions
from bioner.model.network import Network
from bioner.model.runner import Runner
from bioner.model.scripting import PackedNetwork
from bioner.model.settings import NetworkSettings
from bioner.model.token_types import token_types, type_features
from bioner.model.vocabulary import Vocabulary
from bioner.text.tokens import tokenise

CPU = torch.device("cpu")
WORDS = ["aspirin", "BRCA", "1"]


def random_network(ngram_dimensions=5, gates="hard"):
    torch.manual_seed(0)
    settings = NetworkSettings(7, 9, 101, ngram_dimensions, 20, 33, 19, 70, gates)
    network = Network(settings, torch.randint(-90, 90, (len(WORDS) + 1, 11), dtype=torch.int8), heads=2)
    torch.nn.init.normal_(network.inputs.ngrams)
    return network.requires_grad_(False)


@pytest.mark.parametrize("ngram_dimensions", [0, 5])
def test_tables_and_states_are_those_of_the_portable_network(ngram_dimensions):
    network = random_network(ngram_dimensions)
    quick = Int8Network(network)
    _, types = token_types(tokenise(["Aspirin, an x BRCA1 TNFα 中 " + "long" * 9]))
    features = list(map(torch.from_numpy, type_features(types, Vocabulary(WORDS))))
    (gates, shortcuts), (own_gates, own_shortcuts) = network(*features), quick(*features)
    torch.testing.assert_close(own_gates * quick.gates.step, gates, atol=0.03, rtol=0)
    torch.testing.assert_close(own_shortcuts * quick.shortcuts.step, shortcuts, atol=0.05, rtol=0)

    ids, lengths = torch.randint(len(types), (6, 3)), torch.tensor([2, 6, 1])
    states, own = network.sentences.lstm(gates, ids, lengths), quick.sentences.lstm(own_gates, ids, lengths) / 127
    for at, size in enumerate(lengths):
        expected = torch.stack([states[0, :size, at], states[1, :size, at].flip(0)], dim=1)
        torch.testing.assert_close(own[:size, at], expected, atol=0.02, rtol=0)


def test_smooth_gates_have_no_int8_form():
    packed = PackedNetwork(random_network(gates="smooth"))
    assert Runner.load(packed, CPU, "auto").precision in ("fp32", "bf16")
    with pytest.raises(UsageError, match="hard gates"):
        Runner.load(packed, CPU, "int8")


def test_without_the_private_product_another_precision_is_chosen(monkeypatch):
    monkeypatch.setattr("bioner.model.int8_operators.processor_has", lambda instructions: True)
    monkeypatch.delattr(torch, "_int_mm")
    has_int8_instructions.cache_clear()
    try:
        assert Runner.load(PackedNetwork(random_network()), CPU, "auto").precision in ("fp32", "bf16")
    finally:
        has_int8_instructions.cache_clear()
