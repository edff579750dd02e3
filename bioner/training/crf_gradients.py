"""The CRF's loss and its gradient, for tags that may be known only in part.

The loss is the log of the weight of all paths, less that of the paths that agree with the known tags. Its gradient is
the difference between the two sets' expected counts of each tag and transition. Most heads learn nothing from a given
sentence, so a compiled loop that skips them is many times faster than tensor operations over all heads.
"""

from typing import Any

import numba
import numpy as np
import torch
from torch import Tensor

from bioner.model.crf import CRF, TAGS

# In place of a tag: any tag is right here.
UNKNOWN_TAG = -1
_TAGS = len(TAGS)
_OUTSIDE = TAGS.index("O")


def crf_loss(crf: CRF, emissions: Tensor, lengths: Tensor, tags: Tensor, teaches: Tensor) -> Tensor:
    """The negative log likelihood of `tags` [time, heads, batch], summed where `teaches` [heads, batch] is 1."""
    return _CRFLoss.apply(emissions, crf.transition_scores(), lengths, tags, teaches)


class _CRFLoss(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, emissions: Tensor, transitions: Tensor, *given: Tensor) -> Tensor:
        scores, moves = emissions.detach().cpu().numpy(), transitions.detach().double().exp().cpu().numpy()
        gradients = np.zeros_like(scores), np.zeros_like(moves)
        lengths, tags, teaches = (tensor.cpu().numpy() for tensor in given)
        loss = _loss_and_gradients(scores, moves, lengths, tags, teaches, *gradients)
        context.save_for_backward(*(torch.from_numpy(gradient).to(emissions) for gradient in gradients))
        return emissions.new_tensor(loss)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        emission_gradient, transition_gradient = context.saved_tensors
        return gradient * emission_gradient, gradient * transition_gradient, None, None, None


@numba.njit(error_model="numpy")
def _loss_and_gradients(
    emissions: np.ndarray,  # [time, heads, tags, batch]
    moves: np.ndarray,  # [heads, from, to] the exponentials of the transition scores
    lengths: np.ndarray,
    tags: np.ndarray,
    teaches: np.ndarray,
    emission_gradient: np.ndarray,
    transition_gradient: np.ndarray,
) -> float:
    loss = 0.0
    weights, forward = np.empty((len(emissions), _TAGS)), np.empty((len(emissions) + 1, _TAGS))
    for sentence, length in enumerate(lengths):
        for head in range(len(moves)):
            if not teaches[head, sentence]:
                continue
            for step in range(length):
                peak = emissions[step, head, 0, sentence]
                for tag in range(1, _TAGS):
                    peak = max(peak, emissions[step, head, tag, sentence])
                for tag in range(_TAGS):
                    weights[step, tag] = np.exp(np.float64(emissions[step, head, tag, sentence] - peak))
            counts = emission_gradient[:, head, :, sentence], transition_gradient[head]
            loss += _count_paths(weights[:length], moves[head], forward, counts, 1.0)
            for step in range(length):
                for tag in range(_TAGS):
                    if tags[step, head, sentence] != tag and tags[step, head, sentence] != UNKNOWN_TAG:
                        weights[step, tag] = 0.0
            loss -= _count_paths(weights[:length], moves[head], forward, counts, -1.0)
    return loss


@numba.njit(error_model="numpy")
def _count_paths(
    weights: np.ndarray, moves: np.ndarray, forward: np.ndarray, counts: tuple[np.ndarray, np.ndarray], sign: float
) -> float:
    """Forward-backward over `weights` [time, tags], for a sentence that stands between two O tags.

    Adds `sign` times the expected counts of tags and transitions to `counts`. Returns the log of all paths' weight.
    """
    tag_counts, move_counts = counts
    steps, log_total = len(weights), 0.0
    # Row t is the chance of each tag before step t, given the steps so far.
    forward[0] = 0.0
    forward[0, _OUTSIDE] = 1.0
    totals = np.empty(steps)
    for step in range(steps):
        total = 0.0
        for tag in range(_TAGS):
            arriving = 0.0
            for last in range(_TAGS):
                arriving += forward[step, last] * moves[last, tag]
            forward[step + 1, tag] = arriving * weights[step, tag]
            total += forward[step + 1, tag]
        for tag in range(_TAGS):
            forward[step + 1, tag] /= total
        totals[step] = total
        log_total += np.log(total)

    closing = (forward[steps] * moves[:, _OUTSIDE]).sum()
    backward, onward = moves[:, _OUTSIDE] / closing, np.empty(_TAGS)
    for last in range(_TAGS):
        move_counts[last, _OUTSIDE] += sign * forward[steps, last] * backward[last]
    for step in range(steps - 1, -1, -1):
        for tag in range(_TAGS):
            tag_counts[step, tag] += sign * forward[step + 1, tag] * backward[tag]
            onward[tag] = weights[step, tag] * backward[tag] / totals[step]
        for last in range(_TAGS):
            backward[last] = 0.0
            for tag in range(_TAGS):
                backward[last] += moves[last, tag] * onward[tag]
                move_counts[last, tag] += sign * forward[step, last] * moves[last, tag] * onward[tag]
    return log_total + np.log(closing)
