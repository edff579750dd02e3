"""Map the labels of public corpora and other systems to bioner's."""

import re
from collections.abc import Mapping
from functools import lru_cache

from bioner.formats.concept_ids import curies_of, is_understood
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
    "variant": [
        "acidchange", "copynumbervariant", "dnaacidchange", "dnaallele", "dnamutation", "mutation", "othermutation",
        "proteinacidchange", "proteinallele", "proteinmutation", "sequencevariant", "snp", "variant", "variants",
        "vrnt",
    ],
}
# fmt: on
_TYPE_OF_LABEL = {label: entity_type for entity_type, labels in _USUAL_LABELS.items() for label in labels}
_PUBTATOR_LABELS = {entity_type: entity_type.title().replace("_", "") for entity_type in _USUAL_LABELS}


def pubtator_label(entity_type: str) -> str:
    """PubTator 3's label, such as CellLine. A type of the user's own stays as it is."""
    return _PUBTATOR_LABELS.get(entity_type, entity_type)


def entity_type_of(label: str, labels: Mapping[str, str]) -> str:
    """By the user's `labels`, else by the usual ones in any case. An unknown label is its own type."""
    return labels[label] if label in labels else _usual_type(label)


@lru_cache(1024)
def _usual_type(label: str) -> str:
    return _TYPE_OF_LABEL.get(re.sub(r"[\s_-]", "", label.lower()), label)


def relabelled(mentions: list[Mention], labels: Mapping[str, str]) -> list[Mention]:
    """With bioner's types and CURIEs, in order and without repeats. A label mapped to "" is left out."""
    unique: dict[tuple[int, int, str], Mention] = {}
    for mention in mentions:
        if entity_type := entity_type_of(mention.entity_type, labels):
            key = (mention.start_char, mention.end_char, entity_type)
            curies = _curies(mention.concept_ids, entity_type)
            if key in unique:
                curies = tuple(dict.fromkeys(unique[key].concept_ids + curies))
            is_unchanged = entity_type == mention.entity_type and curies == mention.concept_ids
            unique[key] = mention if is_unchanged else mention._replace(entity_type=entity_type, concept_ids=curies)
    return [unique[key] for key in sorted(unique)]


def joined(mentions: list[Mention]) -> list[Mention]:
    """The relabelled mentions of several records of one document, in order and without repeats."""
    return relabelled(mentions, {mention.entity_type: mention.entity_type for mention in mentions})


@lru_cache(1 << 14)
def _curies(raw_ids: tuple[str, ...], entity_type: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(curie for raw in raw_ids for curie in curies_of(raw, entity_type)))


def count_unknown_ids(mentions: list[Mention]) -> int:
    """How many of these relabelled mentions have an id that does not say which database it is from."""
    return sum(not all(map(is_understood, mention.concept_ids)) for mention in mentions)
