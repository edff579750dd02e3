"""Give a trained model other word vectors, other gates or a narrower word LSTM, as the start of further training."""

from dataclasses import replace

import numpy as np
import torch

from bioner.errors import BionerError
from bioner.model.neural_model import VECTORS, NeuralModel
from bioner.training.recipe import ReshapeRecipe

_LSTM = "sentences.lstm."
_READS_VECTORS = "mixer.expand.weight"


def reshaped(model: NeuralModel, reshape: ReshapeRecipe) -> NeuralModel:
    """Each direction keeps the units that the rest of the network reads most."""
    had = model.settings.word_units
    units = reshape.word_units or had
    if units > had:
        raise BionerError(f"reshape.word_units is {units}, but the model to start from has only {had}; lower it")
    recurrent, merge = model.weights[_LSTM + "recurrent"], model.weights["sentences.merge"]
    kept = torch.cat([recurrent, merge], dim=2).float().norm(dim=2).topk(units).indices.sort().values  # [2, units]
    direction = torch.arange(2).unsqueeze(1)
    columns = torch.cat([kept + gate * had for gate in range(3)], dim=1)  # [2, 3 * units]
    gate_rows = (columns + direction * 3 * had).flatten()
    narrowed = {
        _LSTM + "recurrent": recurrent[direction, kept].gather(2, columns.unsqueeze(1).expand(-1, units, -1)),
        _LSTM + "input_gates.weight": model.weights[_LSTM + "input_gates.weight"][gate_rows],
        _LSTM + "input_gates.bias": model.weights[_LSTM + "input_gates.bias"][gate_rows],
        "sentences.merge": merge[direction, kept],
    }
    settings = replace(model.settings, word_units=units, gates=reshape.gates or model.settings.gates)
    return replace(model, settings=settings, weights=model.weights | narrowed)


def with_vectors(model: NeuralModel, words: list[str], vectors: np.ndarray) -> NeuralModel:
    """Swap the word vectors, and change the layer that reads them so that it computes nearly what it did.

    Least squares over the shared words gives the linear map from the new vectors to the old ones.
    """
    old_rows = {word: row for row, word in enumerate(model.words, start=1)}
    shared = np.array([(row, old_rows[word]) for row, word in enumerate(words, start=1) if word in old_rows])
    if len(shared) < 10 * vectors.shape[1]:
        raise BionerError("reshape.vectors shares too few words with the model to start from; train on more text")
    # Common words, which come first, count for more.
    weights = (shared[:, :1] + 1000.0) ** -0.5
    old = model.weights[VECTORS].numpy()
    mapping = np.linalg.lstsq(vectors[shared[:, 0]] * weights, old[shared[:, 1]] * weights)[0]  # [new, old]
    layer = model.weights[_READS_VECTORS].float()
    layer = torch.cat([layer[:, : old.shape[1]] @ torch.from_numpy(mapping.T).float(), layer[:, old.shape[1] :]], dim=1)
    return replace(
        model, words=words, weights=model.weights | {VECTORS: torch.from_numpy(vectors), _READS_VECTORS: layer}
    )
