"""From store format 1 to format 2, as the first step of a transaction. Every file is written anew, with checksums."""

import re
import uuid
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from bioner.engine.interface import shard_groups
from bioner.fingerprints import fingerprint_of
from bioner.store import layout, quarantine
from bioner.store.files import read_bytes, read_table
from bioner.store.format_1 import damaged
from bioner.store.keys import input_range
from bioner.store.ledger import inputs_in_keys, rebuilt_ledger
from bioner.store.manifest import StoredFile
from bioner.store.sentences import with_sentences
from bioner.store.settings import InputSettings
from bioner.store.shards import Shard
from bioner.store.staging import Outcome, Staging, keeping_facts
from bioner.store.transaction import Transaction
from bioner.tables import with_columns

_INPUTS = "migrated-inputs"
_SECTION_OF_KIND = {"title": "title", "abstract": "abstract", "other_abstract": "abstract"}
_IMPORT_FILE = re.compile(r"import-(.+)-[0-9a-f]{8}-(?:files|\d{6}-\w+)")


def migrate(change: Transaction) -> None:
    if change.manifest.format_version == layout.FORMAT_VERSION:
        return
    store, staging = change.store, change.staging("migration")
    shards = store.shards(without_documents=True)
    old_files = list(change.manifest.files.values())
    old_quarantine = store.files_in(layout.QUARANTINE)
    # Placeholders and descriptions are made anew, and the files of a set that was half deleted go.
    change.remove(file.path for file in old_files)
    work = {fingerprint_of(shard.name, shard.size, sorted(map(repr, shard.sets.values()))): shard for shard in shards}
    change.run_tasks("migrating", staging, partial(_migrate_shard, staging), change.resume(staging, work))

    convert = partial(_migrate_quarantine, staging, frozenset(change.manifest.sets))
    with_rows = [file for file in old_quarantine if file.rows]
    change.take(change.engine.map("migrating", convert, shard_groups(change.engine, with_rows)))
    change.update_quarantine()
    for file in old_files:
        if file.path == layout.LEDGER:
            stamps = read_table(change.folder, file)
            inputs = [read_table(change.folder, part) for part in change.parts(_INPUTS)]
            change.put(staging.write_table(layout.LEDGER, rebuilt_ledger(inputs, stamps)))
            change.manifest.inputs |= _licences_by_bucket(stamps)
        elif file.path.endswith(layout.SET_STATISTICS) and layout.annotator_of(file.path) in change.manifest.sets:
            change.put(staging.write(file.path, read_bytes(change.folder, file)))
    change.manifest.shards_of_format_1 = tuple(shard.name for shard in change.before.shards(without_documents=True))
    change.manifest.store_id, change.manifest.format_version = uuid.uuid4().hex, layout.FORMAT_VERSION
    change.notes.append(f"The store now has format {layout.FORMAT_VERSION}, which earlier releases cannot open.")


def _migrate_shard(staging: Staging, shard: Shard) -> Outcome:
    keys, documents = read_table(shard.folder, shard.keys), shard.read_documents()
    if keys.filter(pc.invert(keys["deleted"]))["doc_id"] != documents["doc_id"]:
        cause = "the file does not fit its keys" if shard.documents else "the file is missing"
        raise damaged(shard.folder, layout.table_file(layout.DOCUMENTS, shard.name), cause)
    files = [msgspec.structs.replace(staging.write_table(shard.keys.path, keys), inputs=input_range(keys))]
    if shard.documents:
        files.append(staging.write_table(shard.documents.path, _with_known_fields(documents)))
    for name, old in shard.read_sets(list(shard.sets)).items():
        new = staging.write_set(name, shard.name, replace(old, table=with_sentences(old.table, documents)), shard.rows)
        files.append(keeping_facts(new, shard.sets[name], revision=True))
    return Outcome(files, parts=[staging.write_table(f"{_INPUTS}/{shard.name}", inputs_in_keys(keys))])


def _with_known_fields(documents: pa.Table) -> pa.Table:
    """The sections of a body, and that a record is not retracted, are known only once its input is read again."""
    passages = documents["passages"].combine_chunks()
    fields = dict(zip(passages.type.value_type.names, passages.values.flatten(), strict=True))
    kinds, sections = pa.array(_SECTION_OF_KIND.keys()), pa.array(_SECTION_OF_KIND.values())
    fields["section"] = sections.take(pc.index_in(fields["kind"], kinds))
    structs = pa.StructArray.from_arrays(list(fields.values()), list(fields))
    retracted = ["Retracted Publication" in own or None for own in documents["publication_types"].to_pylist()]
    return with_columns(
        documents,
        passages=pa.ListArray.from_arrays(passages.offsets, structs),
        retracted=pa.array(retracted, pa.bool_()),
    )


def _migrate_quarantine(staging: Staging, annotators: frozenset[str], files: Sequence[StoredFile]) -> Outcome:
    problems = defaultdict(list)
    for file in files:
        imported = _IMPORT_FILE.fullmatch(layout.name_of(file.path))
        for source, position, reason in zip(*read_table(staging.folder, file).to_pydict().values(), strict=True):
            # A mention whose text an update changed has its set for a source.
            set_in_source = source.removeprefix("annotator=") if source.startswith("annotator=") else ""
            annotator = imported[1] if imported else set_in_source
            subject = quarantine.subject_of(source, reason)
            if position is None and subject == source:
                owner = quarantine.FAILED_FILES
            else:
                owner = quarantine.set_owner(annotator) if annotator else quarantine.RECORDS
            if not annotator or annotator in annotators:
                problems[owner].append(quarantine.Problem(subject, source, position, reason))
    return Outcome(
        parts=[part for owner, own in problems.items() for part in quarantine.stage_problems(staging, owner, own)]
    )


def _licences_by_bucket(stamps: pa.Table) -> dict[str, InputSettings]:
    """Format 1 ends the stamp of an article in a PMC bucket with the licences that were asked for."""
    buckets = pc.extract_regex(stamps["path"], r"^(?P<bucket>s3://[^/]+)/PMC\d+\.\d+/PMC[\d.]+\.xml$")
    codes = pc.extract_regex(stamps["stamp"], r" (?P<codes>[A-Z0-9,]+)$")
    pairs = pa.table({"bucket": pc.struct_field(buckets, 0), "codes": pc.struct_field(codes, 0)}).drop_null()
    distinct = pairs.group_by(["bucket", "codes"], use_threads=False).aggregate([]).to_pylist()
    return {row["bucket"]: InputSettings(licenses=tuple(row["codes"].split(","))) for row in distinct}
