"""The LSTM-CRF, in two halves: what depends on a token's type alone, and what depends on its sentence."""

import torch
from torch import Tensor, nn

from bioner.model.crf import CRF, TAGS
from bioner.model.lstm import LSTMS, BiLSTM, mirrored
from bioner.model.settings import NetworkSettings
from bioner.model.type_loops import CHARACTERS, FLAGS

# Word vectors are stored as int8, in units of this size. Their components have a spread of 1.
VECTOR_STEP = 1 / 32


class TypeInputs(nn.Module):
    """A type's word vector, character BiLSTM states, hashed character n-grams and flags, side by side."""

    word_vectors: Tensor
    lower_case: Tensor

    def __init__(self, settings: NetworkSettings, word_vectors: Tensor, lstm: type[BiLSTM]) -> None:
        super().__init__()
        self.vector_step = VECTOR_STEP
        self.register_buffer("word_vectors", word_vectors)
        lower_case = torch.arange(CHARACTERS)
        lower_case[ord("A") : ord("Z") + 1] += ord("a") - ord("A")
        self.register_buffer("lower_case", lower_case, persistent=False)
        self.characters = nn.Parameter(torch.randn(CHARACTERS, settings.character_dimensions))
        self.lstm = lstm(settings.character_dimensions, settings.character_units)
        self.ngrams = nn.Parameter(torch.zeros(settings.ngram_buckets, settings.ngram_dimensions))
        self.size = word_vectors.size(1) + 2 * settings.character_units + settings.ngram_dimensions + FLAGS

    def forward(self, characters: Tensor, extents: Tensor, vector_rows: Tensor, flags: Tensor) -> Tensor:
        """[types, size], from the columns of `TypeFeatures`."""
        spelling = self.spelling(self.lstm.table(self.characters), characters, extents)
        return self.joined(spelling, characters, vector_rows, flags)

    def spelling(self, character_gates: Tensor, characters: Tensor, extents: Tensor) -> Tensor:
        """[types, 2 * units] each direction's state once it has read the word up to the token's far end."""
        lengths, first, last = extents.unbind(1)
        states = self.lstm(character_gates, characters.t(), lengths)
        types = torch.arange(characters.size(0), device=characters.device)
        direction = torch.arange(2, device=characters.device)
        return states[direction, torch.stack([last, lengths - 1 - first], dim=1), types.unsqueeze(1)].flatten(1)

    def joined(self, spelling: Tensor, characters: Tensor, vector_rows: Tensor, flags: Tensor) -> Tensor:
        vectors = self.word_vectors[vector_rows].float() * self.vector_step
        return torch.cat([vectors, 2 * spelling, self.ngram_sum(characters), flags], dim=1)

    def ngram_sum(self, characters: Tensor) -> Tensor:
        """[types, ngram_dimensions] over the 3-, 4- and 5-grams of the word between two boundary marks."""
        if self.ngrams.size(1) == 0:
            return self.ngrams.new_zeros([characters.size(0), 0])
        width = characters.size(1)
        letters = nn.functional.pad(self.lower_case[characters], [1, 3])  # padding is the boundary mark
        running = letters[:, :width] * 521 + letters[:, 1 : width + 1]
        buckets, present = [], []
        for size in range(3, 6):
            running = running * 521 + letters[:, size - 1 : width + size - 1]
            buckets.append((running * 40503 + size) % 2147483647 % self.ngrams.size(0))
            present.append(letters[:, size - 2 : width + size - 2] != 0)
        chosen = torch.cat(present, dim=1)  # [types, 3 * width]
        counts = chosen.sum(dim=1)
        total = nn.functional.embedding_bag(
            torch.cat(buckets, dim=1)[chosen], self.ngrams, counts.cumsum(0) - counts, mode="sum"
        )
        return total * counts.clamp(min=1).float().rsqrt().unsqueeze(1)


