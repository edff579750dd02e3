"""A `Network` with hard gates, in int8, for the CPU. It is called as the network is, and tests hold it against that.

Hard gates keep the LSTMs' states within ±1, so their step is fixed. Other inputs get a step for each row, and weights
one for each output. The tables that `sentences` reads are int16.
"""

import math

import torch
from torch import Tensor, nn

from bioner.model.int8_operators import FINE_STEPS
from bioner.model.lstm import BiLSTM, HardBiLSTM
from bioner.model.network import Network, SentenceTagger

_LEVELS, _TABLE_LEVELS = 127, 32_000


def _quantised(weights: Tensor) -> tuple[Tensor, Tensor]:
    """For `weights` [..., inputs, outputs], the int8 weights and the step of each output."""
    steps = weights.abs().amax(dim=-2, keepdim=True).clamp(min=1e-20) / _LEVELS
    return (weights / steps).round().to(torch.int8).contiguous(), steps.squeeze(-2).contiguous()


class Int8Linear(nn.Module):
    def __init__(self, weights: Tensor, bias: Tensor) -> None:
        super().__init__()
        (self.weights, self.steps), self.bias = _quantised(weights), bias.detach().clone()

    def forward(self, inputs: Tensor) -> Tensor:
        return torch.ops.bioner.linear(inputs, self.weights, self.steps, self.bias)


class Int8Table(nn.Module):
    """A linear layer on the output of `norm`, giving int16 in a step at which nothing can overflow."""

    def __init__(self, weights: Tensor, bias: Tensor, norm: nn.LayerNorm) -> None:
        super().__init__()
        # Before its own weight and bias, a normalised vector is no longer than the root of its size.
        reach = (weights * norm.weight.unsqueeze(1)).double().norm(dim=0) * len(weights) ** 0.5
        middle = (weights * norm.bias.unsqueeze(1)).double().sum(dim=0) + bias
        self.step = _power_of_two(float((reach + middle.abs()).max()) / _TABLE_LEVELS)
        self.layer = Int8Linear(weights / self.step, bias / self.step)

    def forward(self, inputs: Tensor) -> Tensor:
        return self.layer(inputs).round_().to(torch.int16)


class Int8BiLSTM(nn.Module):
    def __init__(self, lstm: BiLSTM, table_step: float) -> None:
        super().__init__()
        assert isinstance(lstm, HardBiLSTM)
        self.weights, steps = _quantised(lstm.recurrent * lstm.slopes)
        self.product_steps, self.table_step = steps / _LEVELS, table_step

    def forward(self, table: Tensor, ids: Tensor, lengths: Tensor) -> Tensor:
        return torch.ops.bioner.lstm(table, self.table_step, ids, lengths, self.weights, self.product_steps)


class Int8SentenceTagger(nn.Module):
    def __init__(self, tagger: SentenceTagger, gate_step: float, shortcut_step: float) -> None:
        super().__init__()
        self.lstm, self.shortcut_step = Int8BiLSTM(tagger.lstm, gate_step), shortcut_step
        self.merge, steps = _quantised(tagger.merge.flatten(0, 1))
        self.merge_steps = steps / _LEVELS
        weights, biases = (own[:, 1:] - own[:, :1] for own in (tagger.emission_weights, tagger.emission_biases))
        # In 8 bits these weights would change ten times as many spans as all other rounding, so they get two digits.
        coarse, steps = _quantised(weights.transpose(1, 2))
        coarse = coarse.transpose(1, 2)
        fine = ((weights / steps.unsqueeze(2) - coarse) * FINE_STEPS).round().to(torch.int8)
        self.emission_weights, self.emission_steps = torch.cat([coarse, fine]).flatten(0, 1), steps / FINE_STEPS
        self.emission_biases, self.transitions = biases.squeeze(2), tagger.crf.transition_scores()

    def forward(self, gates: Tensor, shortcuts: Tensor, ids: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        steps, batch = ids.shape
        states = self.lstm(gates, ids, lengths).view(steps * batch, -1)
        hidden, hidden_steps = torch.ops.bioner.hidden(
            states, self.merge, self.merge_steps, shortcuts, self.shortcut_step, ids.flatten()
        )
        return torch.ops.bioner.crf(
            hidden.view(steps, batch, -1),
            hidden_steps.view(steps, batch),
            self.emission_weights,
            self.emission_steps,
            self.emission_biases,
            self.transitions,
            lengths,
        )


class Int8Network(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        inputs, mixer, tagger = network.inputs, network.mixer, network.sentences
        self.word_vectors, self.lower_case, self.ngrams = inputs.word_vectors, inputs.lower_case, inputs.ngrams.data
        self.norm, self.sizes = mixer.norm, mixer.sizes
        character_gates = inputs.lstm.table(inputs.characters)
        step = _power_of_two(float(character_gates.abs().max()) / _TABLE_LEVELS)
        self.character_gates = (character_gates / step).round().to(torch.int16)
        self.character_lstm = Int8BiLSTM(inputs.lstm, step)

        # Small inputs have large weights, and the reverse. Moving each input's weight onto it lets one step suit all.
        balance = mixer.expand.weight.double().norm(dim=0).float().clamp(min=1e-6)
        vectors, states = inputs.word_vectors.size(1), 2 * inputs.lstm.units
        self.input_scales = balance.clone()
        self.input_scales[:vectors] *= inputs.vector_step
        self.input_scales[vectors : vectors + states] *= 2 / _LEVELS
        self.expand = Int8Linear((mixer.expand.weight / balance).t(), mixer.expand.bias)
        self.contract = Int8Linear(mixer.contract, torch.zeros(mixer.contract.size(1)))

        lstm = tagger.lstm
        assert isinstance(lstm, HardBiLSTM)
        slopes = lstm.slopes.repeat(2)
        gate_bias = lstm.input_gates.bias * slopes + lstm.midpoints.repeat(2)
        self.gates = Int8Table(lstm.input_gates.weight.t() * slopes, gate_bias, mixer.norm)
        self.shortcuts = Int8Table(tagger.shortcut.weight.t(), tagger.shortcut.bias, mixer.norm)
        self.sentences = Int8SentenceTagger(tagger, self.gates.step, self.shortcuts.step)

    def forward(self, characters: Tensor, extents: Tensor, vector_rows: Tensor, flags: Tensor) -> tuple[Tensor, Tensor]:
        states = self.character_lstm(self.character_gates, characters.t(), extents[:, 0])
        features = [characters, extents, vector_rows, flags]
        inputs = torch.ops.bioner.type_inputs(
            features, self.word_vectors, states, self.lower_case, self.ngrams, self.input_scales
        )
        direct, hidden = self.expand(inputs).split(self.sizes, dim=1)
        mixed = self.norm(self.contract(hidden.relu()).add_(direct))
        return self.gates(mixed), self.shortcuts(mixed)


@torch.no_grad()
def int8_form(network: Network) -> Int8Network | None:
    """Only a network with hard gates has one."""
    return Int8Network(network) if isinstance(network.sentences.lstm, HardBiLSTM) else None


def _power_of_two(least: float) -> float:
    """Rounding a step up to this hides the last bits, in which processors' sums differ."""
    return 2.0 ** math.frexp(least)[1]
