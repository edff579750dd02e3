"""The names of one entity type in normal form, each with its concept ids, as Arrow columns."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bioner.fingerprints import fingerprint_of
from bioner.formats.labels import entity_type_of
from bioner.formats.lexicons.reading import read_lexicon
from bioner.tables import opens_run
from bioner.text.terms import normal_forms

MOST_CONCEPTS = 10
_NAMES_AT_ONCE = 100_000
_ACRONYM = re.compile(r"[A-Z]+s?|[A-Za-z][a-z]?[A-Z][A-Za-z]{0,3}")


def read_lexicons(files: Iterable[tuple[str, Path]]) -> dict[str, pa.Table]:
    """For each type, a row for each normal form: `form`, `concept_ids` (best first) and `is_acronym`.

    A form's best concept is that of the earliest file, then the one listed for it most often, then the one whose
    preferred name it is.
    """
    paths: dict[str, list[Path]] = {}
    for label, path in files:
        paths.setdefault(entity_type_of(label, {}), []).append(path)
    return {name: _merged(pa.concat_tables(_entries(paths[name], name))) for name in sorted(paths)}


def lexicons_fingerprint(method: str, lexicons: dict[str, pa.Table]) -> str:
    """Of the content, so that another path, packing or line end is the same lexicon."""
    digests = [
        fingerprint_of(name, *(batch.to_pydict() for batch in table.combine_chunks().to_batches(_NAMES_AT_ONCE)))
        for name, table in lexicons.items()
    ]
    return fingerprint_of(method, *digests)


def _entries(paths: Sequence[Path], entity_type: str) -> Iterator[pa.Table]:
    for number, path in enumerate(paths):
        entries = read_lexicon(path, entity_type)
        while batch := list(itertools.islice(entries, _NAMES_AT_ONCE)):
            names, concept_ids, preferred = zip(*batch, strict=True)
            yield pa.table(
                {
                    "form": normal_forms(names),
                    "concept_id": pa.array(concept_ids, pa.string()),
                    "file": np.full(len(batch), number, np.int16),
                    "preferred": preferred,
                    "is_acronym": [bool(_ACRONYM.fullmatch(name)) for name in names],
                }
            )


def _merged(entries: pa.Table) -> pa.Table:
    entries = entries.filter(pc.field("form") != "")
    entries = entries.append_column("row", pa.array(np.arange(len(entries))))
    counted = [("file", "min"), ("row", "count"), ("preferred", "any"), ("row", "min"), ("is_acronym", "all")]
    pairs = entries.group_by(["form", "concept_id"], use_threads=False).aggregate(counted)
    order = {"form": 1, "file_min": 1, "row_count": -1, "preferred_any": -1, "row_min": 1}
    pairs = pairs.sort_by([(name, "ascending" if way > 0 else "descending") for name, way in order.items()])

    forms = pairs["form"].combine_chunks()
    opens = opens_run(pairs["form"])
    starts = np.flatnonzero(opens)
    group = np.cumsum(opens) - 1
    kept = (np.arange(len(forms)) - starts[group] < MOST_CONCEPTS) & pc.not_equal(pairs["concept_id"], "").to_numpy()
    offsets = np.concatenate([[0], np.cumsum(np.bincount(group[kept], minlength=len(starts)))]).astype(np.int32)
    return pa.table(
        {
            "form": forms.take(starts),
            "concept_ids": pa.ListArray.from_arrays(offsets, pairs["concept_id"].combine_chunks().filter(kept)),
            "is_acronym": np.bincount(group, ~pairs["is_acronym_all"].to_numpy()) == 0,
        }
    )
