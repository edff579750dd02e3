"""Gradients of the LSTM and the CRF, written out: autograd would spend most of a step on recording their loops."""

from typing import Any

import torch
from torch import Tensor, nn

from bioner.model.crf import CRF
from bioner.model.lstm import BiLSTM


class TrainableBiLSTM(BiLSTM):
    recurrent_dropout = 0.0

    def scan(self, table: Tensor, rows: Tensor) -> Tensor:
        return _Scan.apply(table, nn.functional.dropout(self.recurrent, self.recurrent_dropout, self.training), rows)


class _Scan(torch.autograd.Function):
    """`BiLSTM.scan`, keeping each step's gates and cell for the way back."""

    @staticmethod
    def forward(context: Any, table: Tensor, recurrent: Tensor, rows: Tensor) -> Tensor:
        steps, batch, units = rows.size(0), rows.size(1) // 2, recurrent.size(1)
        gates = table.index_select(0, rows.flatten()).view(steps, 2, batch, 3 * units)
        cells = table.new_full((steps + 1, 2, batch, units), 0.5)
        squashed = table.new_empty((steps, 2, batch, units))
        states = table.new_empty((2, steps, batch, units))
        zero, half, minus_two = table.new_tensor([0.0, 0.5, -2.0])
        each_gates, each_cell, each_squashed, each_state = (
            gates.unbind(),
            cells.unbind(),
            squashed.unbind(),
            states.unbind(1),
        )
        input_gates, candidates, output_gates = (gate.unbind() for gate in gates.chunk(3, dim=3))
        for step in range(steps):
            if step:
                each_gates[step].baddbmm_(each_state[step - 1], recurrent)
            each_gates[step].sigmoid_()
            torch.lerp(each_cell[step], candidates[step], input_gates[step], out=each_cell[step + 1])
            torch.add(minus_two, each_cell[step + 1], alpha=4, out=each_squashed[step]).sigmoid_().sub_(half)
            torch.addcmul(zero, output_gates[step], each_squashed[step], value=2, out=each_state[step])
        context.save_for_backward(recurrent, rows, gates, cells, squashed, states)
        context.table_shape = table.shape
        return states

    @staticmethod
    def backward(context: Any, state_gradients: Tensor) -> tuple[Tensor, Tensor, None]:
        recurrent, rows, gates, cells, squashed, states = context.saved_tensors
        steps, _, batch, units = squashed.shape
        input_gates, candidates, output_gates = gates.chunk(3, dim=3)
        # All that does not depend on later steps is worked out for every step at once.
        gradients = torch.addcmul(gates, gates, gates, value=-1)  # the sigmoid's slope
        to_input, to_candidate, to_output = gradients.chunk(3, dim=3)
        to_input *= candidates - cells[:-1]
        to_candidate *= input_gates
        to_output.mul_(squashed).mul_(2)
        state_to_cell = (squashed * squashed).mul_(-8).add_(2).mul_(output_gates).unbind()
        kept = (1 - input_gates).unbind()
        each_gradient, each_output = gradients.unbind(), to_output.unbind()
        each_cell_gates = gradients.view(steps, 2, batch, 3, units)[:, :, :, :2].unbind()

        transposed = recurrent.transpose(1, 2).contiguous()
        cell = torch.zeros_like(cells[0])
        widened_cell = cell.unsqueeze(2)
        for step, state in reversed(list(enumerate(state_gradients.unbind(1)))):
            if step + 1 < steps:
                state = torch.baddbmm(state, each_gradient[step + 1], transposed)
                cell.mul_(kept[step + 1])
            cell.addcmul_(state, state_to_cell[step])
            each_cell_gates[step].mul_(widened_cell)
            each_output[step].mul_(state)

        later = gradients[1:].transpose(0, 1).flatten(1, 2)  # [direction, (time - 1) * batch, 3 * units]
        recurrent_gradient = states[:, :-1].flatten(1, 2).transpose(1, 2) @ later
        table_gradient = gradients.new_zeros(context.table_shape).index_add_(0, rows.flatten(), gradients.flatten(0, 2))
        return table_gradient, recurrent_gradient, None


def crf_loss(crf: CRF, emissions: Tensor, lengths: Tensor, tags: Tensor, teaches: Tensor) -> Tensor:
    """The negative log likelihood of `tags` [time, heads, batch], summed where `teaches` [heads, batch] is 1."""
    return _CRFLoss.apply(emissions, crf.transition_scores(), crf, lengths, tags, teaches)


class _CRFLoss(torch.autograd.Function):
    """The gradient is each tag's and each transition's expected count, less its count on the gold path."""

    @staticmethod
    def forward(
        context: Any, emissions: Tensor, scores: Tensor, crf: CRF, lengths: Tensor, tags: Tensor, teaches: Tensor
    ) -> Tensor:
        padded = crf.padded(emissions, lengths)
        forward, backward, log_partition = crf.messages(padded)
        moves = scores.double().exp()
        before = forward.roll(1, dims=0)  # the last step is certainly O, like what precedes the first
        joint = (moves.transpose(1, 2) @ before).mul_(backward)
        scale = teaches.unsqueeze(1) / joint.sum(dim=2, keepdim=True)
        gold = torch.zeros_like(emissions).scatter_(2, tags.unsqueeze(2), 1.0).mul_(teaches.unsqueeze(1))

        expected_moves = moves * (before @ (backward * scale).transpose(2, 3)).sum(dim=0)
        gold_moves = (gold.roll(1, dims=0) @ gold.transpose(2, 3)).sum(dim=0)
        real = torch.arange(len(emissions), device=lengths.device).view(-1, 1, 1, 1) < lengths
        context.save_for_backward((joint.mul_(scale).to(gold) - gold) * real, (expected_moves - gold_moves).to(scores))
        gold_score = (gold * real * emissions).sum() + (gold_moves * scores.nan_to_num(neginf=0.0)).sum()
        return ((log_partition * teaches).sum() - gold_score).to(emissions)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        emission_gradient, move_gradient = context.saved_tensors
        return gradient * emission_gradient, gradient * move_gradient, None, None, None, None
