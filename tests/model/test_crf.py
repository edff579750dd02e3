"""The CRF against enumeration of every tag sequence."""

import itertools
import re

import pytest
import torch

from bioner.model.crf import CRF, TAGS
from bioner.model.int8_operators import FINE_STEPS
from bioner.training.crf_gradients import crf_loss

HEADS = 2
LENGTHS = torch.tensor([5, 1, 3, 4])


@pytest.fixture(params=[(0, 1.0), (1, 3.0), (2, 3.0), (3, 40.0)])
def problem(request):
    seed, spread = request.param
    torch.manual_seed(seed)
    crf = CRF(HEADS)
    torch.nn.init.normal_(crf.transitions)
    return crf, (spread * torch.randn(6, HEADS, len(TAGS), len(LENGTHS))).requires_grad_()


def path_scores(crf, emissions, head, sentence):
    moves = (crf.transitions[head] - crf.transitions[head, 0, 0]).double()
    scores = {}
    for path in itertools.product(range(len(TAGS)), repeat=LENGTHS[sentence]):
        if re.fullmatch("(O|S|BI*E)*", tags := "".join(TAGS[tag] for tag in path)):
            emitted = sum(emissions[step, head, tag, sentence].double() for step, tag in enumerate(path))
            scores[tags] = emitted + sum(moves[pair] for pair in itertools.pairwise([0, *path, 0]))
    return scores


def spans_of(tags):
    return [(match.start(), match.end() - 1) for match in re.finditer("S|BI*E", tags)]


def every_case():
    return itertools.product(range(len(LENGTHS)), range(HEADS))


@torch.no_grad()
def test_partition_function(problem):
    crf, emissions = problem
    log_partition = crf.messages(crf.padded(emissions, LENGTHS))[2]
    for sentence, head in every_case():
        scores = torch.stack(list(path_scores(crf, emissions, head, sentence).values()))
        assert log_partition[head, sentence].item() == pytest.approx(scores.logsumexp(0).item(), abs=1e-4)


def compiled_crf(crf, emissions):
    """The operator's result, and the emissions that it really saw. Each hidden unit is one tag's score."""
    above_outside = (emissions - emissions[:, :, :1])[:-1, :, 1:].permute(0, 3, 1, 2).flatten(2)
    steps = above_outside.abs().amax(dim=2) / 127
    inputs = (above_outside / steps.unsqueeze(2)).round().to(torch.int8).contiguous()
    weights = torch.eye(4 * HEADS, dtype=torch.int8).repeat(2, 1)
    tag_steps, biases = torch.full([HEADS, 4], 1 / (FINE_STEPS + 1)), torch.randn(HEADS, 4)
    found = torch.ops.bioner.crf(
        inputs, steps.contiguous(), weights, tag_steps, biases, crf.transition_scores(), LENGTHS
    )
    seen = (inputs * steps.unsqueeze(2)).unflatten(2, [HEADS, 4]) + biases
    return found, torch.nn.functional.pad(seen, [1, 0]).permute(0, 2, 3, 1)


@pytest.mark.parametrize("is_compiled", [False, True])
@torch.no_grad()
def test_best_path_and_span_probabilities(problem, is_compiled):
    crf, emissions = problem
    (spans, confidences), emissions = (
        compiled_crf(crf, emissions) if is_compiled else (crf(emissions, LENGTHS), emissions)
    )
    expected = {}
    for sentence, head in every_case():
        scores = path_scores(crf, emissions, head, sentence)
        chances = dict(zip(scores, torch.stack(list(scores.values())).softmax(0).tolist(), strict=True))
        for span in spans_of(max(scores, key=scores.get)):
            expected[sentence, head, *span] = sum(chance for tags, chance in chances.items() if span in spans_of(tags))
    assert expected
    assert dict(zip(map(tuple, spans.tolist()), confidences.tolist(), strict=True)) == pytest.approx(expected, abs=1e-5)


def test_loss_and_its_gradients(problem):
    crf, emissions = problem
    gold = ["BIEOS", "S", "OBE", "SSOO"]
    tags = (
        torch.tensor([[TAGS.index(tag) for tag in own.ljust(6, "O")] for own in gold])
        .t()
        .unsqueeze(1)
        .repeat(1, HEADS, 1)
    )
    teaches = torch.tensor([[1.0, 1, 0, 1], [0, 1, 1, 1]])
    expected = 0
    for sentence, head in every_case():
        scores = path_scores(crf, emissions, head, sentence)
        expected += teaches[head, sentence] * (torch.stack(list(scores.values())).logsumexp(0) - scores[gold[sentence]])
    loss = crf_loss(crf, emissions, LENGTHS, tags, teaches)
    assert loss.item() == pytest.approx(expected.item(), rel=1e-5)
    weights = (emissions, crf.transitions)
    torch.testing.assert_close(
        torch.autograd.grad(loss, weights), torch.autograd.grad(expected, weights), atol=1e-4, rtol=0
    )


@torch.no_grad()
def test_sentences_without_mentions_leave_the_others_in_their_places():
    emissions = torch.zeros(6, HEADS, len(TAGS), len(LENGTHS))
    emissions[:, :, TAGS.index("O")] = 5
    assert CRF(HEADS)(emissions, LENGTHS)[0].tolist() == []
    for step, head, sentence in [(2, 0, 3), (0, 1, 1), (1, 1, 2)]:
        emissions[step, head, TAGS.index("S"), sentence] = 9
    assert sorted(CRF(HEADS)(emissions, LENGTHS)[0].tolist()) == [[1, 1, 0, 0], [2, 1, 1, 1], [3, 0, 2, 2]]
