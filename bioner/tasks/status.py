"""What a store holds, from its footers and small files alone."""

from typing import Any

from bioner.store import layout
from bioner.store.annotation_sets import AnnotationSet, Provenance
from bioner.store.layout import Store, concurrently, shard_file

QUARANTINE_ROWS_SHOWN = 20
_RUNS_SEARCHED = 50


def store_status(store: Store) -> dict[str, Any]:
    store.state()
    sizes, quarantine = store.row_counts(), store.row_counts(layout.QUARANTINE)
    examples: list[dict[str, Any]] = []
    # What is wrong with the inputs comes first.
    for name in sorted(quarantine, key=lambda name: name != "inputs"):
        if len(examples) < QUARANTINE_ROWS_SHOWN:
            examples += store.read_table(shard_file(layout.QUARANTINE, name))[
                : QUARANTINE_ROWS_SHOWN - len(examples)
            ].to_pylist()
    return {
        "finished": store.exists(layout.SUCCESS),
        "documents": sum(sizes.values()),
        "shards": len(sizes),
        "annotators": [_set_status(AnnotationSet(store, name), sizes) for name in store.annotators()],
        "quarantined": sum(quarantine.values()),
        "quarantine": examples,
        **_last_runs(store),
    }


def _set_status(annotation_set: AnnotationSet, sizes: dict[str, int]) -> dict[str, Any]:
    def covered(shard: str, provenance: Provenance) -> tuple[list[str], int]:
        listed = [doc_ids for doc_ids in provenance.coverage.values() if doc_ids is not None]
        documents = sizes.get(shard, 0) if len(listed) < len(provenance.coverage) else len(frozenset().union(*listed))
        return list(provenance.coverage), documents

    description, shards = annotation_set.description(), annotation_set.from_footers(covered).values()
    return {
        "name": annotation_set.name,
        "method": description.method if description else "unfinished",
        "entity_types": sorted({name for entity_types, _ in shards for name in entity_types}),
        "documents": sum(documents for _, documents in shards),
        "mentions": sum(annotation_set.store.row_counts(annotation_set.folder).values()),
    }


def _last_runs(store: Store) -> dict[str, Any]:
    paths = [f"runs/{run}/summary.json" for run in store.files.names(store.path("runs"))[-_RUNS_SEARCHED:]]
    summaries = concurrently(store.read_json, filter(store.exists, paths))
    return {
        f"last_{step}": next(
            (run[step] | {"started": run["started"]} for run in reversed(summaries) if step in run), None
        )
        for step in ("ingest", "annotate")
    }
