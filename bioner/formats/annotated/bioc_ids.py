"""Find the concept ids among a BioC annotation's infons. BioC leaves their names to each tool."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from bioner.formats.annotated.gold_spans import strings_of
from bioner.formats.concept_ids import in_database, prefix_of
from bioner.formats.labels import entity_type_of

# Infons that may hold an id of any database, in lower case and without separators. The first that has a value is used.
_GENERAL = ("identifier", "identifiers", "conceptid", "conceptids", "cui", "nativeid", "originalid", "tmvar")
_LAST_RESORT = ("normalizedid", "normalized", "dbid", "entityid", "concept", "accession")
_ID_SUFFIX = re.compile(r"(?<=.)(identifiers?|ids?|ui|accession)$")
# These may stand beside a mention of another type, as a gene's species does.
_TYPE_OF_DATABASE = {"NCBIGene": "gene", "NCBITaxon": "species"}
_OTHER_TYPES = ("gene", "cell_line", "variant")
# What tools are known to note about an annotation, other than its concept.
_NOT_AN_ID = re.compile(
    r"^id$|type|conf|score|prob|annotator|user|voter|name|term|text|form|note|comment|updated|created|date|time|start|end"
    r"|offset|length|index|sentence|passage|doc|pmid|pmc|source|resource|tool|model|version|homologene|group|count"
)
_LIKE_AN_ID = re.compile(r"[^\s\d]*\d\S*")


def ids_in(infons: Mapping[str, Any], label: str) -> list[str] | None:
    """None where an infon of unknown name seems to hold the only id."""
    values = {_plain(key): strings_of(value) for key, value in infons.items() if value not in (None, "", [])}
    if key := next(filter(values.__contains__, _GENERAL), None):
        return values[key]
    entity_type = entity_type_of(label, {})
    prefixes = {key: prefix for key in values if (prefix := prefix_of(key) or prefix_of(_ID_SUFFIX.sub("", key)))}
    own = {
        key: prefix
        for key, prefix in prefixes.items()
        if entity_type not in _OTHER_TYPES or _TYPE_OF_DATABASE.get(prefix, entity_type) == entity_type
    }
    if own:
        return [curie for key, prefix in own.items() for value in values[key] for curie in in_database(value, prefix)]
    if key := next(filter(values.__contains__, _LAST_RESORT), None):
        return values[key]
    unknown = (value for key in values.keys() - prefixes.keys() if not _NOT_AN_ID.search(key) for value in values[key])
    return None if any(map(_LIKE_AN_ID.fullmatch, unknown)) else []


@lru_cache(1024)
def _plain(key: str | None) -> str:
    return re.sub(r"[\s_.-]", "", str(key).lower())
