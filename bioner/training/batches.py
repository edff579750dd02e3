"""Draw an epoch's batches."""

from collections.abc import Sequence

import numpy as np

from bioner.model.token_types import TypeFeatures, type_features
from bioner.model.vocabulary import Vocabulary
from bioner.model.windows import batches_by_length
from bioner.training.examples import Examples
from bioner.training.learner import Batch
from bioner.training.lexicon_task import LexiconTask

# One side-task word for so many tokens.
_TOKENS_PER_SIDE_WORD = 12


class Batches:
    def __init__(self, examples: Examples, vocabulary: Vocabulary, task: LexiconTask | None, batch_tokens: int) -> None:
        self._examples, self._task, self._batch_tokens = examples, task, batch_tokens
        self._features = type_features(examples.types, vocabulary)

    def epoch(self, random: np.random.Generator) -> list[np.ndarray]:
        """The sentences of each batch. Those of one batch have about the same length."""
        weights, lengths = self._examples.weights, self._examples.lengths
        draws = np.floor(weights + random.random(len(weights))).astype(np.int64)
        drawn = random.permutation(np.repeat(np.arange(len(weights)), draws))
        batches = [
            drawn[batch] for batch in batches_by_length(lengths[drawn], self._batch_tokens, self._batch_tokens // 8 + 1)
        ]
        return [batches[index] for index in random.permutation(len(batches))]

    def assemble(self, sentences: np.ndarray, random: np.random.Generator) -> Batch:
        examples = self._examples
        lengths = examples.lengths[sentences]
        time = np.arange(lengths.max())[:, None]
        grid = examples.starts[sentences] + np.minimum(time, lengths - 1)  # [time, sentences]
        types, ids = np.unique(examples.type_ids[grid], return_inverse=True)
        tags = examples.tags[grid][:, :, examples.type_of_head].transpose(0, 2, 1)
        features, answers = self._features.select(types), np.zeros((0, 0), np.float32)
        if self._task:
            side_features, answers = self._task.draw(self._batch_tokens // _TOKENS_PER_SIDE_WORD + 1, random)
            features = _joined([features, side_features])
        teaches = examples.teaches[sentences].T.astype(np.float32)
        return Batch(features, ids.reshape(grid.shape), lengths, tags, teaches, answers)


def _joined(parts: Sequence[TypeFeatures]) -> TypeFeatures:
    return TypeFeatures(*map(np.concatenate, zip(*parts, strict=True)))
