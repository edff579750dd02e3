"""Joins and group-wise sums over NumPy arrays. A run is a stretch of equal values in a sorted array."""

import numpy as np


def first_of_runs(groups: np.ndarray) -> np.ndarray:
    """Whether each value differs from the one before it."""
    is_first = np.ones(len(groups), bool)
    np.not_equal(groups[1:], groups[:-1], out=is_first[1:])
    return is_first


def running_totals(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The cumulative sum of whole numbers, which starts again with each run of `groups`."""
    totals, is_first = np.cumsum(values), first_of_runs(groups)
    return totals - (totals - values)[is_first][np.cumsum(is_first) - 1]


def expanded(starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For every index in these ranges, the number of its range and the index itself."""
    sizes = ends - starts
    owner = np.repeat(np.arange(len(sizes)), sizes)
    return owner, np.arange(len(owner)) + (ends - np.cumsum(sizes))[owner]


def find_sorted(ordered: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The first place of each value in a sorted array, or -1."""
    if not len(ordered):
        return np.full(len(values), -1)
    place = np.minimum(np.searchsorted(ordered, values), len(ordered) - 1)
    return np.where(ordered[place] == values, place, -1)


def find(known: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The first place of each value in any array, or -1."""
    order = np.argsort(known, kind="stable")
    return np.append(order, -1)[find_sorted(known[order], values)]


def distinct(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first place of each distinct value, in ascending order of value, and for each place its value's rank."""
    order = np.argsort(values)
    is_first = first_of_runs(values[order])
    ranks = np.empty(len(values), np.int64)
    ranks[order] = np.cumsum(is_first) - 1
    return np.minimum.reduceat(order, np.flatnonzero(is_first)), ranks


def largest(values: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
    """[count] the largest value of each group, and at least 0."""
    result = np.zeros(count, values.dtype)
    np.maximum.at(result, groups, values)
    return result


def best_of(values: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
    """[count] the first place of each group's largest value, or -1 if it has none above 0."""
    places = np.flatnonzero((values == largest(values, groups, count)[groups]) & (values > 0))
    best = np.full(count, len(values))
    np.minimum.at(best, groups[places], places)
    return np.where(best < len(values), best, -1)


def taken(values: np.ndarray, places: np.ndarray, missing: float = 0) -> np.ndarray:
    """`values[places]`, but `missing` where a place is -1."""
    if not len(values):
        return np.full(len(places), missing, values.dtype)
    return np.where(places >= 0, values[places], values.dtype.type(missing))
