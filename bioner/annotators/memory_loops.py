"""The memory-based tagger's inner loop: compare each token with remembered cases, and let them vote on its tags."""

import math
from typing import Annotated

import numpy as np

from bioner.text.compiling import Array, FloatRows, Floats, Int8Rows, IntRows, Ints, compiled, subroutine

Votes = Annotated[np.ndarray, Array("float32", 3)]

# The columns of a window, which holds the types of a token and its neighbours.
OFFSETS = (0, -1, 1, -2, 2)
OWN, BEFORE, AFTER = range(3)


@compiled
def vote(
    windows: IntRows,  # [tokens, OFFSETS] each a type of the text
    similar_types: IntRows,  # [the text's types, few] the remembered types most like each, best first
    similarities: FloatRows,  # [the text's types, few]
    contexts: Int8Rows,  # [the text's types, dimensions]
    case_windows: IntRows,  # [cases, OFFSETS] each a remembered type; sorted by OWN, then BEFORE
    case_contexts: Int8Rows,  # [remembered types, dimensions]
    case_tags: Int8Rows,  # [cases, heads] negative where the case's corpus does not say
    type_bounds: Ints,  # [remembered types + 1] where each type's cases start
    by_after: Ints,  # [cases] their order by OWN, then AFTER
    sorted_neighbours: IntRows,  # [2, cases] the type BEFORE each case, and the type AFTER each in that order
    context_weights: Floats,  # [OFFSETS]
    cases_per_side: int,
    least_weight: float,
    votes: Votes,  # [tokens, heads, tags] the result, zero at first
) -> None:
    """A case's vote is the exponential of its weighted similarity. Those of a common type are not all compared: only
    the ones whose neighbour before, or after, is the same as the token's or near it in the order of types."""
    for token in range(len(windows)):
        own = windows[token, OWN]
        for rank in range(similar_types.shape[1]):
            remembered, similarity = similar_types[own, rank], similarities[own, rank]
            if rank and _least_total(votes, token) * least_weight > math.exp(similarity):
                break
            first, after = type_bounds[remembered], type_bounds[remembered + 1]
            is_common = after - first > 2 * cases_per_side
            for side in range(2 if is_common else 1):
                start, end = first, after
                if is_common:
                    neighbour = similar_types[windows[token, BEFORE + side], 0]
                    low = _first_not_below(sorted_neighbours, side, neighbour, first, after)
                    high = _first_not_below(sorted_neighbours, side, neighbour + 1, low, after)
                    start = min(max((low + high - cases_per_side) // 2, first), after - cases_per_side)
                    end = start + cases_per_side
                for position in range(start, end):
                    case = by_after[position] if side else position
                    total = similarity
                    for column in range(1, len(context_weights)):
                        product = _product(contexts, windows[token, column], case_contexts, case_windows[case, column])
                        total += context_weights[column] * product
                    weight = math.exp(total + context_weights[OWN])
                    for head in range(case_tags.shape[1]):
                        if case_tags[case, head] >= 0:
                            votes[token, head, case_tags[case, head]] += weight


@subroutine
def _least_total(votes: np.ndarray, token: int) -> float:
    least = math.inf
    for head in range(votes.shape[1]):
        total = 0.0
        for tag in range(votes.shape[2]):
            total += votes[token, head, tag]
        least = min(least, total)
    return least


@subroutine
def _first_not_below(rows: np.ndarray, row: int, value: int, low: int, high: int) -> int:
    while low < high:
        middle = (low + high) // 2
        if rows[row, middle] < value:
            low = middle + 1
        else:
            high = middle
    return low


@subroutine
def _product(first: np.ndarray, one: int, second: np.ndarray, other: int) -> np.int32:
    total = np.int32(0)
    for dimension in range(first.shape[1]):
        total = np.int32(total + np.int32(first[one, dimension]) * np.int32(second[other, dimension]))
    return total
