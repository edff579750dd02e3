"""The LSTMs with their gradients written out: autograd would spend most of a step on recording their loops."""

from typing import Any

import torch
from torch import Tensor, nn

from bioner.model.lstm import BiLSTM, HardBiLSTM, hard_scan, smooth_scan


class _Trainable(BiLSTM):
    recurrent_dropout = 0.0

    def dropped_recurrent(self) -> Tensor:
        return nn.functional.dropout(self.recurrent, self.recurrent_dropout, self.training)


class _TrainableSmooth(_Trainable):
    def scan(self, table: Tensor, rows: Tensor) -> Tensor:
        return _SmoothScan.apply(table, self.dropped_recurrent(), rows)


class _TrainableHard(_Trainable, HardBiLSTM):
    def scan(self, table: Tensor, rows: Tensor) -> Tensor:
        return _HardScan.apply(table, self.dropped_recurrent() * self.slopes, rows, self.floors.to(table.dtype))


TRAINABLE_LSTMS: dict[str, type[BiLSTM]] = {"smooth": _TrainableSmooth, "hard": _TrainableHard}


class _SmoothScan(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, table: Tensor, recurrent: Tensor, rows: Tensor) -> Tensor:
        states, gates, cells, context.squashed = smooth_scan(table, rows, recurrent, keeps_steps=True)
        context.save_for_backward(table, recurrent, rows, gates, cells, states)
        return states

    @staticmethod
    def backward(context: Any, state_gradients: Tensor) -> tuple[Tensor | None, ...]:
        gates, squashed = context.saved_tensors[3], context.squashed
        slopes = torch.addcmul(gates, gates, gates, value=-1)
        state_to_cell = (squashed * squashed).mul_(-8).add_(2).mul_(gates.chunk(3, dim=3)[2])
        return *_through_time(context, state_gradients, slopes, 2 * squashed, state_to_cell), None


class _HardScan(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, table: Tensor, recurrent: Tensor, rows: Tensor, floors: Tensor) -> Tensor:
        states, gates, cells = hard_scan(table, rows, recurrent, floors, keeps_steps=True)
        context.save_for_backward(table, recurrent, rows, gates, cells, states)
        context.floors = floors
        return states

    @staticmethod
    def backward(context: Any, state_gradients: Tensor) -> tuple[Tensor | None, ...]:
        gates, cells = context.saved_tensors[3:5]
        slopes = (gates - context.floors).mul_(1 - gates).sign_()  # 0 at either bound, 1 between
        return *_through_time(context, state_gradients, slopes, cells[1:], gates.chunk(3, dim=3)[2]), None, None


def _through_time(
    context: Any, state_gradients: Tensor, slopes: Tensor, state_to_output_gate: Tensor, state_to_cell: Tensor
) -> tuple[Tensor, Tensor]:
    """The gradients of the table and the recurrent weights. The gates' `slopes` are overwritten with their own."""
    table, recurrent, rows, gates, cells, states = context.saved_tensors
    _, steps, batch, units = states.shape
    input_gates, candidates, _ = gates.chunk(3, dim=3)
    # All that does not depend on later steps is worked out for every step at once.
    to_input, to_candidate, to_output = slopes.chunk(3, dim=3)
    to_input *= candidates - cells[:-1]
    to_candidate *= input_gates
    to_output *= state_to_output_gate
    kept, each_to_cell = (1 - input_gates).unbind(), state_to_cell.unbind()
    each_gradient, each_output = slopes.unbind(), to_output.unbind()
    each_cell_gates = slopes.view(steps, 2, batch, 3, units)[:, :, :, :2].unbind()

    transposed = recurrent.transpose(1, 2).contiguous()
    cell = torch.zeros_like(cells[0])
    widened_cell = cell.unsqueeze(2)
    for step, state in reversed(list(enumerate(state_gradients.unbind(1)))):
        if step + 1 < steps:
            state = torch.baddbmm(state, each_gradient[step + 1], transposed)
            cell.mul_(kept[step + 1])
        cell.addcmul_(state, each_to_cell[step])
        each_cell_gates[step].mul_(widened_cell)
        each_output[step].mul_(state)

    later = slopes[1:].transpose(0, 1).flatten(1, 2)  # [direction, (time - 1) * batch, 3 * units]
    recurrent_gradient = states[:, :-1].flatten(1, 2).transpose(1, 2) @ later
    return torch.zeros_like(table).index_add_(0, rows.flatten(), slopes.flatten(0, 2)), recurrent_gradient
