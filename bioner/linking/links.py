"""The three columns that linking sets, for some rows of a table of mentions."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from bioner.linking.runs import taken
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


class Denoted(NamedTuple):
    """What some mentions denote. The first three fields have an entry for each id of each mention, in their order."""

    # The mention's row in its table.
    row: np.ndarray
    # A place in `concept_ids` and `names`.
    concept: np.ndarray
    probability: np.ndarray
    concept_ids: pa.Array
    names: pa.Array

    def plus(self, other: "Denoted") -> "Denoted":
        places = self.row.searchsorted(other.row)
        return Denoted(
            np.insert(self.row, places, other.row),
            np.insert(self.concept, places, other.concept + len(self.names)),
            np.insert(self.probability, places, other.probability),
            pa.concat_arrays([self.concept_ids, other.concept_ids]),
            pa.concat_arrays([self.names, other.names]),
        )

    def links(self, rows: np.ndarray) -> Links:
        """`rows` are in ascending order, and hold all of `self.row`."""
        bounds = np.zeros(len(rows) + 1, np.int32)
        np.bincount(self.row, minlength=rows[-1] + 1)[rows].cumsum(out=bounds[1:])
        is_unlinked = bounds[:-1] == bounds[1:]
        first = np.where(is_unlinked, -1, bounds[:-1])
        return Links(
            pa.ListArray.from_arrays(pa.array(bounds), self.concept_ids.take(self.concept)),
            self.names.take(pa.array(taken(self.concept, first), mask=is_unlinked)),
            pa.array(taken(self.probability, first), mask=is_unlinked),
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
