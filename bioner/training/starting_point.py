"""The model that training starts from: random weights over word vectors, or an earlier model."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from bioner.model.folder import find_model
from bioner.model.network import Network
from bioner.model.neural_model import HEAD_WEIGHTS, NeuralModel
from bioner.model.settings import Head, outer_type
from bioner.training.recipe import Recipe
from bioner.training.reshaping import reshaped, with_vectors
from bioner.training.vectors import read_vectors
from bioner.training.widening import widened

log = logging.getLogger(__name__)

# Most tokens are outside any mention. Starting there spares the first steps from learning it.
_OUTSIDE_BIAS = 4.0


@dataclass(frozen=True)
class StartingPoint:
    model: NeuralModel
    # The earlier model's heads that the recipe does not train, and that must go on tagging as they did.
    kept: tuple[Head, ...] = ()
    # With such heads: the only weights that may change, each with a mask of where.
    free: dict[str, Tensor] | None = None


def starting_point(recipe: Recipe, heads: Sequence[Head]) -> StartingPoint:
    """`heads` are those that the recipe trains."""
    if recipe.vectors and not recipe.start_from:
        words, vectors = read_vectors(recipe.vectors, recipe.vocabulary_size)
        weights = Network(recipe.network, torch.from_numpy(vectors), len(heads)).state_dict()
        weights["sentences.emission_biases"][:, 0] = _OUTSIDE_BIAS
        return StartingPoint(NeuralModel(recipe.network, tuple(heads), recipe.rules or (), words, dict(weights)))

    base = NeuralModel.read(find_model(recipe.start_from))
    if recipe.rules is not None:
        base = replace(base, rules=recipe.rules)
    if recipe.reshape:
        base = reshaped(base, recipe.reshape)
        if recipe.reshape.vectors:
            base = with_vectors(base, *read_vectors(recipe.reshape.vectors, recipe.vocabulary_size))
    untrained = tuple(head for head in base.heads if head not in heads)
    other_types = ", ".join(dict.fromkeys(outer_type(head.entity_type) for head in untrained if not head.corpus))
    if other_types and recipe.keep_types and not recipe.reshape:
        log.info("keeping these types as they are: %s", other_types)
        model, free = widened(_with_heads(base, list(dict.fromkeys([*base.heads, *heads]))), untrained)
        return StartingPoint(model, untrained, free)
    if other_types and recipe.keep_types:
        log.warning("[reshape] changes the whole network, so these untrained types are dropped: %s", other_types)
    return StartingPoint(_with_heads(base, heads))


def _with_heads(base: NeuralModel, heads: Sequence[Head]) -> NeuralModel:
    """A head starts as the same head of the earlier model, or as its type's default head, or else from nothing."""
    weights = {name: base.weights[name].new_zeros(len(heads), *base.weights[name].shape[1:]) for name in HEAD_WEIGHTS}
    weights["sentences.emission_biases"][:, 0] = _OUTSIDE_BIAS
    for index, head in enumerate(heads):
        if known := next((known for known in (head, Head(head.entity_type)) if known in base.heads), None):
            for name in HEAD_WEIGHTS:
                weights[name][index] = base.weights[name][base.heads.index(known)]
    return replace(base, heads=tuple(heads), weights=base.weights | weights)
