"""Keep STORE/concepts true: a row for each concept id that a mention has."""

from collections.abc import Iterator, Sequence
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from bioner.engine.in_process import InProcessEngine, engine_for
from bioner.engine.interface import Message, buckets_for, shard_groups
from bioner.io.folder import Folder
from bioner.schema import CONCEPTS
from bioner.store import layout
from bioner.store.files import read_table
from bioner.store.manifest import Manifest, StoredFile
from bioner.store.resources import Copies
from bioner.store.settings import LinkSettings
from bioner.store.transaction import Transaction
from bioner.tables import (
    opens_run,
    packed,
    rows_among,
    rows_without,
    split_by,
    unpacked,
    with_all_columns,
    with_columns,
)
from bioner.tasks.link import linker_for
from bioner.text.hashing import stable_hash

CONCEPTS_FILE = layout.table_file(layout.CONCEPTS, "concepts")
# The columns that are read are a small part of an annotation file.
_SHARE_READ = 8


def update_concepts(change: Transaction, anew: bool = False) -> None:
    before, manifest = change.before.manifest, change.manifest
    files = _annotation_files(manifest)
    anew |= _links(before) != _links(manifest)
    if not anew and files == _annotation_files(before):
        return
    engine = engine_for(change.engine, sum(file.size for file in files) // _SHARE_READ)
    groups = shard_groups(engine, files)
    buckets = buckets_for(groups)
    parts = engine.exchange("naming", partial(_send_ids, change.folder, buckets), groups, _join_ids, width=buckets)
    in_use = unpacked(parts) if parts else CONCEPTS.empty_table()
    stored = manifest.files.get(CONCEPTS_FILE)
    old = read_table(change.folder, stored) if stored and not anew else CONCEPTS.empty_table()
    new = _described(change, with_all_columns(rows_without(in_use, old["concept_id"], "concept_id"), CONCEPTS))
    table = pa.concat_tables([rows_among(old, in_use["concept_id"], "concept_id"), new]).sort_by("concept_id")
    change.remove([CONCEPTS_FILE])
    if len(table):
        change.put(change.staging().write_table(CONCEPTS_FILE, table.combine_chunks()))


def _annotation_files(manifest: Manifest) -> list[StoredFile]:
    return [file for _, file in sorted(manifest.files.items()) if file.facts and file.rows]


def _links(manifest: Manifest) -> list[LinkSettings]:
    """Those with full terminologies first, as they know most."""
    links = [own.link for _, own in sorted(manifest.sets.items()) if own.link]
    distinct = [link for number, link in enumerate(links) if link not in links[:number]]
    return sorted(distinct, key=lambda link: not link.terminologies)


def _described(change: Transaction, concepts: pa.Table) -> pa.Table:
    """Each id as the first linker that knows it describes it, or else as its mentions do."""
    if not len(concepts) or not (links := _links(change.manifest)):
        return concepts
    # A worker that has just linked has its linker open. Opening one here takes a second and 200 MB.
    engine = change.engine if change.engine.has_workers else InProcessEngine()
    return unpacked(engine.map("describing", partial(_describe, Copies.of(change.store), links), [packed(concepts)]))


def _describe(copies: Copies, links: Sequence[LinkSettings], rows: bytes) -> bytes:
    concepts, described = unpacked([rows]), []
    for link in links:
        known = linker_for(copies, link).concepts(concepts["concept_id"].to_pylist())
        known = known.filter(known["name"].is_valid())
        types = concepts["entity_type"].take(pc.index_in(known["concept_id"], concepts["concept_id"]))
        described.append(with_columns(known, entity_type=pc.coalesce(known["entity_type"], types)).cast(CONCEPTS))
        if not len(concepts := rows_without(concepts, known["concept_id"], "concept_id")):
            break
    return packed(pa.concat_tables([*described, concepts]))


def _send_ids(folder: Folder, buckets: int, files: Sequence[StoredFile]) -> Iterator[Message]:
    tables = (read_table(folder, file, ["concept_ids", "concept_name", "entity_type"]) for file in files)
    concepts = _distinct(pa.concat_tables(map(_ids_in, tables)))
    homes = pa.array(
        [stable_hash(concept_id) % buckets for concept_id in concepts["concept_id"].to_pylist()], pa.int32()
    )
    return (Message(bucket, packed(own)) for bucket, own in split_by(concepts, homes))


def _join_ids(bucket: int, messages: list[bytes]) -> Iterator[bytes]:
    yield packed(_distinct(unpacked(messages)))


def _ids_in(mentions: pa.Table) -> pa.Table:
    ids = mentions["concept_ids"].combine_chunks()
    rows = pc.list_parent_indices(ids)
    # A mention's `concept_name` is that of its first id.
    names = pc.if_else(opens_run(pa.chunked_array([rows])), mentions["concept_name"].take(rows), None)
    table = pa.table({"concept_id": ids.flatten(), "name": names, "entity_type": mentions["entity_type"].take(rows)})
    return table.group_by(table.column_names, use_threads=False).aggregate([])


def _distinct(concepts: pa.Table) -> pa.Table:
    concepts = concepts.sort_by([(column, "ascending") for column in concepts.column_names])
    return concepts.filter(opens_run(concepts["concept_id"]))
