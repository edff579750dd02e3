"""A trained LSTM-CRF with all that it needs, and its files."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import safetensors.torch
from safetensors import SafetensorError
from torch import Tensor

from bioner.errors import BionerError
from bioner.model.folder import LSTM_CRF, WEIGHTS_FILE, damaged, read_settings, write_settings
from bioner.model.network import Network
from bioner.model.settings import Head, NetworkSettings

VOCABULARY_FILE = "vocabulary.txt"
VECTORS = "inputs.word_vectors"
# The weights whose first axis counts heads.
HEAD_WEIGHTS = ("sentences.emission_weights", "sentences.emission_biases", "sentences.crf.transitions")


@dataclass(frozen=True)
class NeuralModel:
    settings: NetworkSettings
    heads: tuple[Head, ...]
    rules: tuple[str, ...]
    words: list[str]
    weights: dict[str, Tensor]

    @classmethod
    def read(cls, folder: Path) -> "NeuralModel":
        settings = read_settings(folder)
        if settings.get("method") != LSTM_CRF:
            raise BionerError(f"{folder}: this needs an {LSTM_CRF} model, not a {settings.get('method')} one")
        try:
            model = cls(
                NetworkSettings(**settings["network"]),
                tuple(Head(**head) for head in settings["heads"]),
                tuple(settings["rules"]),
                (folder / VOCABULARY_FILE).read_text("utf-8").splitlines(),
                safetensors.torch.load_file(folder / WEIGHTS_FILE),
            )
            if len(model.words) + 1 != len(model.weights[VECTORS]):
                raise ValueError(f"{VOCABULARY_FILE} does not fit the word vectors")
            model.network()
        except (OSError, ValueError, KeyError, TypeError, RuntimeError, SafetensorError) as error:
            raise damaged(folder, error) from error
        return model

    def write(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        halved = {name: value.half() if value.is_floating_point() else value for name, value in self.weights.items()}
        (folder / WEIGHTS_FILE).write_bytes(safetensors.torch.save(halved))
        (folder / VOCABULARY_FILE).write_text("".join(f"{word}\n" for word in self.words), "utf-8")
        heads = [head._asdict() for head in self.heads]
        write_settings(folder, LSTM_CRF, {"network": asdict(self.settings), "rules": self.rules, "heads": heads})

    def network(self) -> Network:
        network = Network(self.settings, self.weights[VECTORS], len(self.heads))
        network.load_state_dict(self.weights)
        return network.eval().requires_grad_(False)

    def with_heads(self, heads: Sequence[Head]) -> "NeuralModel":
        index = [self.heads.index(head) for head in heads]
        chosen = {name: self.weights[name][index] for name in HEAD_WEIGHTS}
        return replace(self, heads=tuple(heads), weights=self.weights | chosen)

    def at_temperature(self, temperature: float, but_for: Sequence[Head] = ()) -> "NeuralModel":
        """Divide the heads' scores. The best path stays the same; above 1, confidences fall."""
        divisors = Tensor([1.0 if head in but_for else temperature for head in self.heads]).view(-1, 1, 1)
        return replace(self, weights=self.weights | {name: self.weights[name] / divisors for name in HEAD_WEIGHTS})
