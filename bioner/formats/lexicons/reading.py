"""Terminologies as their publishers hand them out: CTD, OBO, NCBI Gene, NCBI Taxonomy, Cellosaurus, or plain TSV."""

import itertools
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from bioner.errors import BadInput, BionerError
from bioner.formats.labels import curies_of
from bioner.io.streams import HEAD_BYTES, Meter, decompressed, guarded, text_lines


class Entry(NamedTuple):
    name: str
    concept_id: str
    preferred: bool = False


_OBO_SYNONYM = re.compile(r'"((?:[^"\\]|\\.)*)"\s*(\w*)')
# Spreadsheets put quotes round a cell that holds a comma, a quote or a tab. Publishers quote nothing, and their names
# may begin with a quote, which the csv module would drop.
_CELL = re.compile(r' *"((?:[^"]|"")*)" *\t|([^\t]*)\t')
_TAXON_NAMES = ("scientific name", "common name", "genbank common name", "synonym", "equivalent name", "acronym")
_NAME_HEADERS, _ID_HEADERS = (
    ("name", "term", "synonym", "label"),
    ("id", "identifier", "curie", "concept_id", "concept"),
)
_IDENTIFIER = re.compile(r"[A-Za-z][\w.]*:\S+|[CD]\d{6,9}|CVCL_\w+|\d+")


def read_lexicon(path: Path, entity_type: str) -> Iterator[Entry]:
    """The entries of a file in any of these formats, with CURIEs for ids."""
    count = 0
    with path.open("rb") as file:
        meter = Meter()
        try:
            stream = decompressed(guarded(file, meter.count_packed, BadInput), meter, BadInput)
            reader = _reader_for(stream.peek(HEAD_BYTES).decode("utf-8-sig", "replace"))
            lines = (line.rstrip("\n") for line in text_lines(stream))
            for name, concept_id, preferred in reader(lines):
                for curie in curies_of(concept_id, entity_type) or [""] if name.strip() else ():
                    count += 1
                    yield Entry(name.strip(), curie, preferred)
        except BadInput as error:
            raise BionerError(f"{path}: {error}") from error
    if not count:
        raise BionerError(f"{path}: it holds no names; see docs/formats.md for the lexicons read")


def _reader_for(head: str) -> Callable[[Iterator[str]], Iterator[Entry]]:
    for pattern, reader in [
        (r"^#\s*(Disease|Chemical)Name\t|^#\s*GeneSymbol\t|^#.*Comparative Toxicogenomics", _ctd),
        (r"^format-version:|^\[Term\]", _obo),
        (r"^#(tax_id\t|Format: tax_id)", _gene_info),
        (r"^\d+\t\|\t.*\t\|", _names_dmp),
        (r"^AC   CVCL_|^\s*Description: +Cellosaurus", _cellosaurus),
    ]:
        if re.search(pattern, head, re.M):
            return reader
    if re.match(r"\s*[<{]|PK\x03\x04", head) or "\0" in head:
        raise BadInput("it is not a lexicon in UTF-8 text; see docs/formats.md for the lexicons read")
    return _plain


def _ctd(lines: Iterator[str]) -> Iterator[Entry]:
    header: list[str] = []
    for number, line in enumerate(lines, start=1):
        if line.startswith("#"):
            header = line.lstrip("# ").split("\t") if "\t" in line.strip() else header
        elif line.strip():
            row = dict(zip(header, _cells(line), strict=False))
            concept_id = row.get("DiseaseID") or row.get("ChemicalID") or row.get("GeneID")
            if not concept_id:
                raise BadInput(f"line {number} has no id; use CTD's vocabulary in TSV, with its comment lines")
            if concept_id in ("MESH:C", "MESH:D"):
                continue  # the root of the tree, named "Diseases" or "Chemicals"
            yield Entry(row[header[0]], concept_id, preferred=True)
            for column in header:
                if "Synonyms" in column or column == "GeneName":
                    yield from (Entry(name, concept_id) for name in row.get(column, "").split("|"))


def _obo(lines: Iterator[str]) -> Iterator[Entry]:
    stanza: list[tuple[str, str]] | None = None
    for line in itertools.chain(lines, ["[End]"]):
        if line.startswith("["):
            tags = dict(stanza or ())
            if "id" in tags and not tags.get("is_obsolete", "").startswith("true"):
                concept_id = tags["id"].split()[0]
                yield Entry(_obo_text(tags.get("name", "").partition(" ! ")[0]), concept_id, preferred=True)
                for tag, value in stanza or ():
                    synonym = _OBO_SYNONYM.match(value) if tag == "synonym" else None
                    if synonym and synonym[2] not in ("BROAD", "NARROW"):
                        yield Entry(_obo_text(synonym[1]), concept_id)
            stanza = [] if line.strip() == "[Term]" else None
        elif stanza is not None and ":" in line:
            tag, _, value = line.partition(":")
            stanza.append((tag, value.strip()))


