"""The network as it is trained: with dropout, heads that share weights, and the side task."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils import parametrize

from bioner.model.crf import TAGS
from bioner.model.network import Network
from bioner.model.neural_model import HEAD_WEIGHTS, VECTORS, NeuralModel
from bioner.model.settings import Head
from bioner.model.token_types import TypeFeatures
from bioner.model.type_loops import IS_UNKNOWN
from bioner.model.vocabulary import UNKNOWN
from bioner.training.crf_gradients import crf_loss
from bioner.training.lstm_gradients import TRAINABLE_LSTMS
from bioner.training.recipe import TrainingSettings


class Batch(NamedTuple):
    features: TypeFeatures  # of the batch's own types, then of the side task's
    ids: np.ndarray  # [time, sentences] rows of `features`
    lengths: np.ndarray  # [sentences]
    tags: np.ndarray  # [time, heads, sentences]
    teaches: np.ndarray  # [heads, sentences]
    answers: np.ndarray  # [side task's types, questions]


class _AddDefaultHead(nn.Module):
    """A corpus's own head is its type's default head plus a difference, so that it also trains the default one."""

    mixing: Tensor

    def __init__(self, heads: Sequence[Head]) -> None:
        super().__init__()
        mixing = [[other in (head, Head(head.entity_type)) for other in heads] for head in heads]
        self.register_buffer("mixing", torch.tensor(mixing).float())

    def forward(self, own: Tensor) -> Tensor:
        return torch.tensordot(self.mixing, own, dims=1)

    def right_inverse(self, total: Tensor) -> Tensor:
        return torch.tensordot(self.mixing.inverse(), total, dims=1)


class _PartlyFrozen(nn.Module):
    """Outside the mask `free`, a weight keeps its first value, whatever gradients and weight decay do."""

    free: Tensor
    first: Tensor

    def __init__(self, free: Tensor, first: Tensor) -> None:
        super().__init__()
        self.register_buffer("free", free, persistent=False)
        self.register_buffer("first", first.float(), persistent=False)

    def forward(self, weight: Tensor) -> Tensor:
        return torch.where(self.free, weight, self.first)


class Learner(nn.Module):
    def __init__(
        self, model: NeuralModel, settings: TrainingSettings, questions: int, free: dict[str, Tensor] | None = None
    ) -> None:
        """`questions` counts the side task's. With `free`, only those weights learn, and only inside their masks."""
        super().__init__()
        self.settings, self._names = settings, list(model.weights)
        self.network = Network(model.settings, model.weights[VECTORS], len(model.heads), TRAINABLE_LSTMS)
        self.network.load_state_dict(model.weights)
        self.network.sentences.lstm.recurrent_dropout = settings.recurrent_dropout  # type: ignore[assignment]
        for name, weight in self.network.named_parameters():
            weight.requires_grad_(free is None or name in free)
        for name in HEAD_WEIGHTS:
            parametrize.register_parametrization(*self._place_of(name), _AddDefaultHead(model.heads))
        for name, mask in (free or {}).items():
            parametrize.register_parametrization(*self._place_of(name), _PartlyFrozen(mask, model.weights[name]))
        self.any_word = nn.Parameter(torch.zeros(model.settings.type_dimensions))
        self.side_task = nn.Parameter(torch.zeros(model.settings.type_dimensions + 1, questions))

    def weights(self) -> dict[str, Tensor]:
        """As a model folder holds them."""
        found = {}
        for name in self._names:
            value = getattr(*self._place_of(name)).detach().cpu()
            found[name] = value.half() if value.is_floating_point() else value
        return found

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The CRFs' loss and the side task's, each summed."""
        settings, sentences = self.settings, self.network.sentences
        arrays = batch.ids, batch.lengths, batch.tags, batch.teaches, batch.answers
        ids, lengths, tags, teaches, answers = map(self._tensor, arrays)
        types = self._encode(batch.features)
        types, side_types = types.split([len(types) - len(answers), len(answers)])
        guesses = torch.addmm(self.side_task[-1], side_types, self.side_task[:-1])
        side_loss = nn.functional.binary_cross_entropy_with_logits(guesses, answers, reduction="sum")

        # A token that is swapped for `any_word` must be tagged from its context alone.
        ids = ids.masked_fill(torch.rand(ids.shape, device=ids.device) < settings.word_dropout, len(types))
        types = torch.cat([self._dropped(types, settings.type_dropout), self.any_word.unsqueeze(0)])
        gates, shortcuts = (self._per_type(layer, types) for layer in (sentences.lstm.table, sentences.shortcut))
        states = sentences.lstm(gates, ids, lengths)
        states = states * self._dropped(torch.ones_like(states[:, :1]), settings.output_dropout)
        hidden = sentences.hidden(states, shortcuts, ids, lengths)
        biases = sentences.emission_biases.flatten()
        emissions = nn.functional.linear(hidden, sentences.emission_weights.flatten(0, 1), biases).float()
        emissions = emissions.unflatten(2, (-1, len(TAGS))).permute(0, 2, 3, 1)  # [time, heads, tags, sentences]
        return crf_loss(sentences.crf, emissions, lengths, tags, teaches), side_loss

    def _place_of(self, name: str) -> tuple[nn.Module, str]:
        owner, _, weight = name.rpartition(".")
        return self.network.get_submodule(owner), weight

    def _encode(self, features: TypeFeatures) -> Tensor:
        inputs = self.network.inputs
        characters, extents, vector_rows, flags = map(self._tensor, features)
        character_gates = inputs.lstm.table(inputs.characters)
        groups = [(width, self._tensor(members)) for width, members in features.by_width()]
        spelling = torch.cat(
            [inputs.spelling(character_gates, characters[at, :width], extents[at]) for width, at in groups]
        )
        spelling = spelling.index_select(0, torch.cat([members for _, members in groups]).argsort())
        forgotten = torch.rand(len(flags), device=flags.device) < self.settings.vector_dropout
        flags = flags.clone()
        flags[:, IS_UNKNOWN].masked_fill_(forgotten, 1.0)
        joined = inputs.joined(spelling, characters, vector_rows.masked_fill(forgotten, UNKNOWN), flags)
        # The flags are exact facts, and too few to spare any.
        joined = torch.cat([self._dropped(joined[:, : -flags.size(1)], self.settings.input_dropout), flags], dim=1)
        return self._per_type(self.network.mixer, joined)

    def _per_type(self, layer: Callable[[Tensor], Tensor], types: Tensor) -> Tensor:
        """Apply one of the wide layers, which take half of a step's time, in the recipe's precision."""
        if self.settings.precision == "fp32":
            return layer(types)
        # A CPU compiles a bf16 product anew for each shape, so the rows are padded to one of a few counts.
        with torch.autocast(types.device.type, torch.bfloat16):
            return layer(nn.functional.pad(types, (0, 0, 0, -len(types) % 128)))[: len(types)].float()

    def _dropped(self, values: Tensor, share: float) -> Tensor:
        # Twice as fast as nn.functional.dropout on a CPU.
        return values * torch.rand_like(values).ge_(share).div_(1 - share)

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.any_word.device)
