"""Make room in a trained model for further types, and leave what it computes for its own types as it is.

The sentence layers get new units. They read the old ones, but no old unit or kept head reads them, and every old weight
is frozen. Fine-tuning all weights on a small corpus would instead make the model forget the types that it lacks.
"""

from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor

from bioner.model.network import Network
from bioner.model.neural_model import HEAD_WEIGHTS, VECTORS, NeuralModel
from bioner.model.settings import Head

NEW_UNITS = 64


def widened(model: NeuralModel, kept: Sequence[Head]) -> tuple[NeuralModel, dict[str, Tensor]]:
    """The wider model, and for each weight that may change, a mask that is True where it may."""
    units, outputs = model.settings.word_units, model.settings.output_units
    settings = replace(model.settings, word_units=units + NEW_UNITS, output_units=outputs + NEW_UNITS)
    fresh = Network(settings, model.weights[VECTORS], len(model.heads)).state_dict()
    is_old_unit, is_old_output = torch.arange(units + NEW_UNITS) < units, torch.arange(outputs + NEW_UNITS) < outputs
    is_old_gate = is_old_unit.repeat(3)  # [3 * units]
    # For each weight, which entries feed an old unit, and which of them also come from an old one.
    places: dict[str, tuple[Tensor, Tensor | bool]] = {
        "sentences.lstm.input_gates.weight": (is_old_gate.repeat(2).unsqueeze(1), True),
        "sentences.lstm.input_gates.bias": (is_old_gate.repeat(2), True),
        "sentences.lstm.recurrent": (is_old_gate, is_old_unit.unsqueeze(1)),
        "sentences.merge": (is_old_output, is_old_unit.unsqueeze(1)),
        "sentences.shortcut.weight": (is_old_output.unsqueeze(1), True),
        "sentences.shortcut.bias": (is_old_output, True),
    }
    weights, free = dict(model.weights), {}
    for name, (feeds_old, comes_from_old) in places.items():
        free[name] = ~feeds_old.expand_as(fresh[name])
        weights[name] = (fresh[name] * free[name]).masked_scatter(feeds_old & comes_from_old, weights[name].float())
    weights["sentences.emission_weights"] = torch.nn.functional.pad(
        weights["sentences.emission_weights"], (0, NEW_UNITS)
    )
    free |= dict.fromkeys(HEAD_WEIGHTS, torch.tensor([head not in kept for head in model.heads]).view(-1, 1, 1))
    return replace(model, settings=settings, weights=weights), free
