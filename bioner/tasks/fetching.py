"""Read documents together with what several annotators say of them."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import partial

import pyarrow as pa

from bioner.engine.interface import Engine, Shared, shard_groups
from bioner.scoring.against_gold import Annotation, ComparedDocument
from bioner.store.annotation_sets import AnnotationFile, AnnotationSet, rows_among
from bioner.store.layout import DOCUMENTS, Store, shard_file
from bioner.tables import documents_of, mentions_by_document
from bioner.text.hashing import stable_hash


def read_files(store: Store, shard: str, names: Sequence[str]) -> dict[str, AnnotationFile]:
    return {name: file for name in names if (file := AnnotationSet(store, name).read(shard))}


def read_texts(store: Store, shard: str) -> pa.Table:
    return store.read_table(shard_file(DOCUMENTS, shard), ["doc_id", "text", "passages"])


def compared_documents(documents: pa.Table, files: Mapping[str, AnnotationFile]) -> Iterator[ComparedDocument]:
    """An annotator has an opinion of a document only if it looked at it."""
    doc_ids = documents["doc_id"].to_pylist()
    mentions = {name: mentions_by_document(rows_among(file.table, doc_ids)) for name, file in files.items()}
    for document in documents_of(documents):
        covered = {name: file.provenance.types_covering(document.doc_id) for name, file in files.items()}
        yield ComparedDocument(
            document,
            {name: Annotation(types, mentions[name][document.doc_id]) for name, types in covered.items() if types},
        )


def fetch(engine: Engine, store: Store, names: Sequence[str], doc_ids: Collection[str]) -> dict[str, ComparedDocument]:
    """These documents, brought to the driver."""
    return _collect(engine, store, names, partial(_listed, engine.share(frozenset(doc_ids))))


def sample(engine: Engine, store: Store, names: Sequence[str], one_in: int) -> dict[str, ComparedDocument]:
    """Chosen by id, so that the sample does not depend on how the store was built."""
    return _collect(engine, store, names, partial(_sampled, one_in))


def _collect(
    engine: Engine, store: Store, names: Sequence[str], wanted: Callable[[str], bool]
) -> dict[str, ComparedDocument]:
    found = engine.map("fetching", partial(_select, store, names, wanted), shard_groups(engine, store.shards()))
    return {entry.document.doc_id: entry for entries in found for entry in entries}


def _select(
    store: Store, names: Sequence[str], wanted: Callable[[str], bool], shards: Sequence[str]
) -> list[ComparedDocument]:
    found: list[ComparedDocument] = []
    for shard in shards:
        documents = read_texts(store, shard)
        if doc_ids := list(filter(wanted, documents["doc_id"].to_pylist())):
            found += compared_documents(rows_among(documents, doc_ids), read_files(store, shard, names))
    return found


def _listed(doc_ids: Shared[frozenset[str]], doc_id: str) -> bool:
    return doc_id in doc_ids.value


def _sampled(one_in: int, doc_id: str) -> bool:
    return stable_hash(doc_id) % one_in == 0
