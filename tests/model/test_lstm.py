"""Every form of the LSTM against a reference that runs on one sequence at a time."""

import pytest
import torch
from torch.nn.functional import hardtanh

from bioner.model.lstm import LSTMS
from bioner.training.lstm_gradients import TRAINABLE_LSTMS

UNITS = 4


def smooth_reference(lstm, inputs):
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


def hard_reference(lstm, inputs):
    """The equations, as they are written."""

    def one_way(sums, recurrent):
        cell, states = torch.zeros(UNITS), [torch.zeros(UNITS)]
        for own in sums:
            x, y, z = (own + states[-1] @ recurrent).chunk(3)
            gate = hardtanh(x / 4 + 0.5, 0, 1)
            cell = (1 - gate) * cell + gate * hardtanh(y / 2)
            states.append(hardtanh(z / 4 + 0.5, 0, 1) * cell)
        return torch.stack(states[1:])

    forward, backward = lstm.input_gates(inputs).chunk(2, dim=1)
    return torch.cat([one_way(forward, lstm.recurrent[0]), one_way(backward.flip(0), lstm.recurrent[1]).flip(0)], dim=1)


def both(forms, gates, lengths):
    torch.manual_seed(0)
    # Inputs this large drive some gates to their bounds.
    lstm, table, ids = forms[gates](3, UNITS), 3 * torch.randn(7, 3), torch.randint(7, (max(lengths), len(lengths)))
    states = lstm(lstm.table(table), ids, torch.tensor(lengths))
    ours = [torch.cat([states[0, :size, at], states[1, :size, at].flip(0)], dim=1) for at, size in enumerate(lengths)]
    reference = {"smooth": smooth_reference, "hard": hard_reference}[gates]
    return lstm, torch.cat(ours), torch.cat([reference(lstm, table[ids[:size, at]]) for at, size in enumerate(lengths)])


@pytest.mark.parametrize("gates", LSTMS)
@pytest.mark.parametrize("forms", [LSTMS, TRAINABLE_LSTMS])
@torch.no_grad()
def test_states_do_not_depend_on_padding(forms, gates):
    _, ours, theirs = both(forms, gates, [6, 2, 1, 5])
    torch.testing.assert_close(ours, theirs)


@pytest.mark.parametrize("gates", LSTMS)
@pytest.mark.parametrize("lengths", [[6, 2, 1, 5], [1]])
def test_written_out_gradients(gates, lengths):
    lstm, ours, theirs = both(TRAINABLE_LSTMS, gates, lengths)
    direction, weights = torch.randn_like(ours), list(lstm.parameters())
    torch.testing.assert_close(
        torch.autograd.grad(ours, weights, direction), torch.autograd.grad(theirs, weights, direction)
    )
