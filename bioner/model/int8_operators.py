"""The operators `torch.ops.bioner.*`: int8 matrix products from PyTorch, joined by compiled loops.

Products of integers are exact, so a row's result is the same to the bit in any batch and on any processor.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
import torch
from torch import Tensor

from bioner.model import crf_loops, int8_loops
from bioner.model.devices import processor_has

_LIBRARY = torch.library.Library("bioner", "DEF")
# The hidden layer takes so many tokens at a time, which stay in the processor's cache.
_HIDDEN_BLOCK = 512
# A step of the emission weights' first digit is so many of the second's. Sums fit int32 up to 4,000 hidden units.
FINE_STEPS = 32


def _operator(function: Callable) -> Callable:
    # `torch.library.custom_op` would import the compiler stack at the first call, which takes a second.
    _LIBRARY.define(function.__name__ + torch.library.infer_schema(function, mutates_args=()))
    _LIBRARY.impl(function.__name__, function, "CPU")
    return function


@cache
def has_int8_instructions() -> bool:
    """Whether PyTorch's int8 product is there, fast and exact. It is private, and slow without AVX-512 VNNI."""
    try:
        if not (processor_has("avx512_vnni") and torch.backends.mkldnn.is_available()):
            return False
        # Where oneDNN is told to avoid VNNI, its sums saturate.
        largest, product = torch.full((32, 64), 127, dtype=torch.int8), torch.empty(32, 32, dtype=torch.int32)
        return bool(torch._int_mm(largest, largest.t(), out=product).eq(64 * 127 * 127).all())
    except (AttributeError, RuntimeError, TypeError):
        return False


def _multiply(left: Tensor, right: Tensor, product: Tensor) -> None:
    if has_int8_instructions():
        torch._int_mm(left, right, out=product)
    else:
        product.copy_(left.double() @ right.double())


@_operator
def type_inputs(
    features: list[Tensor], word_vectors: Tensor, states: Tensor, lower_case: Tensor, ngrams: Tensor, scales: Tensor
) -> Tensor:
    """[types, inputs] from the columns of `TypeFeatures` and the states that `lstm` gave for their characters."""
    inputs = np.zeros((states.size(1), scales.numel()), np.float32)
    tensors = (*features, word_vectors, states.flatten(0, 2), lower_case, ngrams, scales)
    int8_loops.type_inputs(*[*(part.contiguous().numpy() for part in tensors), inputs])
    return torch.from_numpy(inputs)


@_operator
def linear(inputs: Tensor, weights: Tensor, weight_steps: Tensor, bias: Tensor) -> Tensor:
    """[rows, outputs] floats, for float `inputs` and int8 `weights` [inputs, outputs]."""
    rows, outputs = inputs.size(0), weights.size(1)
    quantised, steps = np.empty(inputs.shape, np.int8), np.empty(rows, np.float32)
    int8_loops.quantise(inputs.contiguous().numpy(), quantised, steps)
    products, values = np.empty((rows, outputs), np.int32), np.empty((rows, outputs), np.float32)
    _multiply(torch.from_numpy(quantised), weights, torch.from_numpy(products))
    int8_loops.dequantise(products, steps, weight_steps.numpy(), bias.numpy(), values)
    return torch.from_numpy(values)


@_operator
def lstm(
    table: Tensor, table_step: float, ids: Tensor, lengths: Tensor, weights: Tensor, product_steps: Tensor
) -> Tensor:
    """The int8 states [time, batch, direction, units], both in the order of `ids` [time, batch]. Padding gets zeros."""
    (steps, batch), units = ids.shape, weights.size(1)
    states, cells = np.zeros((steps, batch, 2, units), np.int8), np.zeros((2 * batch, units), np.float32)
    latest, products = (
        torch.zeros(2, batch, units, dtype=torch.int8),
        torch.zeros(2, batch, 3 * units, dtype=torch.int32),
    )
    arguments = (
        ids.contiguous().numpy(),
        lengths.contiguous().numpy(),
        table.numpy().reshape(-1, units),
        table_step,
        products.numpy().reshape(-1, units),
        product_steps.numpy().reshape(-1, units),
        cells,
        latest.numpy().reshape(-1, units),
        states.reshape(-1, units),
    )
    forward, backward = zip(latest.unbind(), weights.unbind(), products.unbind(), strict=True)
    for time in range(steps):
        if time:
            _multiply(*forward)
            _multiply(*backward)
        int8_loops.lstm_step(time, *arguments)
    return torch.from_numpy(states)


@_operator
def hidden(
    states: Tensor, weights: Tensor, product_steps: Tensor, shortcuts: Tensor, shortcut_step: float, ids: Tensor
) -> tuple[Tensor, Tensor]:
    """For `states` [tokens, 2 * units], the hidden layer in int8 [tokens, outputs], and each token's step."""
    tokens, outputs = len(states), weights.size(1)
    quantised, steps = np.empty((tokens, outputs), np.int8), np.empty(tokens, np.float32)
    products, values = np.empty((_HIDDEN_BLOCK, outputs), np.int32), np.empty((1, outputs), np.float32)
    rows, table, column_steps = ids.contiguous().numpy(), shortcuts.numpy(), product_steps.numpy()
    for start in range(0, tokens, _HIDDEN_BLOCK):
        block = slice(start, start + _HIDDEN_BLOCK)
        _multiply(states[block], weights, torch.from_numpy(products[: tokens - start]))
        int8_loops.hidden_layer(
            rows[block], table, shortcut_step, products, column_steps, values, quantised[block], steps[block]
        )
    return torch.from_numpy(quantised), torch.from_numpy(steps)


@_operator
def crf(
    inputs: Tensor,  # [time, batch, units] int8
    input_steps: Tensor,  # [time, batch]
    weights: Tensor,  # [2 * heads * 4, units] two int8 digits, for the scores of B, I, E and S above O's
    weight_steps: Tensor,  # [heads, 4]
    biases: Tensor,  # [heads, 4]
    transitions: Tensor,  # [heads, from, to]
    lengths: Tensor,
) -> tuple[Tensor, Tensor]:
    """Emissions, then mentions and their probabilities as `CRF.forward` gives them."""
    (steps, batch), heads = input_steps.shape, len(transitions)
    digits = torch.empty(len(weights), steps * batch, dtype=torch.int32)
    _multiply(weights, inputs.flatten(0, 1).t(), digits)
    coarse, fine = digits.view(2, heads, 4 * steps, batch).unbind()
    products = fine.add_(coarse, alpha=FINE_STEPS).numpy()
    token_steps, tag_steps, tag_biases, moves = (
        part.numpy() for part in (input_steps, weight_steps, biases, transitions)
    )
    move_weights, sizes = np.exp(moves, dtype=np.float64), lengths.contiguous().numpy()

    best, choices = np.empty((5, batch), np.float32), np.empty((steps + 1, batch), np.uint8)
    room = np.empty(steps, np.int64), np.empty((steps, 5)), np.empty((steps, 5))
    spans, chances = np.empty((heads * steps * batch, 4), np.int64), np.empty(heads * steps * batch, np.float32)
    count = 0
    for head in range(heads):
        scores = products[head], token_steps, tag_steps[head], tag_biases[head]
        crf_loops.viterbi(*scores, moves[head], best, choices)
        count = crf_loops.mentions(*scores, move_weights[head], choices, sizes, head, *room, spans, chances, count)
    return torch.from_numpy(spans[:count].copy()), torch.from_numpy(chances[:count].copy())
