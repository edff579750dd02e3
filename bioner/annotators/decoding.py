"""From each token's scores for the IOBES tags to mentions with their probabilities, for taggers without a network."""

import numpy as np
import torch

from bioner.annotators.spans import Spans
from bioner.model.crf import CRF
from bioner.model.windows import batches_by_length, windows_of


class TagDecoder:
    def __init__(self, transitions: np.ndarray) -> None:
        """`transitions` is [heads, from, to]. Whatever it holds, only well-formed sequences of tags are considered."""
        self._crf = CRF(len(transitions)).requires_grad_(False)
        self._crf.transitions.copy_(torch.from_numpy(transitions))

    def spans(self, scores: np.ndarray, sentence_bounds: np.ndarray) -> Spans:
        """`scores` is [tokens, heads, tags]."""
        windows, tokens, found = windows_of(sentence_bounds), np.arange(len(scores)), []
        for batch in map(windows.select, batches_by_length(windows.lengths, most_tokens=16_384, most_windows=1024)):
            emissions = np.pad(scores[batch.grid(tokens)], [(0, 1), (0, 0), (0, 0), (0, 0)]).transpose(0, 2, 3, 1)
            places, confidence = self._crf(torch.from_numpy(emissions.copy()), torch.from_numpy(batch.lengths))
            found.append(Spans.in_cores(batch, places.numpy(), confidence.numpy()))
        return Spans.joined(found).without_overlaps()
