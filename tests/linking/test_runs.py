"""The compiled joins against plain Python."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from bioner.linking.runs import best_of, distinct, find, find_sorted, find_sorted_hashes

numbers = st.lists(st.integers(-3, 8) | st.sampled_from([1 << 32, 2 << 32, -(1 << 63)]), max_size=12)


@given(numbers, numbers)
def test_joins(known, sought):
    for join, own in ((find, known), (find_sorted, sorted(known)), (find_sorted_hashes, sorted(known))):
        places = join(np.array(own, np.int64), np.array(sought, np.int64))
        assert places.tolist() == [own.index(value) if value in own else -1 for value in sought]
    firsts, ranks = distinct(np.array(known, np.int64))
    assert firsts.tolist() == [known.index(value) for value in sorted(set(known))]
    assert ranks.tolist() == [sorted(set(known)).index(value) for value in known]


def test_hashes_are_found_in_a_large_array():
    ordered = np.unique(np.random.default_rng(0).integers(-(1 << 63), (1 << 63) - 1, 100_000))
    assert (find_sorted_hashes(ordered, ordered) == np.arange(len(ordered))).all()
    assert (find_sorted_hashes(ordered, np.append(ordered + 1, (1 << 63) - 1)) == -1).all()


def test_the_best_of_a_group_is_its_first_largest_value_above_zero():
    assert best_of(np.array([0.5, 0.0, 0.7, 0.7, -1]), np.array([0, 1, 0, 0, 1]), 3).tolist() == [2, -1, -1]
