"""Hold a listing against the ledger: which inputs the store has, under whatever path, and which are to be read."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bioner.engine.in_process import engine_for
from bioner.engine.interface import Shared
from bioner.formats.names import PACKED_SUFFIX
from bioner.ingest.input_files import InputBatch, input_batches
from bioner.ingest.listing import Listing, settings_of
from bioner.ingest.options import ledger_options, settings_in_ledger
from bioner.store.ledger import LEDGER, READER_VERSION, UNKNOWN_OPTIONS, sources_of
from bioner.store.settings import InputSettings
from bioner.store.transaction import Transaction
from bioner.tables import flags, is_among, packed, rows_among, rows_without, table_of, unpacked, with_columns

# The ledger may know a file by `known_as`: its own identity, or the one that it had before it was packed.
_IDENTITIES = pa.schema([(name, pa.string()) for name in ("path", "stamp", "identity", "known_as")])


@dataclass(frozen=True)
class Pending:
    # Rows of the listing, each with the `generation` by which its records rank.
    inputs: pa.Table
    # The inputs whose ids now come from another column, so that their earlier records must go.
    with_new_ids: pa.ChunkedArray


def with_moved_inputs(change: Transaction, listing: Listing, ledger: pa.Table) -> pa.Table:
    """The ledger, with the listed files whose content it knows: those moved, copied, packed or only touched."""
    if not len(ledger):
        return ledger
    inputs = listing.inputs.filter(listing.inputs["versions"].is_null())
    own = ledger.take(pc.index_in(inputs["path"], ledger["path"]))
    is_unchanged = flags(pc.equal(inputs["stamp"], own["stamp"]).fill_null(False))
    lacks_identity = flags(own["path"].is_valid()) & flags(own["identity"].is_null())
    may_be_known = ~is_unchanged & flags(pc.is_in(inputs["size"], ledger["size"].drop_null()))
    # A file that is about to be read anyway gets its identity then.
    is_current = flags(pc.equal(own["reader_version"], READER_VERSION).fill_null(False))
    new_paths = inputs["path"].filter(own["path"].is_null())
    newly_packed = new_paths.filter(is_among(pc.replace_substring_regex(new_paths, PACKED_SUFFIX, ""), ledger["path"]))
    may_be_known |= flags(is_among(inputs["path"], newly_packed))
    inputs = inputs.filter(may_be_known | (lacks_identity & is_unchanged & is_current))
    if not len(inputs):
        return ledger

    engine = engine_for(change.engine, pc.sum(inputs["size"]).as_py() // 16 + 1000 * len(inputs))
    task = partial(_identities, engine.share(frozenset(newly_packed.to_pylist())))
    found = unpacked(engine.map("comparing", task, input_batches(inputs, listing, change.folder.s3, engine.cores)))
    found = found.filter(found["identity"].is_valid())
    own_rows = pc.index_in(found["path"], ledger["path"])
    newest_first = rows_among(ledger, found["known_as"], "identity").sort_by([("generation", "descending")])
    own, twin = ledger.take(own_rows), newest_first.take(pc.index_in(found["known_as"], newest_first["identity"]))
    is_own = flags(
        pc.or_kleene(pc.equal(found["stamp"], own["stamp"]), pc.equal(found["identity"], own["identity"])).fill_null(
            False
        )
    )
    # A file that was overwritten with older content is an edit, and is read.
    is_twin = ~is_own & flags(pc.greater_equal(twin["generation"], own["generation"].fill_null(0)).fill_null(False))

    known = pa.concat_tables([own.filter(is_own), with_columns(twin, source=sources_of(twin)).filter(is_twin)])
    found = pa.concat_tables([found.filter(is_own), found.filter(is_twin)])
    sizes = inputs["size"].take(pc.index_in(found["path"], inputs["path"]))
    known = with_columns(known, path=found["path"], stamp=found["stamp"], identity=found["identity"], size=sizes)
    return pa.concat_tables([rows_without(ledger, known["path"], "path"), known.cast(LEDGER)])


def options_of_moved_folders(
    listing: Listing, ledger: pa.Table, remembered: Mapping[str, InputSettings]
) -> dict[str, InputSettings]:
    """For the folders without options whose moved files were all read with the same: their new files need those too."""
    moved = ledger.select(["path", "source", "options"]).drop_null()
    found = {}
    for place in listing.given.keys() - set(listing.inputs["path"].filter(listing.inputs["named"]).to_pylist()):
        options = set(moved["options"].filter(pc.starts_with(moved["path"], f"{place}/")).unique().to_pylist())
        if len(options := options - {UNKNOWN_OPTIONS}) == 1 and settings_of(place, remembered) == InputSettings():
            found[place] = settings_in_ledger(options.pop())
    return {place: own for place, own in found.items() if own.updated(listing.given[place]) != listing.given[place]}


def pending_inputs(listing: Listing, ledger: pa.Table, given: InputSettings, generation: int) -> Pending:
    """A file keeps the options that it was read with, apart from those that are `given` now."""
    inputs = listing.inputs
    rows = pc.index_in(inputs["path"], ledger["path"])
    is_unchanged = flags(pc.equal(inputs["stamp"], ledger["stamp"].take(rows)).fill_null(False))
    is_file = flags(inputs["versions"].is_null())
    is_due = ~is_unchanged | flags(pc.less(ledger["reader_version"].take(rows), READER_VERSION).fill_null(False))
    is_due |= is_file & flags(inputs["named"]) & flags(ledger["skipped"].take(rows).fill_null(False))

    options, numbers = ledger["options"].take(rows), inputs["settings"].to_numpy().copy()
    has_new_ids = np.zeros(len(inputs), bool)
    pairs = pa.table({"options": options, "number": numbers}).drop_null()
    for pair in pairs.group_by(["options", "number"], use_threads=False).aggregate([]).to_pylist():
        chosen = (
            is_file & flags(is_among(options, [pair["options"]])) & (inputs["settings"].to_numpy() == pair["number"])
        )
        is_known = pair["options"] != UNKNOWN_OPTIONS
        earlier = settings_in_ledger(pair["options"]) if is_known else InputSettings()
        now = earlier.updated(given)
        numbers[chosen] = listing.number_of(listing.settings[pair["number"]].updated(now))
        is_due |= chosen & (ledger_options(now) != ledger_options(earlier))
        has_new_ids |= chosen & (is_known and now.id_column != earlier.id_column)

    # Content that is read again keeps its rank, or it would undo the corrections that came after it. That includes a
    # file whose row was rebuilt from the keys, and so has no stamp.
    keeps_rank = is_unchanged | (flags(rows.is_valid()) & flags(ledger["stamp"].is_null().take(rows).fill_null(False)))
    generations = np.where(keeps_rank, ledger["generation"].take(rows).fill_null(0).to_numpy(), generation)
    inputs = with_columns(inputs, settings=numbers, generation=generations)
    return Pending(inputs if is_due.all() else inputs.filter(is_due), inputs["path"].filter(has_new_ids))


def _identities(newly_packed: Shared[frozenset[str]], batch: InputBatch) -> bytes:
    rows = []
    for file in batch:
        identity = file.identity()
        known_as = file.unpacked_identity() if identity and file.path in newly_packed.value else identity
        rows.append((file.entry.path, file.entry.stamp, identity, known_as))
    return packed(table_of(rows, _IDENTITIES))
