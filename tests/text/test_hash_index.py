import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from bioner.text.hash_index import HashIndex, Numbering, distinct_hashes

# Small ranges make equal hashes likely.
hashes = st.lists(st.integers(0, 9) | st.integers(2**64 - 9, 2**64 - 1) | st.integers(0, 2**64 - 1))


@given(hashes, hashes)
def test_an_index_finds_the_first_place_as_a_list_does(known, sought):
    found = HashIndex(np.array(known, np.uint64)).find(np.array(sought, np.uint64))
    assert found.tolist() == [known.index(one) if one in known else -1 for one in sought]


@given(hashes)
def test_distinct_hashes_are_numbered_in_the_order_of_a_dictionary(values):
    numbers, firsts = distinct_hashes(np.array(values, np.uint64))
    distinct = list(dict.fromkeys(values))
    assert numbers.tolist() == [distinct.index(one) for one in values]
    assert firsts.tolist() == [values.index(one) for one in distinct]


@given(st.lists(st.lists(st.integers(0, 9), max_size=8), max_size=4))
def test_a_value_keeps_its_number_from_batch_to_batch(batches):
    numbering, met = Numbering(), []
    for batch in batches:
        new = [value for value in dict.fromkeys(batch) if value not in met]
        met += new
        numbers, firsts = numbering.add(np.array(batch, np.uint64))
        assert firsts.tolist() == list(map(batch.index, new))
        assert numbers.tolist() == list(map(met.index, batch))
