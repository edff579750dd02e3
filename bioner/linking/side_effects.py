"""MeSH has concepts of their own for some diseases where a drug caused them. Only the document can tell."""

import re
from enum import IntEnum

import numpy as np
import pyarrow as pa

from bioner.linking.catalogue import Catalogue
from bioner.linking.choosing import Answers
from bioner.linking.keys import CHEMICAL, DISEASE
from bioner.linking.queries import Queries
from bioner.linking.runs import find

# The names that may be of either, the concept for any cause, and the concept where a drug is the cause.
# "Psychotic disorder" is a diagnosis of its own, whatever its sentence says.
_WITHOUT_AND_WITH_A_DRUG = [
    (r"hepatitis", "MESH:D006505", "MESH:D056486"),
    (r"damage|injur|dysfunction|impair|lesion|abnormal", "MESH:D008107", "MESH:D056486"),
    (r"sensitiv|allerg", "MESH:D006967", "MESH:D004342"),
    (r"parkinson", "MESH:D020734", "MESH:D010302"),
    (r"dyskines", "MESH:D020820", "MESH:D004409"),
    (r"psychos[ie]s", "MESH:D011618", "MESH:D011605"),
]
_NAMES_A_DRUG = re.compile(r"drug|toxic|induced|tardive|secondary|chemical|medica|dopa", re.I)
_NAMES_A_CLASS = re.compile(r"allergic.*(?:disease|disorder)", re.I)
_CAUSE = re.compile(r"induced|caus|due to|secondary to|associated|after|following|developed|side.effect|adverse", re.I)
# Either reading can be defended, so one that the document decides is never sure.
_CONFIDENCE = 0.8


class _Drug(IntEnum):
    """What a mention's sentence says of a drug as the cause. The strongest holds for the document."""

    ABSENT = 0
    POSSIBLE = 1
    BLAMED = 2


class SideEffects:
    def __init__(self, catalogue: Catalogue) -> None:
        names, *ids = zip(*_WITHOUT_AND_WITH_A_DRUG, strict=True)
        general, caused = (catalogue.numbers(pa.array(own)).tolist() for own in ids)
        self._pairs = [
            (re.compile(name, re.I), pair)
            for name, pair in zip(names, zip(general, caused, strict=True), strict=True)
            if min(pair) >= 0 and not catalogue.uses_lexicon[DISEASE]
        ]
        self._concepts = np.array([pair for _, pair in self._pairs], np.int64).ravel()

    def decide(self, answers: Answers, queries: Queries, texts: pa.Array) -> None:
        """Changes `answers`. Where the ranker is torn between the two concepts, their probabilities are added."""
        for query, (drug, (general, caused)) in self._drugs(answers.concept, queries, texts).items():
            concept, probability = answers.concept[query], answers.probability[query]
            meant = (general, concept, caused)[drug]
            if meant != concept or probability < _CONFIDENCE:
                probability += answers.rival_probability[query] * (answers.rival[query] in (general, caused))
                answers.concept[query], answers.probability[query] = meant, min(probability, _CONFIDENCE)

    def _drugs(
        self, concepts: np.ndarray, queries: Queries, texts: pa.Array
    ) -> dict[int, tuple[_Drug, tuple[int, int]]]:
        """For each query that may be of either concept, what its document says, and the two concepts."""
        found: dict[int, tuple[_Drug, tuple[int, int]]] = {}
        mentions, index, text = queries.mentions, -1, ""
        for part in (find(self._concepts, concepts) >= 0)[queries.part_query].nonzero()[0].tolist():
            query, row = int(queries.part_query[part]), queries.part_mention[part]
            if mentions.text[row] != index:
                index, text = mentions.text[row], texts[mentions.text[row]].as_py()
                first, stop = np.searchsorted(mentions.text, [index, index + 1])
                chemicals = mentions.start[first:stop][mentions.entity_type[first:stop] == CHEMICAL]
            name, concept = text[mentions.start[row] : mentions.end[row]], int(concepts[query])
            if pair := next((pair for names, pair in self._pairs if concept in pair and names.search(name)), None):
                start, end = mentions.sentence_start[row], mentions.sentence_end[row]
                if chemicals.searchsorted(start) < chemicals.searchsorted(end) and not _NAMES_A_CLASS.search(name):
                    drug = _Drug.BLAMED if _CAUSE.search(text, start, end) else _Drug.POSSIBLE
                else:
                    drug = _Drug.POSSIBLE if _NAMES_A_DRUG.search(name) else _Drug.ABSENT
                found[query] = max((drug, pair), found.get(query, (drug, pair)))
        return found
