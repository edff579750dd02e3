"""Linear-chain CRFs over IOBES tags, one per head, all run at once.

Scores are laid out [time, heads, tags, batch]: with the batch last, every step is a few wide vector operations.
A sentence is thought of as standing between two O tags, and its padding is more O tags. O to O scores zero, so
padding changes no result and no loop needs a mask.
"""

import torch
from torch import Tensor, nn

TAGS = "OBIES"


class CRF(nn.Module):
    penalties: Tensor

    def __init__(self, heads: int) -> None:
        super().__init__()
        self.outside, self.begin, self.inside, self.end, self.single = range(len(TAGS))
        self.transitions = nn.Parameter(torch.zeros(heads, len(TAGS), len(TAGS)))
        allowed = torch.tensor([[(last in "BI") == (tag in "IE") for tag in TAGS] for last in TAGS])
        self.register_buffer("penalties", torch.where(allowed, 0.0, -torch.inf), persistent=False)

    def forward(self, emissions: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """The best path's mentions [mentions, 4] as sentence, head, first and last token, and their probabilities."""
        # With O at zero, a sentence has a mention exactly if its best path scores above zero.
        emissions = self.padded(emissions - emissions[:, :, :1], lengths)
        best = self.best_scores(emissions)
        has_mention = best[-1, :, self.outside] > 0  # [heads, batch]
        # Most sentences have none of a given type. Each head goes on with those that do, and a few to fill up.
        kept = has_mention.int().argsort(dim=1, descending=True)[:, : max(int(has_mention.sum(dim=1).max()), 1)]
        places = kept.unsqueeze(1).expand(best.size(0), -1, best.size(2), -1)
        spans, chances = self.mentions(
            self.best_path(best.gather(3, places)), self.messages(emissions.gather(3, places))
        )
        spans[:, 0] = kept[spans[:, 1], spans[:, 0]]
        return spans, chances

    def transition_scores(self) -> Tensor:
        """[heads, from, to]"""
        return self.transitions - self.transitions[:, :1, :1] + self.penalties

    def padded(self, emissions: Tensor, lengths: Tensor) -> Tensor:
        """Allow only O past each sentence's end. The batch must have one step more than its longest sentence."""
        real = torch.arange(emissions.size(0), device=lengths.device).view(-1, 1, 1, 1) < lengths
        only_outside = torch.full([emissions.size(2), 1], float("-inf"), device=emissions.device)
        only_outside[self.outside].zero_()
        return torch.where(real, emissions, only_outside)

    def best_scores(self, emissions: Tensor) -> Tensor:
        """Viterbi's way forward: the best score of any path up to each step and tag."""
        entering = self.transition_scores().unsqueeze(3)  # [heads, from, to, 1]
        best = emissions.clone()
        best[0] += entering[:, self.outside]
        for step in range(1, best.size(0)):
            best[step].add_((best[step - 1].unsqueeze(2) + entering).amax(dim=1))
        return best

    def best_path(self, best: Tensor) -> Tensor:
        """Viterbi's way back: the tags [time, heads, batch]."""
        steps, heads, tags, batch = best.shape
        scores = self.transition_scores()
        # Finding each step's predecessor again is cheaper than keeping one for every tag.
        path = torch.full([steps, heads, 1, batch], self.outside, device=best.device)
        for step in range(steps - 2, -1, -1):
            into_next = scores.gather(2, path[step + 1].expand(heads, tags, batch))
            path[step] = into_next.add_(best[step]).max(dim=1, keepdim=True)[1]
        return path.squeeze(2)

    def messages(self, emissions: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Forward-backward, as probabilities rescaled at each step, in double precision so that none underflows.

        Returns the weight of each tag given all before it, given all after it (both [time, heads, tags, batch], and
        both with the step's own emission), and the log of the partition function [heads, batch].
        """
        steps, heads = emissions.size(0), emissions.size(1)
        peaks = emissions.amax(dim=2, keepdim=True)
        weights = (emissions - peaks).double().exp_()
        moves = self.transition_scores().double().exp()
        # The backward pass is the forward pass of the reversed sentence, so the two run as twice the heads.
        moves = torch.cat([moves.transpose(1, 2), moves])
        weights = torch.cat([weights, weights.flip(0)], dim=1)
        totals = weights.new_empty([steps, 2 * heads, 1, weights.size(3)])
        arriving = moves[:, :, self.outside].unsqueeze(2)
        for step in range(steps):
            current = weights[step].mul_(arriving)
            arriving = torch.bmm(moves, current.div_(torch.sum(current, [1], True, out=totals[step])))
        log_partition = (totals[:, :heads].log() + peaks).sum(dim=0).squeeze(1)
        return weights[:, :heads], weights[:, heads:].flip(0), log_partition

    def mentions(self, path: Tensor, messages: tuple[Tensor, Tensor, Tensor]) -> tuple[Tensor, Tensor]:
        """Each mention on the path, with the summed probability of all paths that hold exactly that span.

        That is the chance of its first tag, times that of each further tag given the one before.
        """
        forward, backward, _ = messages
        moves = self.transition_scores().double().exp()
        sentence, head, step = (path.permute(2, 1, 0) != self.outside).nonzero().unbind(1)  # [tagged tokens]
        tag = path[step, head, sentence]
        opens = (tag == self.begin) | (tag == self.single)
        closes = (tag == self.end) | (tag == self.single)

        # Step -1 is the last step, which is padding: certainly O, as is what stands before a sentence.
        known = nn.functional.one_hot(path[step - 1, head, sentence], moves.size(1)).double()
        before = torch.where(opens.unsqueeze(1), forward[step - 1, head, :, sentence], known)  # [tagged tokens, tags]
        odds = (before.unsqueeze(2) * moves[head]).sum(dim=1) * backward[step, head, :, sentence]
        chance = odds.gather(1, tag.unsqueeze(1)).squeeze(1) / odds.sum(dim=1)

        spans = torch.stack([sentence[opens], head[opens], step[opens], step[closes]], dim=1)
        log_probability = chance.new_zeros([spans.size(0)]).index_add_(0, opens.cumsum(0) - 1, chance.log())
        return spans, log_probability.exp().float()
