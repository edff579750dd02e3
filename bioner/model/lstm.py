"""A bidirectional LSTM whose input gates are looked up, not multiplied.

The cell is that of Habibi et al. 2017, where the forget gate is one minus the input gate, without the peepholes:

    c = (1 - i) * c + i * g        h = o * tanh(c)        i, o = sigmoid(...)        g = tanh(... / 2)

PyTorch's tanh costs three times its sigmoid on a CPU. As tanh(x) = 2 * sigmoid(2x) - 1, one sigmoid serves all three
gates if the cell is kept as (c + 1) / 2.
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

        `table` is `input_gates` applied to each distinct input. The backward states come in their own order: see
        `mirrored`. So in both directions the padding comes last, and cannot reach a real state.
        """
        backward_ids = ids.gather(0, mirrored(lengths, ids.size(0)))
        rows = torch.stack([2 * ids, 2 * backward_ids + 1], dim=1).flatten(1)  # [time, direction * batch]
        return self.scan(table.view(-1, 3 * self.units), rows)

    def scan(self, table: Tensor, rows: Tensor) -> Tensor:
        # Every buffer is made once and written in place, so that a step stays in the processor's cache.
        steps, batch, units = rows.size(0), rows.size(1) // 2, self.units
        states = table.new_empty([2, steps, batch, units])
        gates = table.new_empty([2, batch, 3 * units])
        flat_gates = gates.view(2 * batch, 3 * units)
        input_gate, candidate, output_gate = gates.chunk(3, dim=2)
        cell = table.new_full([2, batch, units], 0.5)
        squashed = torch.empty_like(cell)
        zero, half, minus_two = table.new_full([], 0.0), table.new_full([], 0.5), table.new_full([], -2.0)
        for step in range(steps):
            torch.index_select(table, 0, rows[step], out=flat_gates)
            if step > 0:
                gates.baddbmm_(states[:, step - 1], self.recurrent)
            gates.sigmoid_()
            cell.lerp_(candidate, input_gate)
            torch.add(minus_two, cell, alpha=4, out=squashed).sigmoid_().sub_(half)  # tanh(c) / 2
            torch.addcmul(zero, output_gate, squashed, value=2, out=states[:, step])
        return states


def mirrored(lengths: Tensor, steps: int) -> Tensor:
    """[time, batch] the step at which the backward direction reads each position. Padding stays where it is."""
    time = torch.arange(steps, device=lengths.device).unsqueeze(1)
    return torch.where(time < lengths, lengths - 1 - time, time)
