import pyarrow as pa
import pytest

from bioner.schema import Mention
from bioner.tables import annotations_table, mentions_of

MENTIONS = [
    Mention(0, 3, "TNF", "gene"),
    Mention(4, 9, "Aβ42", "gene", 0.5, ("A", "B"), ("one",), 0, 9, "amyloid", 0.25),
    Mention(4, 9, "Aβ42", "chemical", 1.0, ("AB",), ("one", "two"), 0, 9, None, 0.75),
]


@pytest.mark.parametrize("repeats", [1, 1000])
def test_mentions_come_back_from_short_and_long_tables(repeats):
    table = annotations_table([("1", MENTIONS * repeats)])
    assert mentions_of(pa.concat_tables([table[1:], table])) == (MENTIONS * 2 * repeats)[1:]
