"""`CRF.forward` in compiled loops, one head at a time. Scores count from that of O, which is zero.

Only 13 transitions are allowed: after O, E and S comes O, B or S, and after B and I comes I or E.
"""

import math
from typing import Annotated

import numpy as np

from bioner.text.compiling import Array, ByteRows, FloatRows, Floats, Int32Rows, IntRows, Ints, compiled, subroutine

DoubleRows = Annotated[np.ndarray, Array("float64", 2)]

OUTSIDE, BEGIN, INSIDE, END, SINGLE = range(5)
_NEVER = np.float32(-np.inf)
# Scores are cut off here before they become weights, so that no product of two overflows.
_LARGEST_SCORE = 300.0


@compiled
def viterbi(
    products: Int32Rows,  # [4 * time, batch] for B, I, E and S
    token_steps: FloatRows,  # [time, batch]
    tag_steps: Floats,  # [4]
    biases: Floats,  # [4]
    moves: FloatRows,  # [from, to]
    best: FloatRows,  # [tags, batch] room to work in
    choices: ByteRows,  # [time + 1, batch]
) -> None:
    """The way forward, with the batch innermost. A byte says how each tag is best reached: see `_before`.

    Choices up to a sentence's end do not depend on what comes after it, so padding needs no mask.
    """
    steps, batch = token_steps.shape
    for sentence in range(batch):
        best[OUTSIDE, sentence] = 0
        for tag in range(BEGIN, SINGLE + 1):
            best[tag, sentence] = _NEVER
    oo, eo, so = moves[OUTSIDE, OUTSIDE], moves[END, OUTSIDE], moves[SINGLE, OUTSIDE]
    ob, eb, sb = moves[OUTSIDE, BEGIN], moves[END, BEGIN], moves[SINGLE, BEGIN]
    os, es, ss = moves[OUTSIDE, SINGLE], moves[END, SINGLE], moves[SINGLE, SINGLE]
    bi, ii, be, ie = moves[BEGIN, INSIDE], moves[INSIDE, INSIDE], moves[BEGIN, END], moves[INSIDE, END]
    b_step, i_step, e_step, s_step = tag_steps[0], tag_steps[1], tag_steps[2], tag_steps[3]
    b_bias, i_bias, e_bias, s_bias = biases[0], biases[1], biases[2], biases[3]
    for time in range(steps + 1):
        at = min(time, steps - 1)
        for sentence in range(batch):
            o, b, i = best[OUTSIDE, sentence], best[BEGIN, sentence], best[INSIDE, sentence]
            e, s, step = best[END, sentence], best[SINGLE, sentence], token_steps[at, sentence]
            to_o, o_choice = _best_of(o + oo, e + eo, s + so)
            to_b, b_choice = _best_of(o + ob, e + eb, s + sb)
            to_s, s_choice = _best_of(o + os, e + es, s + ss)
            to_i, i_choice = _best_of(b + bi, i + ii, _NEVER)
            to_e, e_choice = _best_of(b + be, i + ie, _NEVER)
            choices[time, sentence] = o_choice | b_choice << 2 | i_choice << 4 | e_choice << 5 | s_choice << 6
            best[OUTSIDE, sentence] = to_o
            best[BEGIN, sentence] = to_b + (np.float32(products[at, sentence]) * step * b_step + b_bias)
            best[INSIDE, sentence] = to_i + (np.float32(products[steps + at, sentence]) * step * i_step + i_bias)
            best[END, sentence] = to_e + (np.float32(products[2 * steps + at, sentence]) * step * e_step + e_bias)
            best[SINGLE, sentence] = to_s + (np.float32(products[3 * steps + at, sentence]) * step * s_step + s_bias)


