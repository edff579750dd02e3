"""The model that training starts from: random weights over word vectors, or an earlier model."""

from collections.abc import Sequence
from dataclasses import replace

import torch

from bioner.model.folder import find_model
from bioner.model.network import Network
from bioner.model.neural_model import HEAD_WEIGHTS, NeuralModel
from bioner.model.settings import Head
from bioner.training.recipe import Recipe
from bioner.training.reshaping import reshaped
from bioner.training.vectors import read_vectors

# Most tokens are outside any mention. Starting there spares the first steps from learning it.
_OUTSIDE_BIAS = 4.0


def starting_model(recipe: Recipe, heads: Sequence[Head]) -> NeuralModel:
    if recipe.vectors and not recipe.start_from:
        words, vectors = read_vectors(recipe.vectors, recipe.vocabulary_size)
        weights = Network(recipe.network, torch.from_numpy(vectors), len(heads)).state_dict()
        weights["sentences.emission_biases"][:, 0] = _OUTSIDE_BIAS
        return NeuralModel(recipe.network, tuple(heads), recipe.rules, words, dict(weights))

    base = NeuralModel.read(find_model(recipe.start_from))
    if recipe.reshape:
        base = reshaped(base, recipe.reshape)
    weights = {name: base.weights[name].new_zeros(len(heads), *base.weights[name].shape[1:]) for name in HEAD_WEIGHTS}
    weights["sentences.emission_biases"][:, 0] = _OUTSIDE_BIAS
    for index, head in enumerate(heads):
        if known := next((known for known in (head, Head(head.entity_type)) if known in base.heads), None):
            for name in HEAD_WEIGHTS:
                weights[name][index] = base.weights[name][base.heads.index(known)]
    return replace(base, heads=tuple(heads), rules=recipe.rules, weights=base.weights | weights)
