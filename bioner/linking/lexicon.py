"""A dictionary annotator's names in normal form, each with its concept id, as Arrow columns."""

import itertools
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bioner.fingerprints import fingerprint_of
from bioner.formats.labels import entity_type_of
from bioner.formats.lexicons.reading import lexicon_note, read_lexicon
from bioner.garbage import collection_paused
from bioner.tables import opens_run
from bioner.text.terms import normal_forms

_MOST_LISTED = 10
_NAMES_AT_ONCE = 100_000
_ACRONYM = r"^([A-Z]+s?|[A-Za-z][a-z]?[A-Z][A-Za-z]{0,3})$"


@collection_paused()
def read_lexicons(files: Iterable[tuple[str, Path]]) -> tuple[dict[str, pa.Table], list[str]]:
    """For each type, a row for each normal form: `form`, `concept_ids`, `is_acronym` and `listed_ids`.

    Of the ids listed for a form, `concept_ids` holds one: the earliest file's, then the one whose preferred name it
    is, then the one listed for it most often. It also gives a note on each file.
    """
    paths: dict[str, list[Path]] = {}
    for label, path in files:
        paths.setdefault(entity_type_of(label, {}), []).append(path)
    lexicons, notes = {}, []
    for entity_type in sorted(paths):
        tables = [_entries(path, number, entity_type) for number, path in enumerate(paths[entity_type])]
        for path, table in zip(paths[entity_type], tables, strict=True):
            concepts = pc.count_distinct(table["concept_id"].filter(pc.not_equal(table["concept_id"], "")))
            notes.append(lexicon_note(path, pc.count_distinct(table["name"]).as_py(), concepts.as_py()))
        lexicons[entity_type] = _merged(pa.concat_tables(tables))
    return lexicons, notes


@collection_paused()
def lexicons_fingerprint(method: str, lexicons: dict[str, pa.Table]) -> str:
    """Of the content, so that another path, packing or line end is the same lexicon. Stores of format 1 hold it."""
    digests = []
    for name, table in lexicons.items():
        content = pa.table(
            {"form": table["form"], "concept_ids": table["listed_ids"], "is_acronym": table["is_acronym"]}
        )
        digests.append(
            fingerprint_of(name, *(batch.to_pydict() for batch in content.combine_chunks().to_batches(_NAMES_AT_ONCE)))
        )
    return fingerprint_of(method, *digests)


def _entries(path: Path, file_number: int, entity_type: str) -> pa.Table:
    entries, tables = read_lexicon(path, entity_type), []
    while batch := list(itertools.islice(entries, _NAMES_AT_ONCE)):
        strings, concept_ids, preferred = zip(*batch, strict=True)
        names = pa.array(strings, pa.string())
        columns = {
            "name": names,
            "form": normal_forms(names),
            "concept_id": pa.array(concept_ids, pa.string()),
            "file": np.full(len(batch), file_number, np.int16),
            "preferred": preferred,
            "is_acronym": pc.match_substring_regex(names, _ACRONYM),
        }
        tables.append(pa.table(columns))
    return pa.concat_tables(tables)


def _merged(entries: pa.Table) -> pa.Table:
    entries = entries.filter(pc.field("form") != "")
    entries = entries.append_column("row", pa.array(np.arange(len(entries))))
    counted = [("file", "min"), ("row", "count"), ("preferred", "any"), ("row", "min"), ("is_acronym", "all")]
    pairs = entries.group_by(["form", "concept_id"], use_threads=False).aggregate(counted)
    order = {"form": 1, "file_min": 1, "row_count": -1, "preferred_any": -1, "row_min": 1}
    pairs = pairs.sort_by([(name, "ascending" if way > 0 else "descending") for name, way in order.items()])

    opens = opens_run(pairs["form"])
    starts, group = np.flatnonzero(opens), np.cumsum(opens) - 1
    has_id = pc.not_equal(pairs["concept_id"], "").to_numpy()
    is_best = np.zeros(len(pairs), bool)
    is_best[np.lexsort((~pairs["preferred_any"].to_numpy(), pairs["file_min"].to_numpy(), ~has_id, group))[starts]] = (
        True
    )

    def id_lists(is_kept: np.ndarray) -> pa.Array:
        offsets = np.append(0, np.cumsum(np.bincount(group[is_kept], minlength=len(starts)))).astype(np.int32)
        return pa.ListArray.from_arrays(offsets, pairs["concept_id"].combine_chunks().filter(is_kept))

    return pa.table(
        {
            "form": pairs["form"].combine_chunks().take(starts),
            "concept_ids": id_lists(has_id & is_best),
            "is_acronym": np.bincount(group, ~pairs["is_acronym_all"].to_numpy()) == 0,
            "listed_ids": id_lists(has_id & (np.arange(len(pairs)) - starts[group] < _MOST_LISTED)),
        }
    )
