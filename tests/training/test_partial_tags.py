"""Learning from tags that are known only in part, and from two layers of mentions."""

import itertools

import pytest
import torch

from bioner.model.crf import CRF, TAGS
from bioner.model.settings import inner_type
from bioner.schema import AnnotatedDocument, Document, Mention
from bioner.training.crf_gradients import UNKNOWN_TAG, crf_loss
from bioner.training.examples import tag_tokens


@pytest.mark.parametrize("known", ["O??O", "????", "?E?S", "BIEO"])
def test_the_loss_sums_over_every_path_that_agrees(known):
    torch.manual_seed(0)
    crf, emissions = CRF(1), torch.randn(len(known), 1, len(TAGS), 1, requires_grad=True)
    torch.nn.init.normal_(crf.transitions)
    moves, scores = crf.transition_scores()[0], {}
    for path in itertools.product(range(len(TAGS)), repeat=len(known)):
        score = moves[(0, *path), (*path, 0)].sum() + emissions[range(len(path)), 0, path, 0].sum()
        if score.isfinite():
            scores["".join(TAGS[tag] for tag in path)] = score
    agreeing = [
        score for path, score in scores.items() if all(own in (tag, "?") for own, tag in zip(known, path, strict=True))
    ]
    expected = torch.stack(list(scores.values())).logsumexp(0) - torch.stack(agreeing).logsumexp(0)

    tags = torch.tensor([UNKNOWN_TAG if tag == "?" else TAGS.index(tag) for tag in known]).view(-1, 1, 1)
    loss = crf_loss(crf, emissions, torch.tensor([len(known)]), tags, torch.ones(1, 1))
    assert loss.item() == pytest.approx(expected.item(), abs=1e-4)
    weights = (emissions, crf.transitions)
    torch.testing.assert_close(*(torch.autograd.grad(value, weights) for value in (loss, expected)), atol=1e-4, rtol=0)


def tags_of(text, mentions, entity_types):
    placed = [Mention(text.index(name), text.index(name) + len(name), name, *rest) for name, *rest in mentions]
    tags = tag_tokens([AnnotatedDocument(Document("1", text), placed)], entity_types, min_confidence=0.5).tags
    return ["".join("?" if tag == UNKNOWN_TAG else TAGS[tag] for tag in column) for column in tags.T]


def test_a_doubtful_mention_hides_only_its_own_tokens_and_type():
    mentions = [("zorp kinase", "gene", 0.2), ("kinase", "gene", 0.9), ("ague", "disease", 0.1), ("quax", "gene")]
    assert tags_of("The zorp kinase and quax in ague", mentions, ["gene", "disease"]) == ["O?SOSOO", "OOOOOO?"]


def test_inner_mentions_have_a_layer_of_their_own():
    mentions = [("zorp quax receptor", "gene"), ("zorp quax", "gene"), ("zorp", "gene"), ("blen", "gene")]
    assert tags_of("A zorp quax receptor binds blen", mentions, ["gene", inner_type("gene")]) == ["OBIEOS", "OBEOOO"]
