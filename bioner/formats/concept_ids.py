"""Concept ids as corpora and other systems write them, turned into CURIEs such as `NCBIGene:351`, and back."""

import re
from collections.abc import Sequence
from functools import lru_cache

_CURIE = re.compile(r"[A-Za-z][\w.]*:[\w.:/-]+")
_IN_OUR_FORM = re.compile(r"(?:MESH|NCBIGene|NCBITaxon|CVCL|CHEBI|OMIM):[A-Z]{0,2}\d[A-Z\d]*")
_NO_CONCEPT = frozenset({"", "-", "-1", "none", "null", "nil", "nan", "n/a", "cui-less", "unknown"})
_SPECIES_OF_GENE = re.compile(r"\((?:Tax|Species):\s*\d+\)", re.I)
_SEPARATOR = re.compile(r"[|,;+]")
_MESH = re.compile(r"[CD](\d{6}|\d{9})")
_UMLS = re.compile(r"C\d{7}")
_OBO_STYLE = re.compile(r"(?:https?://purl\.obolibrary\.org/obo/([A-Za-z]+)|(CVCL|OMIM|MONDO|CHEBI|NCBITaxon))_(\w+)")
_PREFIX_OF_NUMBERS = {"gene": "NCBIGene", "species": "NCBITaxon", "disease": "OMIM"}

# Other spellings of a database's name, in lower case and without separators.
# fmt: off
_SPELLINGS = {
    "MESH": ["mesh", "msh"],
    "NCBIGene": ["entrez", "entrezgene", "gene", "geneid", "ncbigene"],
    "NCBITaxon": ["ncbitax", "ncbitaxon", "ncbitaxonomy", "species", "tax", "taxid", "taxon", "taxonomy", "txid"],
    "CVCL": ["cellosaurus", "cvcl"],
    "dbSNP": ["dbsnp", "rs", "rs#", "rsid"],
    "OMIM": ["mim", "omim"],
    "UMLS": ["cui", "umls"],
    "UniProtKB": ["uniprot", "uniprotkb"],
    **{prefix: [prefix.lower()] for prefix in ("CHEBI", "DOID", "DrugBank", "HGNC", "MONDO")},
}
# fmt: on
_PREFIX_OF_SPELLING = {spelling: prefix for prefix, spellings in _SPELLINGS.items() for spelling in spellings}

_RS_NUMBER = re.compile(r"(?:^|[;:|,])\s*(?:rs#?:?)?(?:(?<=[sS#])|(?<=#:))(\d+(?:[|,]\d+)*)(?=$|[;|,])", re.I)
# HGVS itself has semicolons only in brackets, as in c.[76A>C;83G>C].
_VARIANT_FIELD = re.compile(r"(?:\[[^\[\]]*\]|[^;])+")
_HGVS = re.compile(r"HGVS:(.+)|([cgmnpr]\..+)")
_TMVAR = re.compile(r"(?:tmVar:)?([cgmnpr]?\|[^;]*)")
_TMVAR_SUBSTITUTION = re.compile(r"([cgmnpr])\|SUB\|([A-Z])\|([-+*\d]+)\|([A-Z*])")


@lru_cache(1024)
def prefix_of(database: str) -> str | None:
    """bioner's prefix for a database's name in any usual spelling, such as "NCBI Taxonomy"."""
    return _PREFIX_OF_SPELLING.get(re.sub(r"[\s_.-]", "", database.lower()))


@lru_cache(1 << 14)
def is_understood(concept_id: str) -> bool:
    """Whether the id says which database it is from."""
    return bool(_CURIE.fullmatch(concept_id)) or concept_id.startswith(("HGVS:", "tmVar:"))


@lru_cache(1 << 14)
def curies_of(raw: str, entity_type: str) -> tuple[str, ...]:
    """The ids in a corpus's id field, such as `D001241|D003920` or `3630(Tax:9606)`. An unknown form stays as it is."""
    raw = raw.strip()
    if entity_type == "variant" and (found := _variant_ids(raw)):
        return tuple(found)
    if _IN_OUR_FORM.fullmatch(raw):  # as most ids of a large lexicon are
        return (raw,)
    pieces = [piece.strip() for piece in _SEPARATOR.split(_SPECIES_OF_GENE.sub("", raw))]
    curies = tuple(filter(None, (_curie(piece, entity_type) for piece in pieces if piece.lower() not in _NO_CONCEPT)))
    # An id of an unknown form may have separators of its own.
    return curies if all(is_understood(curie) or curie.isdecimal() for curie in curies) else (raw,)


def in_database(raw: str, prefix: str) -> list[str]:
    """The ids in a field that is known to be of one database, such as `351;352` under "GeneID"."""
    pieces = [curie for piece in _SEPARATOR.split(raw) for curie in curies_of(piece, "")]
    return [piece if is_understood(piece) else _curie(f"{prefix}:{piece}", "") for piece in pieces]


def pubtator_ids(concept_ids: Sequence[str], entity_type: str) -> str:
    """As PubTator 3 writes them: bare numbers for genes and species, `RS#:` for dbSNP, and a dash for none."""
    bare = f"{_PREFIX_OF_NUMBERS[entity_type]}:" if entity_type in ("gene", "species") else ""
    return ";".join(curie.removeprefix(bare).replace("dbSNP:rs", "RS#:") for curie in concept_ids) or "-"


def _curie(identifier: str, entity_type: str) -> str:
    database, colon, local = identifier.partition(":")
    if colon and (prefix := prefix_of(database)):
        local = local.strip().removeprefix(f"{prefix}:").removeprefix(f"{prefix}_")
        if local.lower() in _NO_CONCEPT:
            return ""
        return f"dbSNP:rs{local}" if prefix == "dbSNP" and local.isdecimal() else f"{prefix}:{local}"
    if _MESH.fullmatch(identifier):
        return f"MESH:{identifier}"
    if _UMLS.fullmatch(identifier):
        return f"UMLS:{identifier}"
    if found := _OBO_STYLE.fullmatch(identifier):
        return f"{found[1] or found[2]}:{found[3]}"
    if identifier.isdecimal() and entity_type in _PREFIX_OF_NUMBERS:
        return f"{_PREFIX_OF_NUMBERS[entity_type]}:{identifier}"
    return identifier


def _variant_ids(raw: str) -> list[str]:
    """From tmVar's field, such as `p|SUB|V|600|E;Gene:673;RS#:113488022`: rs numbers, or else the change itself."""
    if raw.isdecimal():
        return [f"dbSNP:rs{raw}"]
    fields = _VARIANT_FIELD.findall(raw)
    if len(fields) > 1 and all(field.startswith(("RS#:", "dbSNP:", "HGVS:")) for field in fields):
        return [curie for field in fields for curie in _variant_ids(field)]
    if numbers := [number for found in _RS_NUMBER.findall(raw) for number in _SEPARATOR.split(found)]:
        return [f"dbSNP:rs{number}" for number in dict.fromkeys(numbers)]
    if changes := list(filter(None, map(_HGVS.fullmatch, fields))):
        return [f"HGVS:{found[1] or found[2]}" for found in changes]
    if not (change := _TMVAR.match(raw)):
        return []
    if not (substitution := _TMVAR_SUBSTITUTION.fullmatch(change[1])):
        return [f"tmVar:{change[1]}"]
    level, old, place, new = substitution.groups()
    return [f"HGVS:p.{old}{place}{new}" if level == "p" else f"HGVS:{level}.{place}{old}>{new}"]
