"""MeSH has concepts of their own for some diseases where a drug caused them. Only the document can tell."""

import re

import numpy as np
import pyarrow as pa

from bioner.linking.catalogue import Catalogue
from bioner.linking.keys import CHEMICAL, DISEASE
from bioner.linking.queries import Queries
from bioner.linking.runs import find

_WHEN_CAUSED_BY_A_DRUG = {
    "MESH:D006505": "MESH:D056486",  # hepatitis
    "MESH:D006967": "MESH:D004342",  # hypersensitivity
    "MESH:D020734": "MESH:D010302",  # parkinsonism
    "MESH:D020820": "MESH:D004409",  # dyskinesia
    "MESH:D011618": "MESH:D011605",  # psychosis
}
# "Psychotic disorder" is a diagnosis of its own, whatever its sentence says.
_OPEN_TO_A_CAUSE = re.compile(r"hepatitis|sensitiv|allerg|parkinson|dyskines|psychos[ie]s", re.I)
_CAUSE = re.compile(r"induced|caus|due to|secondary to|associated|after|following|developed|side.effect|adverse", re.I)
# Either reading can be defended, so this one is never sure.
CONFIDENCE = 0.8


class SideEffects:
    def __init__(self, catalogue: Catalogue) -> None:
        general, caused = (
            catalogue.numbers(pa.array(ids)) for ids in zip(*_WHEN_CAUSED_BY_A_DRUG.items(), strict=True)
        )
        is_known = (general >= 0) & (caused >= 0) & ~catalogue.uses_lexicon[DISEASE]
        self._caused = dict(zip(general[is_known].tolist(), caused[is_known].tolist(), strict=True))
        self._general = general[is_known]

    def among(self, queries: Queries, concepts: np.ndarray, texts: pa.Array) -> dict[int, int]:
        """The queries with a sentence that has a chemical and a word such as "induced", and their new concepts."""
        found, mentions = {}, queries.mentions
        index, text = -1, ""
        for part in (find(self._general, concepts) >= 0)[queries.part_query].nonzero()[0].tolist():
            query, row = int(queries.part_query[part]), queries.part_mention[part]
            if mentions.text[row] != index:
                index, text = mentions.text[row], texts[mentions.text[row]].as_py()
                first, stop = np.searchsorted(mentions.text, [index, index + 1])
                chemicals = mentions.start[first:stop][mentions.entity_type[first:stop] == CHEMICAL]
            start, end = mentions.sentence_start[row], mentions.sentence_end[row]
            has_chemical = np.searchsorted(chemicals, start) < np.searchsorted(chemicals, end)
            if (
                has_chemical
                and _CAUSE.search(text, start, end)
                and _OPEN_TO_A_CAUSE.search(text, mentions.start[row], mentions.end[row])
            ):
                found[query] = self._caused[concepts[query]]
        return found
