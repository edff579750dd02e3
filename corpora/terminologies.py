"""The names of the public terminologies, sorted into bioner's types, as lexicons of names and ids.

    python -m corpora.terminologies DATA/terminologies build/lexicons

It writes one file, names-TYPE.tsv, for each type. They teach the model, and benchmarks/blind_spots.py reads them.
"""

import json
import lzma
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from corpora.files import read_rows

# An entity type, a name and its concept id.
Name = tuple[str, str, str]

# Branches of MeSH's tree.
_MONOCLONAL_ANTIBODIES = "D12.776.124.486.485.114.224"
_PROTEINS = ("D08.811", "D12.776", "D12.644.276", "D12.644.360", "D12.644.024", "D23.050.301", "D23.529")
# Such as nucleic acids, peptide hormones, mixtures, dosage forms and classes by use, which guidelines treat unevenly.
_OTHER_SUBSTANCES = ("D05", "D06.472.699", "D08", "D12.644", "D13.150", "D13.444", "D20", "D23", "D25", "D26", "D27")
_DISEASES = ("C", "F03")
# The endings that the WHO gives to the names of drugs that are antibodies, peptides, fusion proteins or nucleic acids.
BIOLOGICAL_DRUG = re.compile(
    r"[A-Za-z][a-z]{3,}(mab|cept|tide|kinra|leucel|rsen|siran|parvovec|plase|grastim)\b[\w -]*"
)
# MeSH names a protein as in "TREM2 protein, human".
_PROTEIN_OF_SPECIES = re.compile(r" protein, .*|, (human|mouse|rat)$")
_PLAIN_NAME = re.compile(r"[^\t\"#]{3,80}")


def mesh_names(folder: Path) -> Iterator[Name]:
    trees = {}
    for mesh_id, name, terms, numbers, taxon in read_rows(folder / "mesh/mesh_descriptors.tsv.xz"):
        trees[mesh_id] = numbers.split("|")
        if entity_type := _mesh_type(name, trees[mesh_id]):
            # A descriptor with no taxon is a group of organisms.
            entity_type = "other" if entity_type == "species" and not taxon else entity_type
            yield from _mesh_terms(entity_type, f"{name}|{terms}", mesh_id)
    for mesh_id, name, terms, headings, *_ in read_rows(folder / "mesh/mesh_supplementary.tsv.xz"):
        branches = [number for heading in headings.split(",") for number in trees.get(heading, ())]
        entity_type = "gene" if _PROTEIN_OF_SPECIES.search(name) else _mesh_type(name, branches)
        if any(number.startswith(_MONOCLONAL_ANTIBODIES) for number in branches) and "antibod" not in name.lower():
            entity_type = "chemical"
        if entity_type:
            yield from _mesh_terms(entity_type, "|".join(map(_without_species, f"{name}|{terms}".split("|"))), mesh_id)


def mondo_names(folder: Path) -> Iterator[Name]:
    for term in json.loads(lzma.decompress((folder / "disease/mondo.json.xz").read_bytes())):
        names = (name for name in (term["name"], *term.get("synonyms", ())) if ", " not in name and "(" not in name)
        yield from (("disease", name, f"MONDO:{term['id']}") for name in names)


def species_names(folder: Path) -> Iterator[Name]:
    """Of the million species, those that are well known enough to have a second name."""
    others: dict[str, list[str]] = {}
    for taxon, _, name, _, _, _, kind, _ in read_rows(folder / "species/names2013_selection.dmp.xz"):
        others.setdefault(taxon, []).extend([name] if kind.endswith(("common name", "acronym")) else [])
    for taxon, _, rank, name, common_name in read_rows(folder / "species/taxonomy2024.tsv.xz"):
        if rank == "species" and (common_name or taxon in others or "virus" in name):
            yield from (("species", each, f"NCBITaxon:{taxon}") for each in (name, common_name, *others.get(taxon, ())))


def gene_names(folder: Path) -> Iterator[Name]:
    for path in sorted(folder.glob("gene/*.gene_info.gz")):
        for row in read_rows(path):
            if len(row) > 9 and row[9] == "protein-coding" and not re.match(r"LOC\d|Gm\d|CG\d|si:|zgc:|\d", row[2]):
                yield "gene", row[2], f"NCBIGene:{row[1]}"
    for _, symbol, name, status, aliases, gene_id, *_ in read_rows(folder / "gene/hgnc_entries.tsv.xz"):
        if status == "Approved" and gene_id and not re.search("pseudogene|intergenic|antisense", name):
            yield from (("gene", each, f"NCBIGene:{gene_id}") for each in (symbol, name, *aliases.split(", ")))


def cell_line_names(folder: Path) -> Iterator[Name]:
    """Of the lines that some paper cites."""
    rows = list(read_rows(folder / "cell-line/cellosaurus_names.tsv.xz"))[1:]
    cited = {accession for accession, _, kind, references in rows if kind == "name" and int(references or 0) > 1}
    yield from (("cell_line", name, accession.replace("_", ":")) for accession, name, *_ in rows if accession in cited)


def _mesh_type(name: str, branches: list[str]) -> str | None:
    def under(*tops: str) -> bool:
        return any(number.startswith(tops) for number in branches)

    if under("D") and BIOLOGICAL_DRUG.fullmatch(name) and not re.search("(pep|nucleo|pha)tide", name, re.I):
        return "chemical"
    for tops, entity_type in [
        (_PROTEINS, "gene"),
        (_DISEASES, "disease"),
        (_OTHER_SUBSTANCES, "other"),
        (("D",), "chemical"),
        (("B",), "species"),
    ]:
        if under(*tops):
            return entity_type
    return "other" if branches else None


def _mesh_terms(entity_type: str, terms: str, mesh_id: str) -> Iterator[Name]:
    """But for inverted terms, such as "Failure, Heart", which no text has."""
    return ((entity_type, term, f"MESH:{mesh_id}") for term in terms.split("|") if ", " not in term)


def _without_species(term: str) -> str:
    return _PROTEIN_OF_SPECIES.sub("", term)


def write_lexicons(folder: Path, out: Path) -> None:
    """The type `other` has MeSH's remaining terms. A name that is also one of those is ambiguous."""
    lines: dict[str, dict[str, str]] = {}
    for source in (mesh_names, mondo_names, species_names, gene_names, cell_line_names):
        for entity_type, name, concept_id in source(folder):
            if _PLAIN_NAME.fullmatch(name):
                lines.setdefault(entity_type, {}).setdefault(name, f"{name}\t{concept_id}\n")
    for entity_type, own in lines.items():
        (out / f"names-{entity_type}.tsv").write_text("".join(own.values()), "utf-8")


if __name__ == "__main__":
    write_lexicons(*map(Path, sys.argv[1:]))