def _obo_text(escaped: str) -> str:
    return re.sub(r"\\(.)", lambda found: " " if found[1] in "ntW" else found[1], escaped)


def _gene_info(lines: Iterator[str]) -> Iterator[Entry]:
    for number, line in enumerate(lines, start=1):
        if line.startswith("#") or not line.strip():
            continue
        row = _cells(line)
        if len(row) < 14:
            raise BadInput(f"line {number} has {len(row)} columns, not gene_info's 15 or 16; fetch the file again")
        if row[2] != "NEWENTRY" and row[9] != "biological-region":
            concept_id = f"NCBIGene:{row[1]}"
            yield Entry(row[2], concept_id, preferred=True)
            names = {*row[4].split("|"), row[8], row[10], row[11], *row[13].split("|")} - {"-", row[2]}
            yield from (Entry(name, concept_id) for name in sorted(names))


def _names_dmp(lines: Iterator[str]) -> Iterator[Entry]:
    for number, line in enumerate(lines, start=1):
        row = [cell.strip() for cell in line.split("\t|")]
        if line.strip() and len(row) < 4:
            raise BadInput(f"line {number} lacks the four fields of names.dmp; fetch the file again")
        if line.strip() and row[3] in _TAXON_NAMES and row[0] != "1":
            yield Entry(row[1], f"NCBITaxon:{row[0]}", preferred=row[3] == "scientific name")


def _cellosaurus(lines: Iterator[str]) -> Iterator[Entry]:
    entry: dict[str, str] = {}
    for line in lines:
        if line.startswith(("ID   ", "AC   ", "SY   ")):
            entry[line[:2]] = line[5:].strip()
        elif line.startswith("//"):
            if "ID" in entry and "AC" in entry:
                # Lines of the same name are told apart by a note in square brackets.
                yield Entry(re.sub(r" \[.*\]$", "", entry["ID"]), entry["AC"], preferred=True)
                yield from (Entry(name, entry["AC"]) for name in entry.get("SY", "").split(";"))
            entry = {}


def _plain(lines: Iterator[str]) -> Iterator[Entry]:
    """A name and its id on each line, or names alone. Chemical names hold commas, so only tabs separate."""
    rows = ((number, _cells(line)) for number, line in enumerate(lines, start=1) if line.strip(" \t,;"))
    sample = list(itertools.islice(rows, 50))
    for place, (_, row) in enumerate(sample):
        if columns := _header_columns(row):
            # What stands above a header is a title or a note.
            (name_at, id_at), sample = columns, sample[place + 1 :]
            break
    else:
        first, second = (sum(_looks_like_id(row[index:]) for _, row in sample) for index in (0, 1))
        name_at, id_at = (1, 0) if first > second and any(len(row) > 1 for _, row in sample) else (0, 1)
    if sample and all(len(row) == 1 for _, row in sample):
        _refuse_other_separators([row[0] for _, row in sample])
    with_ids = any(len(row) > 1 for _, row in sample)
    for number, row in itertools.chain(sample, rows):
        if len(row) > max(name_at, id_at):
            yield Entry(row[name_at], row[id_at])
        elif not with_ids:
            yield Entry(row[0], "")
        elif not row[0].startswith("#"):
            raise BadInput(f"line {number} has no tab between a name and its id; add one, or take the line out")


def _header_columns(row: list[str]) -> tuple[int, int] | None:
    cells = [cell.lower().lstrip("# ") for cell in row]
    names, ids = ([at for at, cell in enumerate(cells) if cell in usual] for usual in (_NAME_HEADERS, _ID_HEADERS))
    return (names[0], ids[0]) if names and ids else None


def _cells(line: str) -> list[str]:
    return [(quoted.replace('""', '"') or bare).strip() for quoted, bare in _CELL.findall(line + "\t")]


def _looks_like_id(cells: list[str]) -> bool:
    return bool(cells and _IDENTIFIER.fullmatch(cells[0]))


def _refuse_other_separators(lines: list[str]) -> None:
    split = [[cell.strip('" ') for cell in re.split(r"[,;|]", line)] for line in lines]
    if 2 * sum(
        len(cells) > 1 and any(":" in cell or _looks_like_id([cell]) for cell in cells[1:]) for cells in split
    ) > len(lines):
        raise BadInput("its names and ids are not separated by tabs; save it as tab-separated text")
