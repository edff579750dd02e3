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


class SmoothBiLSTM(BiLSTM):
    def scan(self, table: Tensor, rows: Tensor) -> Tensor:
        return smooth_scan(table, rows, self.recurrent, keeps_steps=False)[0]


class HardBiLSTM(BiLSTM):
    """The gates' slopes and midpoints are folded into the table and the weights, so a step only clamps."""

    slopes: Tensor
    midpoints: Tensor
    floors: Tensor

    def __init__(self, inputs: int, units: int) -> None:
        super().__init__(inputs, units)
        for name, values in (("slopes", [0.25, 0.5, 0.25]), ("midpoints", [0.5, 0, 0.5]), ("floors", [0.0, -1, 0])):
            self.register_buffer(name, torch.tensor(values).repeat_interleave(units), persistent=False)

    def table(self, inputs: Tensor) -> Tensor:
        return torch.addcmul(self.midpoints.repeat(2), self.input_gates(inputs), self.slopes.repeat(2))

    def scan(self, table: Tensor, rows: Tensor) -> Tensor:
        return hard_scan(table, rows, self.recurrent * self.slopes, self.floors, keeps_steps=False)[0]


LSTMS: dict[str, type[BiLSTM]] = {"smooth": SmoothBiLSTM, "hard": HardBiLSTM}


def smooth_scan(
    table: Tensor, rows: Tensor, recurrent: Tensor, keeps_steps: bool
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """The states, gates and cells as `_workspace` lays them out, and half of each cell's tanh.

    PyTorch's tanh costs three times its sigmoid on a CPU. As tanh(x) = 2 * sigmoid(2x) - 1, one sigmoid serves all
    three gates if the cell is kept as (c + 1) / 2.
    """
    states, gates, cells = _workspace(table, rows, 0.5, keeps_steps)
    squashed = torch.empty_like(cells[: gates.size(0)])
    each_state, each_cell, each_squashed = list(states.unbind(1)), cells.unbind(), squashed.unbind()
    sums, input_gates, candidates, output_gates = _each_gate(gates)
    zero, half, minus_two = table.new_full([], 0.0), table.new_full([], 0.5), table.new_full([], -2.0)
    for step in range(rows.size(0)):
        at, after = _sum_gates(step, table, rows, recurrent, each_state, gates, sums, keeps_steps)
        sums[at].sigmoid_()
        torch.lerp(each_cell[at], candidates[at], input_gates[at], out=each_cell[after])
        torch.add(minus_two, each_cell[after], alpha=4, out=each_squashed[at]).sigmoid_().sub_(half)
        torch.addcmul(zero, output_gates[at], each_squashed[at], value=2, out=each_state[step])
    return states, gates, cells, squashed


def hard_scan(
    table: Tensor, rows: Tensor, recurrent: Tensor, floors: Tensor, keeps_steps: bool
) -> tuple[Tensor, Tensor, Tensor]:
    """The states, gates and cells as `_workspace` lays them out."""
    states, gates, cells = _workspace(table, rows, 0.0, keeps_steps)
    each_state, each_cell, ceilings = list(states.unbind(1)), cells.unbind(), torch.ones_like(floors)
    sums, input_gates, candidates, output_gates = _each_gate(gates)
    for step in range(rows.size(0)):
        at, after = _sum_gates(step, table, rows, recurrent, each_state, gates, sums, keeps_steps)
        sums[at].clamp_(floors, ceilings)
        torch.lerp(each_cell[at], candidates[at], input_gates[at], out=each_cell[after])
        torch.mul(output_gates[at], each_cell[after], out=each_state[step])
    return states, gates, cells


def _sum_gates(
    step: int,
    table: Tensor,
    rows: Tensor,
    recurrent: Tensor,
    each_state: list[Tensor],
    gates: Tensor,
    sums: list[Tensor],
    keeps_steps: bool,
) -> tuple[int, int]:
    """Fill in this step's x, y and z. Returns the workspace's place for the step, and that for its new cell."""
    at = step if keeps_steps else 0
    if at == 0:  # the inputs' share, for as many steps as the workspace holds
        torch.index_select(table, 0, rows[step : step + len(sums)].flatten(), out=gates.flatten(0, 2))
    if step > 0:
        sums[at].baddbmm_(each_state[step - 1], recurrent)
    return at, at + 1 if keeps_steps else 0


def _workspace(table: Tensor, rows: Tensor, first_cell: float, keeps_steps: bool) -> tuple[Tensor, Tensor, Tensor]:
    """States [direction, time, batch, units], gates [time, direction, batch, 3 * units] and cells [1 + time, ...].

    Training keeps each step's gates and cells for the way back. Tagging reuses one, which stays in the cache.
    """
    steps, batch, units = rows.size(0), rows.size(1) // 2, table.size(1) // 3
    gates = table.new_empty([steps if keeps_steps else 1, 2, batch, 3 * units])
    cells = table.new_full([steps + 1 if keeps_steps else 1, 2, batch, units], first_cell)
    return table.new_empty([2, steps, batch, units]), gates, cells


def _each_gate(gates: Tensor) -> tuple[list[Tensor], list[Tensor], list[Tensor], list[Tensor]]:
    """For each step, all gates and then each of the three. Making these views at once is faster than in the loop."""
    input_gates, candidates, output_gates = gates.chunk(3, dim=3)
    return list(gates.unbind()), list(input_gates.unbind()), list(candidates.unbind()), list(output_gates.unbind())


def mirrored(lengths: Tensor, steps: int) -> Tensor:
    """[time, batch] the step at which the backward direction reads each position. Padding stays where it is."""
    time = torch.arange(steps, device=lengths.device).unsqueeze(1)
    return torch.where(time < lengths, lengths - 1 - time, time)
