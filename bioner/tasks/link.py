"""Give an annotation set's mentions concept ids. A shuffle by string sees that each distinct one is resolved once."""

import time
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from bioner.engine.interface import Messages, Shared
from bioner.engine.worker_cache import load_once
from bioner.errors import BionerError
from bioner.linking.linker import Link, PackedLinker, best_link, long_forms
from bioner.store.annotation_sets import AnnotationFile, AnnotationSet, Provenance
from bioner.store.layout import DOCUMENTS, shard_file
from bioner.store.writer import Writer
from bioner.text.hashing import stable_hash

_SHARDS_PER_BUCKET = 10
# A mention's type, its string, and the long form that its document gives that string.
_Query = tuple[str, str, str | None]


@dataclass(frozen=True)
class _Linking:
    annotation_set: AnnotationSet
    linker: Shared[PackedLinker]
    fingerprints: dict[str, str]
    buckets: int

    def send_strings(self, shard: str) -> Messages:
        buckets = defaultdict(set)
        for entity_type, *strings in set(self._read(shard)[1].values()):
            for string in filter(None, strings):
                buckets[stable_hash(string) % self.buckets].add((entity_type, string))
        # A shard with nothing to resolve must still be marked as linked.
        yield from ((bucket, (shard, strings)) for bucket, strings in (buckets or {0: set()}).items())

    def resolve(self, bucket: int, requests: list[tuple[str, set[tuple[str, str]]]]) -> Messages:
        linkers, _ = load_once(tuple(self.fingerprints.items()), lambda: self.linker.value.load())
        wanted = set().union(*(strings for _, strings in requests))
        links: dict[tuple[str, str], Link] = {}
        for entity_type, linker in linkers.items():
            own = [key for key in wanted if key[0] == entity_type]
            links.update(zip(own, linker.link([string for _, string in own]), strict=True))
        yield from ((shard, {key: links[key] for key in strings}) for shard, strings in requests)

    def rewrite(self, shard: str, answers: list[dict[tuple[str, str], Link]]) -> Messages:
        links = {key: link for answer in answers for key, link in answer.items()}
        file, queries = self._read(shard)
        concept_ids = file.table["concept_ids"].to_pylist()
        for row, (entity_type, mention, long_form) in queries.items():
            concept_ids[row] = best_link(
                links[entity_type, mention], links[entity_type, long_form] if long_form else None
            )
        column = file.table.schema.get_field_index("concept_ids")
        table = file.table.set_column(column, "concept_ids", pa.array(concept_ids, pa.list_(pa.string())))
        old = file.provenance
        provenance = Provenance(
            old.fingerprint, old.coverage, linkers={**old.linkers, **self.fingerprints}, inputs=old.inputs
        )
        self.annotation_set.write(shard, AnnotationFile(table, provenance))
        yield shard, Counter(mentions=len(queries), linked=sum(bool(concept_ids[row]) for row in queries))

    def _read(self, shard: str) -> tuple[AnnotationFile, dict[int, _Query]]:
        file = self.annotation_set.read(shard)
        assert file
        documents = self.annotation_set.store.read_table(shard_file(DOCUMENTS, shard), ["doc_id", "text"]).to_pydict()
        defined = dict(zip(documents["doc_id"], map(long_forms, documents["text"]), strict=True))
        rows = zip(*(file.table[name].to_pylist() for name in ("doc_id", "entity_type", "mention")), strict=True)
        return file, {
            row: (entity_type, mention, defined[doc_id].get(mention))
            for row, (doc_id, entity_type, mention) in enumerate(rows)
            if entity_type in self.fingerprints
        }


def link(writer: Writer, name: str, linker: PackedLinker) -> dict[str, Any]:
    started, engine = time.monotonic(), writer.engine
    annotation_set = AnnotationSet(writer.store, name).required()
    footers = annotation_set.from_footers(lambda _, made: (list(made.coverage), made.linkers))
    covered = {entity_type for entity_types, _ in footers.values() for entity_type in entity_types}
    if covered and (unknown := sorted(linker.fingerprints.keys() - covered)):
        raise BionerError(f"the annotator {name} has no type {unknown[0]} to link; it has {', '.join(sorted(covered))}")
    due = [shard for shard, (_, linked) in footers.items() if not linker.fingerprints.items() <= linked.items()]
    counts: Counter[str] = Counter()
    if due:
        writer.about_to_change()
        buckets = max(engine.cores, len(due) // _SHARDS_PER_BUCKET)
        linking = _Linking(annotation_set, engine.share(linker), linker.fingerprints, buckets)
        for _, result in engine.exchange(
            "linking", linking.send_strings, due, linking.resolve, linking.rewrite, width=buckets
        ):
            counts += result
    writer.summary["link"] = summary = {
        "annotator": name,
        "linkers": linker.fingerprints,
        "shards": len(due),
        "mentions": counts["mentions"],
        "linked": counts["linked"],
        "seconds": round(time.monotonic() - started, 2),
    }
    return summary
