"""Read documents together with what several annotators say of them."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from bioner.engine.in_process import engine_for
from bioner.engine.interface import Engine, Shared, shard_groups
from bioner.scoring.annotation import Annotation, ComparedDocument
from bioner.store.annotation_files import AnnotationFile, Coverage, Stretches
from bioner.store.keys import BUCKETS
from bioner.store.shards import TEXT_COLUMNS, Shard
from bioner.store.snapshot import Snapshot
from bioner.tables import annotations_table, documents_of, mentions_by_document, rows_among

# Picks some of a shard's ids, from a table of `doc_id` and `bucket`.
_Choice = Callable[[Shard, pa.Table], Collection[str]]
# Reads the files of some sets, by annotator.
SetReader = Callable[[Shard], Mapping[str, AnnotationFile]]


def annotations_in(files: Mapping[str, AnnotationFile], doc_ids: Sequence[str]) -> Iterator[dict[str, Annotation]]:
    """For each document, by annotator. An annotator that never looked at it has no entry."""
    mentions = {name: mentions_by_document(rows_among(file.table, doc_ids)) for name, file in files.items()}
    whole = {name: list(file.coverage.documents) for name, file in files.items() if file.coverage.is_complete}
    for doc_id in doc_ids:
        yield {
            name: Annotation(types, mentions[name].get(doc_id) or [], None, file.coverage.stretches.get(doc_id))
            for name, file in files.items()
            if (types := whole.get(name) or file.coverage.types_covering(doc_id))
        }


def file_of(annotations: Iterable[tuple[str, Annotation]], fingerprint: str, shard: Shard) -> AnnotationFile:
    """The reverse of `annotations_in`, for one annotator."""
    covered, mentions = defaultdict(list), []
    stretches: dict[str, Stretches] = {}
    for doc_id, annotation in annotations:
        for entity_type in annotation.entity_types:
            covered[entity_type].append(doc_id)
        if annotation.mentions:
            mentions.append((doc_id, annotation.mentions))
        if not annotation.saw_whole_text:
            by_type = {entity_type: annotation.stretches_for(entity_type) for entity_type in annotation.entity_types}
            stretches[doc_id] = {entity_type: own for entity_type, own in by_type.items() if own is not None}
    coverage = Coverage.of(covered, {doc_id: own for doc_id, own in stretches.items() if own}, shard.rows)
    return AnnotationFile(annotations_table(mentions), fingerprint, coverage)


def compared_documents(documents: pa.Table, files: Mapping[str, AnnotationFile]) -> Iterator[ComparedDocument]:
    return map(ComparedDocument, documents_of(documents), annotations_in(files, documents["doc_id"].to_pylist()))


def sets_named(names: Sequence[str]) -> SetReader:
    return partial(Shard.read_sets, annotators=names)


def fetch(
    engine: Engine, store: Snapshot, read_sets: SetReader, doc_ids: Collection[str]
) -> dict[str, ComparedDocument]:
    """These documents, brought to the driver. Only the shards that have one of them are opened."""
    shards = store.shards()
    engine = engine_for(engine, sum(shard.size for shard in shards))
    return _collect(engine, shards, read_sets, partial(_listed, engine.share(pa.array(doc_ids, pa.string()))))


def sample(engine: Engine, store: Snapshot, names: Sequence[str], size: int) -> dict[str, ComparedDocument]:
    """About `size` of the documents that two or more of these sets cover."""
    shards = [shard for shard in store.shards() if len(shard.sets.keys() & names) > 1]
    covered = ([facts.documents for facts in map(shard.facts, names) if facts] for shard in shards)
    # An estimate from above: no more than the largest set of a shard covers, nor than all the others together.
    shared = sum(min(sum(counts) - max(counts), max(counts)) for counts in covered)
    engine = engine_for(engine, sum(shard.size for shard in shards))
    return _collect(engine, shards, sets_named(names), partial(_shared_sample, names, size / max(shared, 1)))


def sampled_ids(ids: pa.Table, share: float) -> list[str]:
    """Chosen by id, so that the sample does not depend on how the store was built."""
    return ids.filter(pc.less(ids["bucket"], share * BUCKETS))["doc_id"].to_pylist()


def _collect(
    engine: Engine, shards: Sequence[Shard], read_sets: SetReader, choose: _Choice
) -> dict[str, ComparedDocument]:
    found = engine.map("fetching", partial(_select, read_sets, choose), shard_groups(engine, shards))
    return dict(sorted((entry.document.doc_id, entry) for entries in found for entry in entries))


def _select(read_sets: SetReader, choose: _Choice, shards: Sequence[Shard]) -> list[ComparedDocument]:
    found: list[ComparedDocument] = []
    for shard in shards:
        if doc_ids := choose(shard, shard.read_ids(["doc_id", "bucket"])):
            found += compared_documents(rows_among(shard.read_documents(TEXT_COLUMNS), doc_ids), read_sets(shard))
    return found


def _listed(doc_ids: Shared[pa.Array], shard: Shard, ids: pa.Table) -> list[str]:
    return rows_among(ids, doc_ids.value)["doc_id"].to_pylist()


def _shared_sample(names: Sequence[str], share: float, shard: Shard, ids: pa.Table) -> list[str]:
    doc_ids = sampled_ids(ids, share)
    files = shard.read_sets(names if doc_ids else []).values()
    return [doc_id for doc_id in doc_ids if sum(bool(file.coverage.types_covering(doc_id)) for file in files) > 1]
