"""The CRF's loss with its gradient written out: autograd would spend most of a step on recording its loop."""

from typing import Any

import torch
from torch import Tensor

from bioner.model.crf import CRF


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
