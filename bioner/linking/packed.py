"""Give mention strings the concept ids of a lexicon: by exact lookup of the normal form, or else by retrieval."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bioner.errors import BionerError
from bioner.linking.lexicon import lexicons_fingerprint, read_lexicons
from bioner.text.abbreviations import find_abbreviations
from bioner.text.terms import normal_forms
from bioner.text.tokens import code_points

# Below this cosine a mention stays unlinked. Chosen on dev data.
LEAST_SIMILARITY = 0.5
MOST_RETRIEVED = 3
_FORMS_AT_ONCE = 100_000
_FEATURES = 1 << 21


class Link(NamedTuple):
    concept_ids: tuple[str, ...]
    is_exact: bool


@dataclass(frozen=True)
class PackedLinker:
    fingerprints: dict[str, str]
    lexicons: dict[str, pa.Table]

    @classmethod
    def read(cls, files: Iterable[tuple[str, Path]]) -> "PackedLinker":
        lexicons = read_lexicons(files)
        for name, table in lexicons.items():
            lexicons[name] = table.filter(pc.greater(pc.list_value_length(table["concept_ids"]), 0)).combine_chunks()
            if not len(lexicons[name]):
                raise BionerError(f"the {name} lexicon has names but no ids; give each name a tab and its id")
        return cls({name: lexicons_fingerprint("linker", {name: table}) for name, table in lexicons.items()}, lexicons)

    def load(self, device: str = "cpu", threads: int | None = None) -> dict[str, "NameSearch"]:
        return {name: NameSearch(table) for name, table in self.lexicons.items()}


class NameSearch:
    """Retrieval ranks names by the cosine of their IDF-weighted terms and letter trigrams."""

    def __init__(self, lexicon: pa.Table) -> None:
        from scipy import sparse

        self._forms, self._concept_ids = lexicon["form"].chunk(0), lexicon["concept_ids"].chunk(0)
        starts = range(0, len(lexicon), _FORMS_AT_ONCE)
        features = sparse.vstack(
            [_features(self._forms[start : start + _FORMS_AT_ONCE].to_pylist()) for start in starts]
        )
        self._idf = np.log((len(lexicon) + 1) / (np.bincount(features.indices, minlength=_FEATURES) + 0.5)).astype(
            np.float32
        )
        self._postings = self._weighted(features).T.tocsr()  # [features, names]

    def link(self, strings: Sequence[str]) -> list[Link]:
        forms = normal_forms(strings)
        rows = pc.index_in(pa.array(forms, pa.string()), self._forms)
        links = [Link(tuple(ids or ()), bool(ids)) for ids in self._concept_ids.take(rows).to_pylist()]
        unknown = [index for index, link in enumerate(links) if not link.is_exact]
        for index, concept_ids in zip(unknown, self._retrieved([forms[index] for index in unknown]), strict=True):
            links[index] = Link(concept_ids, is_exact=False)
        return links

    def _retrieved(self, forms: list[str]) -> Iterator[tuple[str, ...]]:
        queries = self._weighted(_features(forms))
        # The scores of one query may cover most of the lexicon.
        step = max(5_000_000 // len(self._forms), 1)
        for start in range(0, len(forms), step):
            scores = queries[start : start + step] @ self._postings
            for row in range(scores.shape[0]):
                names, cosines = (
                    column[scores.indptr[row] : scores.indptr[row + 1]] for column in (scores.indices, scores.data)
                )
                names, cosines = names[cosines >= LEAST_SIMILARITY], cosines[cosines >= LEAST_SIMILARITY]
                best = self._concept_ids.take(names[np.lexsort((names, -cosines))[: 3 * MOST_RETRIEVED]])
                yield tuple(dict.fromkeys(best.flatten().to_pylist()))[:MOST_RETRIEVED]

    def _weighted(self, features: Any) -> Any:
        features.data = self._idf[features.indices]
        norms = np.sqrt(np.asarray(features.power(2).sum(axis=1)).ravel())
        features.data /= np.repeat(norms, np.diff(features.indptr))
        return features


def long_forms(text: str) -> dict[str, str]:
    """The long form of each short form that the text defines."""
    found = reversed(list(find_abbreviations(text)))
    return {text[short_start:short_end]: text[start:end] for short_start, short_end, start, end in found}


def best_link(own: Link, of_long_form: Link | None) -> tuple[str, ...]:
    """A document's own definition outranks the lexicon's idea of an acronym, but a guess at the definition does not."""
    if of_long_form is None or (own.is_exact and not of_long_form.is_exact and not of_long_form.concept_ids):
        return own.concept_ids
    return of_long_form.concept_ids


def _features(forms: list[str]) -> Any:
    """[forms, _FEATURES] hashed trigrams of the words between spaces, and the whole words."""
    from scipy import sparse

    text = "".join(f" {form} " for form in forms)
    codes = code_points(text).astype(np.uint64)
    row = np.repeat(np.arange(len(forms), dtype=np.int32), [len(form) + 2 for form in forms])
    is_gram = codes[1:-1] != ord(" ")
    grams = ((codes[:-2] * np.uint64(1_000_003) + codes[1:-1]) * np.uint64(1_000_003) + codes[2:])[is_gram]
    word_starts = np.flatnonzero(np.diff(is_gram, prepend=False) & is_gram)
    spread = grams * np.uint64(0x9E3779B97F4A7C15)
    spread ^= spread >> np.uint64(31)
    words = np.add.reduceat(spread, np.cumsum(is_gram)[word_starts] - 1) + np.uint64(1) if len(grams) else grams
    columns = (np.concatenate([spread, words]) * np.uint64(0xBF58476D1CE4E5B9) >> np.uint64(43)).astype(np.int32)
    rows = np.concatenate([row[1:-1][is_gram], row[word_starts + 1]])
    return sparse.csr_matrix((np.ones(len(rows), np.float32), (rows, columns)), shape=(len(forms), _FEATURES))
