"""The one rule that picks each document's current record.

Each version of a document has a winner, which may be a deletion. The current record is the best winner that is not.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bioner.formats.names import stem_and_suffix
from bioner.formats.table import Origin
from bioner.ingest.input_files import NAMING_SUFFIXES
from bioner.store import changes
from bioner.store.keys import RANK
from bioner.tables import flags, opens_run, with_columns

_NAMING_FILE = rf"(?i)\.({'|'.join(suffix[1:] for suffix in NAMING_SUFFIXES)})(\.(gz|bz2|xz))?$"


class Arrival(IntEnum):
    """Where a key comes from. Of two with the same rank, the higher wins."""

    STORED = 0
    EARLIER_VERSION = 1
    READ = 2


class NameClash(NamedTuple):
    """Two files with different texts whose names give the same id."""

    doc_id: str
    loser: str
    winner: str


class Verdicts(NamedTuple):
    # A row for each key that is new or that goes: `shard` and `row` say which, and the rest what becomes of it.
    table: pa.Table
    counts: dict[str, int]
    clashes: list[NameClash]


def verdicts_on(keys: pa.Table, baseline_year: int) -> Verdicts:
    """`keys` has every key of its documents, each with its `shard`, `row`, `arrival` and whether it is `withdrawn`."""
    order = [
        ("doc_id", "ascending"),
        ("withdrawn", "ascending"),
        *((name, "descending") for name in (*RANK, "arrival")),
    ]
    keys = keys.sort_by(order)
    opens = opens_run(keys["doc_id"])
    document, places = np.cumsum(opens) - 1, np.arange(len(keys))
    deleted, withdrawn = flags(keys["deleted"]), flags(keys["withdrawn"])
    arrival, origin = keys["arrival"].to_numpy(), keys["origin"].to_numpy()

    wins_version = np.zeros(len(keys), bool)
    wins_version[np.unique(document << 32 | keys["version"].to_numpy(), return_index=True)[1]] = True
    wins_version &= ~withdrawn
    # A retired record's key stays, as if NLM had deleted it.
    retired = wins_version & ~deleted & (origin == Origin.NLM) & (keys["release_year"].to_numpy() < baseline_year)
    candidates = np.flatnonzero(wins_version & ~deleted & ~retired)
    with_current, first = np.unique(document[candidates], return_index=True)
    current = np.full(opens.sum(), -1)
    current[with_current] = candidates[first]
    successor = current[document]  # [keys] the row of its document's current record, or -1
    is_current, has_successor = successor == places, successor >= 0

    def of_successor(column: str) -> pa.ChunkedArray:
        return keys[column].take(pa.array(successor, mask=~has_successor))

    # Only a PMID can be deleted, which brings its earlier version back.
    is_kept_back = wins_version & ~deleted & ~retired & ~is_current & (origin >= Origin.PUBLISHED)
    is_kept_back &= flags(pc.ascii_is_decimal(keys["doc_id"]))
    was_current = (arrival == Arrival.STORED) & ~deleted
    replaces = is_current & ~was_current & np.isin(document, document[was_current])
    leaves = ~is_current & ~(wins_version & deleted)
    same_text = flags(pc.equal(keys["text_digest"], of_successor("text_digest")).fill_null(False))
    is_read, is_removed = (arrival == Arrival.READ) & ~deleted, was_current & ~has_successor
    counts = {
        "added": is_read & is_current & ~replaces,
        "replaced": is_read & replaces,
        "superseded": is_read & ~is_current,
        "text_unchanged": was_current & leaves & same_text,
        "removed": is_removed,
        "removed_with_input": is_removed & withdrawn,
    }
    loses = leaves & ~deleted & ~withdrawn
    best_origin = origin[opens][document]
    table = with_columns(
        keys.select(["shard", "row"]),
        leaves=leaves,
        retired=retired,
        is_kept_back=is_kept_back,
        successor_shard=of_successor("shard"),
        same_text=same_text,
        change=pc.if_else(
            is_removed,
            changes.REMOVED,
            pc.if_else(replaces, changes.REVISED, pc.if_else(is_current, changes.ADDED, None)),
        ),
        id_is_taken=loses & (origin == Origin.OWN_TEXT) & (best_origin > Origin.OWN_TEXT),
    )
    rivals = pa.table([keys["doc_id"], keys["source"], of_successor("source")], names=NameClash._fields)
    return Verdicts(
        table.filter(leaves | (arrival != Arrival.STORED)),
        {name: int(chosen.sum()) for name, chosen in counts.items()},
        _name_clashes(rivals.filter(loses & has_successor & ~same_text & (origin == origin[successor]))),
    )


def _name_clashes(rivals: pa.Table) -> list[NameClash]:
    is_clash = flags(pc.not_equal(rivals["loser"], rivals["winner"]))
    for name in ("loser", "winner"):
        is_clash = is_clash & flags(pc.match_substring_regex(rivals[name], _NAMING_FILE))
    # A corpus in a .txt file has ids of its own.
    clashes = (NameClash(**row) for row in rivals.filter(is_clash).to_pylist())
    return [
        clash
        for clash in clashes
        if stem_and_suffix(clash.loser)[0] == stem_and_suffix(clash.winner)[0] == clash.doc_id
    ]
