"""Make one set of concepts from terminologies that refer to each other."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from bioner.formats.lexicons.concept import Concept
from bioner.formats.lexicons.mesh import MeshRecord
from bioner.linking.organisms import HUMAN, SPECIES_OF_STRAIN, VERTEBRATES

# Branches of MeSH's tree. Mental disorders stand apart from the other diseases.
_DISEASES, _CHEMICALS, _PROTEINS = ("C", "F03"), ("D",), ("D12.776", "D12.644", "D08.811")
_SALT = re.compile(
    r"(?i)([a-z]{7,})(?<!yl) (?:citrate|fumarate|succinate|acetate|sulfate|phosphate|sodium|calcium|bromide)"
)
_LONGEST_ACRONYM = 4
_NUMBERED = re.compile(r"(.{10,}) (\d+)")
_BINOMIAL = re.compile(r"([A-Z])[a-z]+( [a-z]+)")


def mesh_concepts(records: Iterable[MeshRecord]) -> dict[str, Concept]:
    """Descriptors and supplementary concepts by id. Drug classes count as parents, after those of the tree."""
    by_id = {record.concept_id: record for record in records}
    at_number = {number: record.concept_id for record in by_id.values() for number in record.tree_numbers}
    inner_numbers = {number.rpartition(".")[0] for number in at_number}

    def tree_numbers(concept_ids: Iterable[str]) -> list[str]:
        return [number for known in filter(None, map(by_id.get, concept_ids)) for number in known.tree_numbers]

    def ancestors(numbers: list[str]) -> Iterator[str]:
        while numbers := [above for number in numbers if (above := number.rpartition(".")[0])]:
            yield from filter(None, map(at_number.get, numbers))

    concepts = {}
    for concept_id, record in by_id.items():
        numbers = record.tree_numbers or tree_numbers(record.headings)
        parents = [*record.headings, *ancestors(numbers), *record.actions, *ancestors(tree_numbers(record.actions))]
        is_disease, is_chemical = (any(number.startswith(top) for number in numbers) for top in (_DISEASES, _CHEMICALS))
        concepts[concept_id] = Concept(
            concept_id,
            record.name,
            "disease" if is_disease else "chemical" if is_chemical else None,
            [term for term in dict.fromkeys(record.terms) if term != record.name],
            parents=[parent for parent in dict.fromkeys(parents) if parent != concept_id],
            xrefs=list(record.xrefs),
            is_protein_family=any(
                number.startswith(_PROTEINS) and number in inner_numbers for number in record.tree_numbers
            ),
        )
    names = {name.lower() for concept in concepts.values() for name in (concept.name, *concept.synonyms)}
    for concept in concepts.values():
        # MeSH lists many a drug only as its salt: "Sildenafil Citrate".
        if (
            (salt := _SALT.fullmatch(concept.name))
            and salt[1].lower() not in names
            and concept.entity_type == "chemical"
        ):
            concept.related.append(salt[1])
    return concepts


def add_mondo(mesh: dict[str, Concept], terms: Iterable[Concept]) -> None:
    """A term that MeSH has gives its names and cross-references to MeSH's concept. Any other becomes a concept."""
    by_id = {term.concept_id: term for term in terms}
    same = {
        term.concept_id: [xref for xref in term.xrefs if xref in mesh and mesh[xref].entity_type == "disease"]
        for term in by_id.values()
    }
    by_name = {
        name.lower(): concept_id
        for concept_id, concept in mesh.items()
        if concept.entity_type == "disease"
        for name in (*concept.synonyms, concept.name)
    }
    for term in by_id.values():
        # Its acronyms are mostly the symbols of genes, or shared with commoner diseases.
        term.synonyms = [name for name in term.synonyms if not (name.isupper() and len(name) <= _LONGEST_ACRONYM)]
        named = [by_name[name.lower()] for name in (term.name, *term.synonyms) if name.lower() in by_name]
        same[term.concept_id] = same[term.concept_id] or named[:1]
    for term in by_id.values():
        for concept in map(mesh.__getitem__, same[term.concept_id]):
            concept.related += [term.name, *term.synonyms]
            concept.xrefs = list(dict.fromkeys([*concept.xrefs, term.concept_id, *term.xrefs]))
            concept.xrefs = [xref for xref in concept.xrefs if not xref.startswith("MESH:")]
        if not same[term.concept_id]:
            # The list grows while it is walked, so that nearer ancestors come first.
            above = list(term.parents)
            for parent in above:
                above += (
                    [further for further in by_id[parent].parents if further not in above] if parent in by_id else []
                )
            parents = [known for parent in above for known in same.get(parent) or [parent]]
            parents += [further for parent in parents if parent.startswith("MESH:") for further in mesh[parent].parents]
            mesh[term.concept_id] = Concept(
                term.concept_id,
                term.name,
                "disease",
                term.synonyms,
                parents=list(dict.fromkeys(parents)),
                xrefs=term.xrefs,
            )


def with_orthologues(
    genes: Sequence[Concept], pairs: Iterable[tuple[int, int]] = (), articles: Mapping[int, int] | None = None
) -> Sequence[Concept]:
    """`pairs` hold a gene's number and its human orthologue's. A vertebrate's gene may also be known by its symbol."""
    human_of = dict(pairs)
    numbers = [int(gene.concept_id.removeprefix("NCBIGene:")) for gene in genes]
    by_symbol = {gene.name.upper(): number for gene, number in zip(genes, numbers, strict=True) if gene.taxon == HUMAN}
    for gene, number in zip(genes, numbers, strict=True):
        gene.taxon, gene.popularity = SPECIES_OF_STRAIN.get(gene.taxon, gene.taxon), (articles or {}).get(number, 0)
        if gene.taxon in VERTEBRATES:
            gene.orthologue = number if gene.taxon == HUMAN else by_symbol.get(gene.name.upper(), 0)
    # A species has one gene for each human one. Where it has several, none of them can stand in for another.
    named = {(gene.taxon, gene.orthologue) for gene in genes}
    claims = [
        (gene, human_of[number])
        for gene, number in zip(genes, numbers, strict=True)
        if number in human_of and not gene.orthologue
    ]
    rivals = Counter((gene.taxon, human) for gene, human in claims)
    for gene, human in claims:
        if rivals[gene.taxon, human] == 1 and (gene.taxon, human) not in named:
            gene.orthologue = human
    return genes


def with_unnumbered_names(genes: Sequence[Concept]) -> Sequence[Concept]:
    """Texts leave out the number of a gene such as "geranylgeranyl diphosphate synthase 1", which has no fellow."""
    numbered = [(gene, found) for gene in genes for found in map(_NUMBERED.fullmatch, gene.synonyms) if found]
    with_fellows = {found[1] for _, found in numbered if found[2] != "1"}
    for gene, found in numbered:
        if found[1] not in with_fellows:
            gene.related.append(found[1])
    return genes


def with_short_names(taxa: Iterable[Concept]) -> Iterator[Concept]:
    """A taxon with several names is one that people write about, and so it also gets the form "E. coli"."""
    for taxon in taxa:
        taxon.taxon, taxon.popularity = int(taxon.concept_id.removeprefix("NCBITaxon:")), len(taxon.synonyms)
        if taxon.synonyms and (binomial := _BINOMIAL.fullmatch(taxon.name)):
            taxon.related.append(f"{binomial[1]}.{binomial[2]}")
        yield taxon
