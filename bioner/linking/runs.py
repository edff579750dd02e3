"""Joins and group-wise sums over NumPy arrays. A run is a stretch of equal values in a sorted array."""

import numpy as np

from bioner.linking import run_loops
from bioner.text.hash_index import HashIndex, distinct_hashes


def first_of_runs(groups: np.ndarray) -> np.ndarray:
    """Whether each value differs from the one before it."""
    is_first = np.empty(len(groups), bool)
    is_first[:1] = True
    np.not_equal(groups[1:], groups[:-1], out=is_first[1:])
    return is_first


def running_totals(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The cumulative sum of whole numbers, which starts again with each run of `groups`."""
    totals, is_first = values.cumsum(), first_of_runs(groups)
    return totals - (totals - values)[is_first][is_first.cumsum() - 1]


def expanded(starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For every index in these ranges, the number of its range and the index itself."""
    sizes = _whole(ends - starts)
    total = int(np.add.reduce(sizes))
    owners, indexes = np.empty(total, np.int64), np.empty(total, np.int64)
    run_loops.expand(_whole(starts), sizes, owners, indexes)
    return owners, indexes


def sums_between(values: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The sum of the whole numbers in each of these short ranges."""
    sums = np.empty(len(starts), np.int64)
    run_loops.sum_ranges(_whole(values), _whole(starts), _whole(ends), sums)
    return sums


def find_sorted(ordered: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The first place of each value in a sorted array of whole numbers, or -1."""
    places = np.empty(len(values), np.int64)
    run_loops.search(_whole(ordered), _whole(values), places)
    return places


def find_sorted_hashes(ordered: np.ndarray, values: np.ndarray) -> np.ndarray:
    """As `find_sorted`, but several times as fast on a large array of well-mixed 64-bit hashes."""
    places = np.full(len(values), -1)
    if len(ordered):
        run_loops.search_hashes(_whole(ordered), _whole(values), places)
    return places


def find(known: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The first place of each value in any array of whole numbers, or -1."""
    return HashIndex(as_hashes(known)).find(as_hashes(values))


def numbered(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """As `distinct`, but in the order of the first places, which needs no sorting."""
    numbers, firsts = distinct_hashes(as_hashes(values))
    return firsts, numbers


def as_hashes(values: np.ndarray) -> np.ndarray:
    return _whole(values).view(np.uint64)


def distinct(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first place of each distinct value, in ascending order of value, and for each place its value's rank."""
    firsts, numbers = numbered(values)
    order, ranks = values[firsts].argsort(), np.empty(len(firsts), np.int64)
    ranks[order] = np.arange(len(order))
    return firsts[order], ranks[numbers]


def largest(values: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
    """[count] the largest value of each group, and at least 0."""
    result = np.zeros(count, values.dtype)
    np.maximum.at(result, groups, values)
    return result


def bits_of_any(bits: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
    """[count] the bits that any value of each group has set."""
    result = np.zeros(count, np.int64)
    run_loops.join_bits(_whole(bits), _whole(groups), result)
    return result.astype(bits.dtype)


def best_of(values: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
    """[count] the first place of each group's largest value, or -1 if it has none above 0."""
    best = np.empty(count, np.int64)
    run_loops.find_best(np.ascontiguousarray(values, np.float64), _whole(groups), best)
    return best


def taken(values: np.ndarray, places: np.ndarray, missing: float = 0) -> np.ndarray:
    """`values[places]`, but `missing` where a place is -1."""
    if not len(values):
        return np.full(len(places), missing, values.dtype)
    found = values.take(places)
    found[places < 0] = missing
    return found


def _whole(values: np.ndarray) -> np.ndarray:
    return values.astype(np.int64, "C", "safe", copy=False)
