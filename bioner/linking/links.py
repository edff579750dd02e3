"""The three columns that linking sets, for some rows of a table of mentions."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from bioner.schema import MENTIONS


class Links(NamedTuple):
    concept_ids: pa.Array
    concept_name: pa.Array
    concept_confidence: pa.Array

    @classmethod
    def of(cls, rows: Sequence[tuple[Sequence[str], str | None, float | None]]) -> "Links":
        return cls(
            *(pa.array([row[at] for row in rows], MENTIONS.field(name).type) for at, name in enumerate(cls._fields))
        )


def with_links(mentions: pa.Table, rows: np.ndarray, links: Links) -> pa.Table:
    """`rows` are in ascending order."""
    places = np.arange(len(mentions))
    places[rows] = len(mentions) + np.arange(len(rows))
    for name, values in links._asdict().items():
        if len(rows) < len(mentions):
            values = pa.concat_arrays([*mentions[name].cast(values.type).chunks, values]).take(places)
        mentions = mentions.set_column(mentions.column_names.index(name), mentions.field(name), values)
    return mentions
