"""Map the labels and concept ids of public corpora and other systems to bioner's."""

import re
from collections.abc import Mapping

from bioner.schema import Mention

# fmt: off
_USUAL_LABELS = {
    "chemical": ["ched", "chem", "chemical", "chemicalentity", "chemicals", "drug", "simplechemical"],
    "disease": [
        "compositemention", "disease", "diseaseclass", "diseaseorphenotypicfeature", "diseases", "diso", "modifier",
        "specificdisease",
    ],
    "gene": ["familyname", "gene", "geneorgeneproduct", "geneprotein", "genes", "prge", "protein"],
    "species": ["livb", "organism", "organismtaxon", "spe", "spec", "species"],
    "cell_line": ["cellline", "clln"],
}
# fmt: on
_TYPE_OF_LABEL = {label: entity_type for entity_type, labels in _USUAL_LABELS.items() for label in labels}
_PREFIX_OF_NUMBERS = {"gene": "NCBIGene", "species": "NCBITaxon", "disease": "OMIM"}
_NO_CONCEPT = frozenset({"", "-", "-1", "None"})
_CURIE = re.compile(r"[A-Za-z][\w.]*:[\w.:/-]+")


def entity_type_of(label: str, labels: Mapping[str, str]) -> str:
    """By the user's `labels`, else by the usual ones in any case. An unknown label is its own type."""
    return labels[label] if label in labels else _TYPE_OF_LABEL.get(re.sub(r"[\s_-]", "", label.lower()), label)


def relabelled(mentions: list[Mention], labels: Mapping[str, str]) -> list[Mention]:
    """With bioner's types and CURIEs, in order and without repeats. A label mapped to "" is left out."""
    unique: dict[tuple[int, int, str], Mention] = {}
    for mention in mentions:
        if entity_type := entity_type_of(mention.entity_type, labels):
            key = (mention.start_char, mention.end_char, entity_type)
            curies = [curie for raw in mention.concept_ids for curie in curies_of(raw, entity_type)]
            earlier = unique[key].concept_ids if key in unique else ()
            unique[key] = mention._replace(entity_type=entity_type, concept_ids=(*dict.fromkeys([*earlier, *curies]),))
    return [unique[key] for key in sorted(unique)]


def curies_of(raw: str, entity_type: str) -> list[str]:
    """The ids in a corpus's id field, such as `D001241|D003920` or `3630(Tax:9606)`."""
    if _CURIE.fullmatch(raw):
        return [raw]
    pieces = [piece.strip() for piece in re.split(r"[|,;+]", re.sub(r"\(Tax:\d+\)", "", raw))]
    if entity_type not in _USUAL_LABELS and not all(map(_CURIE.fullmatch, pieces)):
        pieces = [raw.strip()]  # the id of a variant, say, has separators of its own
    return [_curie(piece, entity_type) for piece in pieces if piece not in _NO_CONCEPT]


def _curie(identifier: str, entity_type: str) -> str:
    if re.fullmatch(r"[CD](\d{6}|\d{9})", identifier):
        return f"MESH:{identifier}"
    if identifier.startswith("CVCL_"):
        return identifier.replace("_", ":", 1)
    if identifier.isdecimal() and entity_type in _PREFIX_OF_NUMBERS:
        return f"{_PREFIX_OF_NUMBERS[entity_type]}:{identifier}"
    return identifier
