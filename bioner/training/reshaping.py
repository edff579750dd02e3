"""Give a trained model other gates or a narrower word LSTM, as the start of further training."""

from dataclasses import replace

import torch

from bioner.errors import BionerError
from bioner.model.neural_model import NeuralModel
from bioner.training.recipe import ReshapeRecipe

_LSTM = "sentences.lstm."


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