@compiled
def mentions(
    products: Int32Rows,
    token_steps: FloatRows,
    tag_steps: Floats,
    biases: Floats,
    moves: DoubleRows,  # [from, to] the exponentials of the transitions' scores
    choices: ByteRows,
    lengths: Ints,  # [batch]
    head: int,
    path: Ints,  # [time] room to work in, as are the next two
    weights: DoubleRows,  # [time, tags]
    backward: DoubleRows,  # [time, tags]
    spans: IntRows,  # [most mentions, 4] sentence, head, first and last token
    chances: Floats,  # [most mentions]
    count: int,
) -> int:
    """Adds each best path's mentions to the `count` that are there, and returns the new count."""
    steps = len(token_steps)
    for sentence in range(len(lengths)):
        length, tag, first, last = lengths[sentence], OUTSIDE, 0, -1
        for time in range(length - 1, -1, -1):
            choice = choices[time + 1, sentence]
            if tag != OUTSIDE or choice & 3:
                tag, first, last = _before(tag, choice), time, max(last, time)
            path[time] = tag
        if last < 0:
            continue

        for time in range(length):
            for row in range(4):
                product = np.float32(products[row * steps + time, sentence]) * token_steps[time, sentence]
                score = np.float64(product * tag_steps[row] + biases[row])
                weights[time, BEGIN + row] = math.exp(max(min(score, _LARGEST_SCORE), -_LARGEST_SCORE))
        # The weight of each tag given all that follows it, with its own emission.
        o, b, i, e, s = 1.0, 0.0, 0.0, 0.0, 0.0
        for time in range(length - 1, first - 1, -1):
            o, b, i, e, s = _rescaled(
                moves[OUTSIDE, OUTSIDE] * o + moves[OUTSIDE, BEGIN] * b + moves[OUTSIDE, SINGLE] * s,
                (moves[BEGIN, INSIDE] * i + moves[BEGIN, END] * e) * weights[time, BEGIN],
                (moves[INSIDE, INSIDE] * i + moves[INSIDE, END] * e) * weights[time, INSIDE],
                (moves[END, OUTSIDE] * o + moves[END, BEGIN] * b + moves[END, SINGLE] * s) * weights[time, END],
                (moves[SINGLE, OUTSIDE] * o + moves[SINGLE, BEGIN] * b + moves[SINGLE, SINGLE] * s)
                * weights[time, SINGLE],
            )
            backward[time, OUTSIDE], backward[time, BEGIN], backward[time, INSIDE] = o, b, i
            backward[time, END], backward[time, SINGLE] = e, s

        # A mention's chance is that of its first tag, times that of each further tag given the one before.
        o, b, i, e, s, chance = 1.0, 0.0, 0.0, 0.0, 0.0, 1.0
        for time in range(last + 1):
            to_o = o * moves[OUTSIDE, OUTSIDE] + e * moves[END, OUTSIDE] + s * moves[SINGLE, OUTSIDE]
            to_b = o * moves[OUTSIDE, BEGIN] + e * moves[END, BEGIN] + s * moves[SINGLE, BEGIN]
            to_s = o * moves[OUTSIDE, SINGLE] + e * moves[END, SINGLE] + s * moves[SINGLE, SINGLE]
            to_i = b * moves[BEGIN, INSIDE] + i * moves[INSIDE, INSIDE]
            to_e = b * moves[BEGIN, END] + i * moves[INSIDE, END]
            tag = path[time]
            if tag != OUTSIDE:
                if tag in (BEGIN, SINGLE):
                    total = (
                        to_o * backward[time, OUTSIDE] + to_b * backward[time, BEGIN] + to_s * backward[time, SINGLE]
                    )
                    total += to_i * backward[time, INSIDE] + to_e * backward[time, END]
                    chance = (to_b if tag == BEGIN else to_s) * backward[time, tag] / total
                    spans[count, 0], spans[count, 1], spans[count, 2] = sentence, head, time
                else:
                    before = path[time - 1]
                    total = moves[before, INSIDE] * backward[time, INSIDE] + moves[before, END] * backward[time, END]
                    chance *= moves[before, tag] * backward[time, tag] / total
                if tag >= END:
                    spans[count, 3], chances[count] = time, chance
                    count += 1
            o, b, i, e, s = _rescaled(
                to_o,
                to_b * weights[time, BEGIN],
                to_i * weights[time, INSIDE],
                to_e * weights[time, END],
                to_s * weights[time, SINGLE],
            )
    return count


@subroutine
def _before(tag: int, choice: int) -> int:
    """O, B and S have two bits each for O, E or S. I and E have one each for B or I."""
    if tag in (INSIDE, END):
        return BEGIN + (choice >> tag + 2 & 1)
    place = choice >> min(2 * tag, 6) & 3
    return INSIDE + place if place else OUTSIDE


@subroutine
def _rescaled(o: float, b: float, i: float, e: float, s: float) -> tuple[float, float, float, float, float]:
    """Only ratios within a step matter, so the slow division waits until the numbers grow or shrink too far."""
    total = o + b + i + e + s
    if 1e-10 < total < 1e10:
        return o, b, i, e, s
    return o / total, b / total, i / total, e / total, s / total


@subroutine
def _best_of(first: np.float32, second: np.float32, third: np.float32) -> tuple[np.float32, int]:
    """The best score and its place. Of equal scores the earlier wins."""
    better = second if second > first else first
    return (third if third > better else better), (2 if third > better else 1 if second > first else 0)
