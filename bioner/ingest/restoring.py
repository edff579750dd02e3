"""Rebuild damaged shards by reading their inputs again.

The records keep their rank, so they take their own places, and their mentions follow them as in any update.
"""

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from bioner.engine.in_process import engine_for
from bioner.formats.names import nlm_release, pmc_version
from bioner.formats.table import Origin
from bioner.ingest.listing import INPUTS, Listing, settings_of
from bioner.ingest.options import files_of, settings_in_ledger
from bioner.ingest.ranking import rank
from bioner.ingest.reading import read_inputs
from bioner.io.folder import concurrently
from bioner.store import layout
from bioner.store.files import read_table
from bioner.store.keys import KEYS, Key, bucket_of, inputs_of, text_digest
from bioner.store.ledger import LEDGER, UNKNOWN_OPTIONS, inputs_in_keys, read_ledger, rebuilt_ledger, sources_of
from bioner.store.shards import Shard
from bioner.store.transaction import Transaction
from bioner.tables import documents_of, is_among, packed, table_of, unpacked


@dataclass(frozen=True)
class DamagedShard:
    shard: Shard
    has_keys: bool
    has_documents: bool
    # The ledger's rows for its inputs that are still there, and the inputs that are not.
    inputs: pa.Table
    missing: list[str]


def rebuild_ledger(change: Transaction, faults: Collection[str]) -> None:
    """From the keys. The next ingest then reads every input once more, at its old rank."""
    shards = [shard for shard in change.store.shards(without_documents=True) if shard.keys.path not in faults]
    parts = engine_for(change.engine, sum(shard.keys.size for shard in shards)).map("listing", _inputs_of_shard, shards)
    change.put(change.staging().write_table(layout.LEDGER, rebuilt_ledger([unpacked([part]) for part in parts])))


def damaged_shards(change: Transaction, faults: Collection[str]) -> list[DamagedShard]:
    found, ledger = [], None
    for shard in change.store.shards(without_documents=True):
        has_keys = shard.keys.path not in faults
        has_documents = not (shard.documents and shard.documents.path in faults)
        if has_keys and has_documents:
            continue
        ledger = ledger or read_ledger(change.store)
        sources = sources_of(ledger)
        if has_keys:
            needed = set(inputs_of(read_table(shard.folder, shard.keys, ["source"])["source"].unique()).to_pylist())
            candidates = ledger.filter(pc.or_(is_among(sources, needed), is_among(ledger["path"], needed)))
        else:
            first, last = shard.keys.inputs or ("", "")
            candidates = ledger.filter(pc.and_(pc.greater_equal(sources, first), pc.less_equal(sources, last)))
            needed = {first, last}
            if has_documents:
                needed.update(inputs_of(shard.read_documents(["source_file"])["source_file"].unique()).to_pylist())
        present = candidates.filter(
            pa.array(concurrently(partial(_exists, change), candidates["path"].to_pylist()), pa.bool_())
        )
        missing = needed.difference(sources_of(present).to_pylist(), present["path"].to_pylist())
        found.append(DamagedShard(shard, has_keys, has_documents, present, sorted(missing)))
    return found


def restore_shards(change: Transaction, damaged: Collection[DamagedShard]) -> None:
    for entry in damaged:
        shard = entry.shard
        if not entry.has_keys and entry.has_documents and shard.documents:
            keys = change.staging().write_table(shard.keys.path, _keys_from_documents(shard))
            change.put(msgspec.structs.replace(keys, inputs=shard.keys.inputs))
        elif not entry.has_keys:
            change.remove(file.path for file in (shard.keys, shard.documents, *shard.sets.values()) if file)
    listing, rows = Listing(), {}
    for row in (row for entry in damaged for row in entry.inputs.to_pylist()):
        source, settings = row["source"] or row["path"], settings_of(row["path"], change.manifest.inputs)
        if row["options"] not in (None, UNKNOWN_OPTIONS):
            settings = settings.updated(settings_in_ledger(row["options"]))
        # Of an article in a PMC bucket, the version that was read before.
        version = pmc_version(source) if source.startswith("s3://") and not row["identity"] else None
        rows[source] = {
            "path": row["path"],
            "size": row["size"] or 0,
            "stamp": row["stamp"] or "",
            "named": False,
            "versions": str(version) if version else None,
            "settings": listing.number_of(settings),
            "generation": row["generation"],
        }
    inputs = pa.Table.from_pylist([rows[source] for source in sorted(rows)], INPUTS.append(LEDGER.field("generation")))
    outcomes, _ = read_inputs(change, inputs, listing)
    without_documents = [entry.shard.name for entry in damaged if entry.has_keys]
    rank(change, outcomes, pa.array([], pa.string()), change.manifest.baseline_year, without_documents)


def _exists(change: Transaction, path: str) -> bool:
    return bool(files_of(path, settings_of(path, change.manifest.inputs), change.folder.s3).entry(path))


def _inputs_of_shard(shard: Shard) -> bytes:
    return packed(inputs_in_keys(read_table(shard.folder, shard.keys)))


def _keys_from_documents(shard: Shard) -> pa.Table:
    """With the lowest rank that each record can have had, so that the same record, read again, takes its place."""
    keys = []
    for document in documents_of(shard.read_documents()):
        source = document.source_file or ""
        release = nlm_release(source) if document.pmid else None
        is_published = document.pmid or document.pmcid or document.doi
        origin = Origin.NLM if release else Origin.PUBLISHED if is_published else Origin.OWN_TEXT
        year, number = release or (0, 0)
        rank = (origin, year, document.version or 1, number, 0, source, 0)
        keys.append(Key(document.doc_id, *rank, False, text_digest(document), bucket_of(document.doc_id)))
    return table_of(keys, KEYS)
