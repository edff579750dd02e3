"""What a terminology says about one concept."""

from dataclasses import dataclass, field


@dataclass(slots=True)
class Concept:
    concept_id: str
    name: str
    entity_type: str | None = None
    synonyms: list[str] = field(default_factory=list)
    # Names that fit less surely, such as a gene's "other designations".
    related: list[str] = field(default_factory=list)
    # The species of a gene or a cell line, or a taxon itself, as a number of NCBI Taxonomy, or 0.
    taxon: int = 0
    # All ancestors, nearest first. A taxon has only its own parent, as a million lineages would not fit.
    parents: list[str] = field(default_factory=list)
    xrefs: list[str] = field(default_factory=list)
    # Such as the number of articles about a gene.
    popularity: int = 0
    # The NCBI Gene number of the human orthologue, which for a human gene is its own, or 0.
    orthologue: int = 0
    # A class of proteins. Its names are evidence that a gene mention is no single gene.
    is_protein_family: bool = False
