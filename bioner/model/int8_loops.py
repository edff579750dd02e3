"""The compiled passes between int8 matrix products. Each treats a row alone, so no result depends on the batch.

A quantised value is a whole number of steps. Innermost loops run over whole rows, which lets the compiler vectorise.
"""

from typing import Annotated

import numpy as np

from bioner.text.compiling import Array, FloatRows, Floats, Int8Rows, Int32Rows, IntRows, Ints, compiled, subroutine

Int16Rows = Annotated[np.ndarray, Array("int16", 2)]

LEVELS = np.float32(127)
_ZERO, _ONE, _TINY = np.float32(0), np.float32(1), np.float32(1e-20)


@compiled
def type_inputs(
    characters: IntRows,  # [types, width]
    extents: IntRows,  # [types, 3]
    vector_rows: Ints,  # [types]
    flags: FloatRows,  # [types, flags]
    word_vectors: Int8Rows,
    states: Int8Rows,  # [width * types * direction, units] of the character LSTM
    lower_case: Ints,
    ngrams: FloatRows,
    scales: Floats,  # [inputs]
    inputs: FloatRows,  # [types, inputs] zeros
) -> None:
    """`TypeInputs.joined`, with each column times its scale."""
    types, dimensions, units = len(characters), word_vectors.shape[1], states.shape[1]
    first_ngram = dimensions + 2 * units
    for own in range(types):
        length, row = extents[own, 0], vector_rows[own]
        for column in range(dimensions):
            inputs[own, column] = word_vectors[row, column]
        for direction in range(2):
            row = 2 * (extents[own, 2 - direction] * types + own) + direction
            for unit in range(units):
                inputs[own, np.uint64(dimensions + direction * units + unit)] = states[row, unit]
        count = 0
        # The word stands between two boundary marks, which are 0.
        for start in range(-1, length - 1 if ngrams.shape[1] else -1):
            running = 0
            for size in range(1, min(5, length + 1 - start) + 1):
                at = start + size - 1
                running = running * 521 + (lower_case[characters[own, at]] if 0 <= at < length else 0)
                if size >= 3:
                    row, count = (running * 40503 + size) % 2147483647 % len(ngrams), count + 1
                    for column in range(ngrams.shape[1]):
                        inputs[own, np.uint64(first_ngram + column)] += ngrams[row, column]
        share = _ONE / np.sqrt(np.float32(max(count, 1)))
        for column in range(ngrams.shape[1]):
            inputs[own, np.uint64(first_ngram + column)] *= share
        for flag in range(flags.shape[1]):
            inputs[own, first_ngram + ngrams.shape[1] + flag] = flags[own, flag]
        for column in range(len(scales)):
            inputs[own, column] *= scales[column]


@compiled
def quantise(values: FloatRows, quantised: Int8Rows, steps: Floats) -> None:
    """Each row gets a step of its own."""
    for row in range(len(values)):
        steps[row] = _quantise_row(values, row, quantised, row)


@compiled
def dequantise(products: Int32Rows, row_steps: Floats, column_steps: Floats, bias: Floats, values: FloatRows) -> None:
    for row in range(len(products)):
        step = row_steps[row]
        for column in range(len(bias)):
            values[row, column] = np.float32(products[row, column]) * step * column_steps[column] + bias[column]


@compiled
def lstm_step(
    time: int,
    ids: IntRows,  # [time, batch]
    lengths: Ints,  # [batch]
    table: Int16Rows,  # [inputs * direction * 3, units] each input's share of each gate
    table_step: float,
    products: Int32Rows,  # [direction * batch * 3, units] the last states' share
    product_steps: FloatRows,  # [direction * 3, units]
    cells: FloatRows,  # [direction * batch, units]
    latest: Int8Rows,  # [direction * batch, units]
    states: Int8Rows,  # [time * batch * direction, units] in the order of the text, for both directions
) -> None:
    """One step of `HardBiLSTM`, in both directions."""
    batch, units, step = len(lengths), cells.shape[1], np.float32(table_step)
    for direction in range(2):
        for sequence in range(batch):
            if time >= lengths[sequence]:
                continue
            position = lengths[sequence] - 1 - time if direction else time
            own = direction * batch + sequence
            looked_up, multiplied, gate = 3 * (2 * ids[position, sequence] + direction), 3 * own, 3 * direction
            target = 2 * (position * batch + sequence) + direction
            for unit in range(units):
                x = table[looked_up, unit] * step + np.float32(products[multiplied, unit]) * product_steps[gate, unit]
                y = table[looked_up + 1, unit] * step
                y += np.float32(products[multiplied + 1, unit]) * product_steps[gate + 1, unit]
                z = table[looked_up + 2, unit] * step
                z += np.float32(products[multiplied + 2, unit]) * product_steps[gate + 2, unit]
                cell = cells[own, unit]
                cell += _clamped(x, _ZERO) * (_clamped(y, -_ONE) - cell)
                cells[own, unit] = cell
                latest[own, unit] = np.int8(np.rint(_clamped(z, _ZERO) * cell * LEVELS))
            for unit in range(units):
                states[target, unit] = latest[own, unit]


@compiled
def hidden_layer(
    ids: Ints,  # [tokens]
    shortcuts: Int16Rows,  # [types, units]
    shortcut_step: float,
    products: Int32Rows,  # [tokens, units] the LSTM's share
    product_steps: Floats,  # [units]
    values: FloatRows,  # [1, units] room to work in
    hidden: Int8Rows,  # [tokens, units]
    hidden_steps: Floats,  # [tokens]
) -> None:
    step = np.float32(shortcut_step)
    for token in range(len(ids)):
        own = ids[token]
        for unit in range(len(product_steps)):
            value = shortcuts[own, unit] * step + np.float32(products[token, unit]) * product_steps[unit]
            values[0, unit] = value if value > _ZERO else _ZERO
        hidden_steps[token] = _quantise_row(values, 0, hidden, token)


@subroutine
def _clamped(value: np.float32, floor: np.float32) -> np.float32:
    value = value if value > floor else floor
    return value if value < _ONE else _ONE


@subroutine
def _quantise_row(values: FloatRows, row: int, quantised: Int8Rows, target: int) -> np.float32:
    # Without their signs, floats are ordered as their bits are, and only a maximum of integers is vectorised.
    largest = np.int32(0)
    for column in range(values.shape[1]):
        largest = max(largest, np.int32(np.float32(values[row, column]).view(np.int32) & 0x7FFFFFFF))
    step = np.int32(largest).view(np.float32) / LEVELS + _TINY
    scale = _ONE / step
    for column in range(values.shape[1]):
        quantised[target, column] = np.int8(np.rint(values[row, column] * scale))
    return step