class TypeMixer(nn.Module):
    """A residual feed-forward layer: capacity that costs nothing per token."""

    def __init__(self, inputs: int, settings: NetworkSettings) -> None:
        super().__init__()
        self.sizes = [settings.type_dimensions, settings.type_hidden_units]
        self.expand = nn.Linear(inputs, sum(self.sizes))
        self.contract = nn.Parameter(torch.randn(settings.type_hidden_units, settings.type_dimensions) * 0.03)
        self.norm = nn.LayerNorm(settings.type_dimensions)

    def forward(self, inputs: Tensor) -> Tensor:
        direct, hidden = self.expand(inputs.to(self.contract)).split(self.sizes, dim=1)
        return self.norm(torch.addmm(direct, hidden.relu(), self.contract))


class SentenceTagger(nn.Module):
    """The word BiLSTM, a hidden layer that also sees the token's own type, and the CRF heads."""

    def __init__(self, settings: NetworkSettings, heads: int, lstm: type[BiLSTM]) -> None:
        super().__init__()
        self.lstm = lstm(settings.type_dimensions, settings.word_units)
        self.shortcut = nn.Linear(settings.type_dimensions, settings.output_units)
        self.merge = nn.Parameter(torch.randn(2, settings.word_units, settings.output_units) * 0.1)
        self.emission_weights = nn.Parameter(torch.zeros(heads, len(TAGS), settings.output_units))
        self.emission_biases = nn.Parameter(torch.zeros(heads, len(TAGS), 1))
        self.crf = CRF(heads)

    def forward(self, gates: Tensor, shortcuts: Tensor, ids: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """The mentions of sentences `ids` [time, batch], as `CRF.forward` gives them. `ids` index the two tables."""
        states = self.lstm(gates, ids, lengths)
        return self.crf(self.emissions(self.hidden(states, shortcuts, ids, lengths)), lengths)

    def hidden(self, states: Tensor, shortcuts: Tensor, ids: Tensor, lengths: Tensor) -> Tensor:
        """[time, batch, output_units]"""
        steps, batch = ids.shape
        forward, backward = states.flatten(1, 2).unbind(0)
        # Between the tokens' order and the backward direction's, either way.
        mirror = (mirrored(lengths, steps) * batch + torch.arange(batch, device=ids.device)).flatten()
        hidden = shortcuts.index_select(0, ids.flatten()[mirror]).addmm_(backward, self.merge[1])
        return hidden.index_select(0, mirror).addmm_(forward, self.merge[0]).relu_().view(steps, batch, -1)

    def emissions(self, hidden: Tensor) -> Tensor:
        """[time + 1, heads, tags, batch], in single precision. The added step closes the longest sentences."""
        steps, batch, _ = hidden.shape
        heads, tags, _ = self.emission_weights.shape
        scores = self.emission_weights.flatten(0, 1) @ hidden.flatten(0, 1).t()
        scores = scores.view(heads, tags, steps, batch).permute(2, 0, 1, 3).float() + self.emission_biases
        return torch.cat([scores, scores.new_zeros([1, heads, tags, batch])])


class Network(nn.Module):
    def __init__(
        self, settings: NetworkSettings, word_vectors: Tensor, heads: int, lstms: dict[str, type[BiLSTM]] = LSTMS
    ) -> None:
        super().__init__()
        lstm = lstms[settings.gates]
        self.inputs = TypeInputs(settings, word_vectors, lstm)
        self.mixer = TypeMixer(self.inputs.size, settings)
        self.sentences = SentenceTagger(settings, heads, lstm)

    def forward(self, characters: Tensor, extents: Tensor, vector_rows: Tensor, flags: Tensor) -> tuple[Tensor, Tensor]:
        """For each type, its rows of the two tables that `sentences` reads."""
        return self.tables(self.mixer(self.inputs(characters, extents, vector_rows, flags)))

    def tables(self, types: Tensor) -> tuple[Tensor, Tensor]:
        return self.sentences.lstm.table(types), self.sentences.shortcut(types)
