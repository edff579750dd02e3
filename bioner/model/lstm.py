"""Bidirectional LSTMs whose input gates are looked up, not multiplied.

The cell is that of Habibi et al. 2017, where the forget gate is one minus the input gate, without the peepholes.
From the three sums x, y and z of a step:

    c = (1 - i) * c + i * g         i                       g                   o                       h
    smooth gates                    sigmoid(x)              tanh(y / 2)         sigmoid(z)              o * tanh(c)
    hard gates                      clamp(x / 4 + 1 / 2)    clamp(y / 2)        clamp(z / 4 + 1 / 2)    o * c

A hard gate is the smooth one's tangent at 0, cut off at the same bounds. It needs no exponential, and those cost a
CPU as much as half of the matrix products.
"""

import torch
from torch import Tensor, nn


class BiLSTM(nn.Module):
    def __init__(self, inputs: int, units: int) -> None:
        super().__init__()
        self.units = units
        self.input_gates = nn.Linear(inputs, 2 * 3 * units)
        self.recurrent = nn.Parameter(torch.randn(2, units, 3 * units) * units**-0.5)

    def forward(self, table: Tensor, ids: Tensor, lengths: Tensor) -> Tensor:
        """The states [direction, time, batch, units] for sequences `ids` [time, batch] of rows of `table`.

        The backward states come in their own order: see `mirrored`. So in both directions the padding comes last, and
        cannot reach a real state.
        """
        backward_ids = ids.gather(0, mirrored(lengths, ids.size(0)))
        rows = torch.stack([2 * ids, 2 * backward_ids + 1], dim=1).flatten(1)  # [time, direction * batch]
        return self.scan(table.view(-1, 3 * self.units), rows)

    def table(self, inputs: Tensor) -> Tensor:
        """[inputs, direction * 3 * units] each input's share of a step's sums."""
        return self.input_gates(inputs)

    def scan(self, table: Tensor, rows: Tensor) -> Tensor:
        raise NotImplementedError

    def workspace(self, table: Tensor, rows: Tensor) -> tuple[Tensor, Tensor]:
        """Room for all states, and for one step's gates, which are written in place so that they stay in the cache."""
        steps, batch = rows.size(0), rows.size(1) // 2
        return table.new_empty([2, steps, batch, self.units]), table.new_empty([2, batch, 3 * self.units])


class SmoothBiLSTM(BiLSTM):
    """PyTorch's tanh costs three times its sigmoid on a CPU. As tanh(x) = 2 * sigmoid(2x) - 1, one sigmoid serves all
    three gates if the cell is kept as (c + 1) / 2."""

    def scan(self, table: Tensor, rows: Tensor) -> Tensor:
        states, gates = self.workspace(table, rows)
        flat_gates = gates.flatten(0, 1)
        input_gate, candidate, output_gate = gates.chunk(3, dim=2)
        cell = table.new_full(input_gate.shape, 0.5)
        squashed = torch.empty_like(cell)
        zero, half, minus_two = table.new_full([], 0.0), table.new_full([], 0.5), table.new_full([], -2.0)
        for step in range(rows.size(0)):
            torch.index_select(table, 0, rows[step], out=flat_gates)
            if step > 0:
                gates.baddbmm_(states[:, step - 1], self.recurrent)
            gates.sigmoid_()
            cell.lerp_(candidate, input_gate)
            torch.add(minus_two, cell, alpha=4, out=squashed).sigmoid_().sub_(half)  # tanh(c) / 2
            torch.addcmul(zero, output_gate, squashed, value=2, out=states[:, step])
        return states


class HardBiLSTM(BiLSTM):
    """The gates' slopes and midpoints are folded into the table and the weights, so a step only clamps."""

    slopes: Tensor
    midpoints: Tensor

    def __init__(self, inputs: int, units: int) -> None:
        super().__init__(inputs, units)
        for name, values in (("slopes", [0.25, 0.5, 0.25]), ("midpoints", [0.5, 0, 0.5])):
            self.register_buffer(name, torch.tensor(values).repeat_interleave(units), persistent=False)

    def table(self, inputs: Tensor) -> Tensor:
        return torch.addcmul(self.midpoints.repeat(2), self.input_gates(inputs), self.slopes.repeat(2))

    def scan(self, table: Tensor, rows: Tensor) -> Tensor:
        states, gates = self.workspace(table, rows)
        flat_gates = gates.flatten(0, 1)
        input_gate, candidate, output_gate = gates.chunk(3, dim=2)
        cell = table.new_zeros(input_gate.shape)
        recurrent = self.recurrent * self.slopes
        shares = gates.unflatten(2, [3, self.units])[:, :, ::2]  # the input and output gates
        for step in range(rows.size(0)):
            torch.index_select(table, 0, rows[step], out=flat_gates)
            if step > 0:
                gates.baddbmm_(states[:, step - 1], recurrent)
            # In bf16, one clamp with a bound for each column takes twice as long as these two.
            shares.clamp_(0, 1)
            candidate.clamp_(-1, 1)
            torch.mul(output_gate, cell.lerp_(candidate, input_gate), out=states[:, step])
        return states


LSTMS: dict[str, type[BiLSTM]] = {"smooth": SmoothBiLSTM, "hard": HardBiLSTM}


def mirrored(lengths: Tensor, steps: int) -> Tensor:
    """[time, batch] the step at which the backward direction reads each position. Padding stays where it is."""
    time = torch.arange(steps, device=lengths.device).unsqueeze(1)
    return torch.where(time < lengths, lengths - 1 - time, time)
