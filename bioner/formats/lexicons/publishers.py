"""Terminologies in their publishers' line formats: CTD, OBO, NCBI Gene, NCBI Taxonomy and Cellosaurus."""

import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from bioner.errors import BadInput
from bioner.formats.lexicons.cells import tab_separated
from bioner.formats.lexicons.concept import Concept

_OBO_SYNONYM = re.compile(r'"((?:[^"\\]|\\.)*)"\s*(\w*)')
_DOUBLED_PREFIX = re.compile(r"^(\w+):(?=\1:)")
_TAXON_NAMES = ("scientific name", "common name", "genbank common name", "synonym", "equivalent name", "acronym")


def read_ctd(lines: Iterable[str]) -> Iterator[Concept]:
    header: list[str] = []
    for number, line in enumerate(lines, start=1):
        if line.startswith("#"):
            header = line.lstrip("# ").split("\t") if "\t" in line.strip() else header
        elif line.strip():
            row = dict(zip(header, tab_separated(line), strict=False))
            concept_id = row.get("DiseaseID") or row.get("ChemicalID") or row.get("GeneID")
            if not concept_id:
                raise BadInput(f"line {number} has no id; use CTD's vocabulary in TSV, with its comment lines")
            if concept_id not in ("MESH:C", "MESH:D"):  # the root of the tree, named "Diseases" or "Chemicals"
                columns = [column for column in header if "Synonyms" in column or column == "GeneName"]
                synonyms = [name for column in columns for name in row.get(column, "").split("|")]
                yield Concept(concept_id, row[header[0]], synonyms=synonyms)


def read_obo(lines: Iterable[str]) -> Iterator[Concept]:
    """The ontology's own terms, without those that it imports. `parents` holds only the nearest."""
    terms, ontology = [], ""
    stanza: list[tuple[str, str]] | None = None
    for line in itertools.chain(lines, ["[End]"]):
        tag, _, value = line.partition(":")
        if line.startswith("["):
            tags = dict(stanza or ())
            if stanza and tags.get("id") and not tags.get("is_obsolete", "").startswith("true"):
                terms.append(_obo_term(stanza))
            stanza = [] if line.strip() == "[Term]" else None
        elif stanza is not None and value.strip():
            stanza.append((tag, value.strip()))
        elif tag == "ontology":
            ontology = re.split(r"[/.-]", value.strip().lower())[0]
    prefixes = [
        re.split(r"[:_]", term.concept_id.lower())[0] if re.search("[:_]", term.concept_id) else "" for term in terms
    ]
    own = ontology if ontology in prefixes or not terms else Counter(prefixes).most_common(1)[0][0]
    return (term for term, prefix in zip(terms, prefixes, strict=True) if prefix == own)


def _obo_term(stanza: list[tuple[str, str]]) -> Concept:
    tags = dict(stanza)
    term = Concept(tags["id"].split()[0], _obo_text(tags.get("name", "").partition(" ! ")[0]))
    for tag, value in stanza:
        if tag == "synonym" and (synonym := _OBO_SYNONYM.match(value)) and synonym[2] not in ("BROAD", "NARROW"):
            term.synonyms.append(_obo_text(synonym[1]))
        elif tag == "is_a":
            term.parents.append(value.split()[0])
        # MONDO says of each cross-reference how close it is.
        elif tag == "xref" and ("MONDO:equivalentTo" in value or 'source="MONDO:' not in value):
            term.xrefs.append(value.split()[0])
    return term


def _obo_text(escaped: str) -> str:
    return re.sub(r"\\(.)", lambda found: " " if found[1] in "ntW" else found[1], escaped)


def read_gene_info(lines: Iterable[str]) -> Iterator[Concept]:
    for number, line in enumerate(lines, start=1):
        if line.startswith(("#", "tax_id")) or not line.strip():
            continue
        row = tab_separated(line)
        if len(row) < 14 or not (row[0].isdecimal() and row[1].isdecimal()):
            raise BadInput(f"line {number} is not a row of gene_info, with its 15 or 16 columns; fetch the file again")
        taxon, gene_id, symbol, _, aliases, xrefs, _, _, description, kind, approved, full_name, _, others = row[:14]
        if symbol != "NEWENTRY" and kind != "biological-region":
            synonyms = {*aliases.split("|"), description, approved, full_name} - {"-", symbol}
            yield Concept(
                f"NCBIGene:{gene_id}",
                symbol,
                "gene",
                sorted(synonyms),
                sorted({*others.split("|")} - {"-", symbol} - synonyms),
                int(taxon),
                # NCBI writes "HGNC:HGNC:5", and "MIM" for OMIM.
                xrefs=[
                    _DOUBLED_PREFIX.sub("", xref).replace("MIM:", "OMIM:")
                    for xref in xrefs.split("|")
                    if xref != "-" and not xref.startswith("AllianceGenome")
                ],
            )


def read_names_dmp(lines: Iterable[str]) -> Iterator[Concept]:
    rows = (row for row in dmp_rows(lines, 4) if row[3] in _TAXON_NAMES and row[0] != "1")
    for taxon, own in itertools.groupby(rows, lambda row: row[0]):
        names = [row[1] for row in sorted(own, key=lambda row: row[3] != "scientific name")]
        yield Concept(f"NCBITaxon:{taxon}", names[0], "species", names[1:])


def dmp_rows(lines: Iterable[str], fields: int) -> Iterator[list[str]]:
    for number, line in enumerate(lines, start=1):
        if line.strip():
            row = [cell.strip() for cell in line.split("\t|")]
            if len(row) < fields:
                raise BadInput(f"line {number} lacks the {fields} fields of a .dmp file; fetch the file again")
            yield row


def read_cellosaurus(lines: Iterable[str]) -> Iterator[Concept]:
    entry: dict[str, list[str]] = {}
    for line in lines:
        if line.startswith(("ID   ", "AC   ", "SY   ", "OX   ", "HI   ", "RX   ")):
            entry.setdefault(line[:2], []).append(line[5:].strip())
        elif line.startswith("//"):
            if "ID" in entry and "AC" in entry:
                taxa = re.findall(r"NCBI_TaxID=(\d+)", " ".join(entry.get("OX", ())))
                yield Concept(
                    entry["AC"][-1].replace("_", ":", 1),
                    # Lines of the same name are told apart by a note in square brackets.
                    re.sub(r" \[.*\]$", "", entry["ID"][-1]),
                    "cell_line",
                    [name.strip() for names in entry.get("SY", ()) for name in names.split(";")],
                    taxon=int(taxa[0]) if len(taxa) == 1 else 0,
                    parents=[parent.split()[0].replace("_", ":", 1) for parent in entry.get("HI", ()) if parent],
                    popularity=len(entry.get("RX", ())),
                )
            entry = {}
