"""The web addresses of concepts and articles. Bioregistry leads each on to its own registry's page."""

from urllib.parse import quote

# Bioregistry's prefix for each of ours, in lower case. HGVS is missing on purpose: "p.V600E" names no sequence.
_BIOREGISTRY = {
    **{prefix: prefix for prefix in (
        "chebi", "cl", "dbsnp", "doid", "drugbank", "efo", "ensembl", "go", "hgnc", "hp", "mesh", "mgi", "mondo",
        "ncbigene", "ncbitaxon", "ncit", "omim", "pr", "uberon", "umls", "uniprot",
    )},
    "cvcl": "cellosaurus", "uniprotkb": "uniprot",
}  # fmt: skip


def concept_address(concept_id: str) -> str | None:
    """None for an id of a database that bioner does not know."""
    ours, _, local = concept_id.partition(":")
    prefix = _BIOREGISTRY.get(ours.lower())
    return in_bioregistry(prefix, local) if prefix and local else None


def in_bioregistry(prefix: str, local: str) -> str:
    return f"https://bioregistry.io/{prefix}:{quote(local)}"
