"""Both forms of the LSTM against PyTorch's own, run on one sequence at a time."""

import pytest
import torch

from bioner.model.lstm import BiLSTM
from bioner.training.gradients import TrainableBiLSTM

UNITS = 4


def reference(lstm, inputs):
    """nn.LSTM with its forget gate tied to its input gate."""

    def widened(weights):
        gate, candidate, output = weights.chunk(3)
        return torch.cat([gate, -gate, candidate / 2, output])

    weights = {}
    for direction, suffix in enumerate(["l0", "l0_reverse"]):
        weights[f"weight_ih_{suffix}"] = widened(lstm.input_gates.weight.chunk(2)[direction])
        weights[f"bias_ih_{suffix}"] = widened(lstm.input_gates.bias.chunk(2)[direction])
        weights[f"weight_hh_{suffix}"] = widened(lstm.recurrent[direction].t())
        weights[f"bias_hh_{suffix}"] = torch.zeros(4 * UNITS)
    return torch.func.functional_call(torch.nn.LSTM(3, UNITS, bidirectional=True), weights, inputs)[0]


def both(kind, lengths):
    torch.manual_seed(0)
    lstm, table, ids = kind(3, UNITS), torch.randn(7, 3), torch.randint(7, (max(lengths), len(lengths)))
    states = lstm(lstm.input_gates(table), ids, torch.tensor(lengths))
    ours = [torch.cat([states[0, :size, at], states[1, :size, at].flip(0)], dim=1) for at, size in enumerate(lengths)]
    return lstm, torch.cat(ours), torch.cat([reference(lstm, table[ids[:size, at]]) for at, size in enumerate(lengths)])


@pytest.mark.parametrize("kind", [BiLSTM, TrainableBiLSTM])
@torch.no_grad()
def test_states_do_not_depend_on_padding(kind):
    _, ours, theirs = both(kind, [6, 2, 1, 5])
    torch.testing.assert_close(ours, theirs)


@pytest.mark.parametrize("lengths", [[6, 2, 1, 5], [1]])
def test_written_out_gradients(lengths):
    lstm, ours, theirs = both(TrainableBiLSTM, lengths)
    direction, weights = torch.randn_like(ours), list(lstm.parameters())
    torch.testing.assert_close(
        torch.autograd.grad(ours, weights, direction), torch.autograd.grad(theirs, weights, direction)
    )
