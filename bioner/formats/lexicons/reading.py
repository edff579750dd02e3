"""Read a lexicon in any of the formats that docs/linking.md lists."""

import io
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO, NamedTuple

from bioner.errors import BadInput, BionerError
from bioner.formats.concept_ids import curies_of
from bioner.formats.lexicons import publishers
from bioner.formats.lexicons.cells import Row
from bioner.formats.lexicons.concept import Concept
from bioner.formats.lexicons.tables import read_table, read_text_table
from bioner.formats.wording import counted
from bioner.io.archives import is_workbook
from bioner.io.streams import HEAD_BYTES, Meter, decompressed, guarded, text_lines


class Entry(NamedTuple):
    name: str
    concept_id: str
    preferred: bool = False


_PUBLISHERS: dict[str, Callable[[Iterable[str]], Iterator[Concept]]] = {
    r"^#\s*(Disease|Chemical)Name\t|^#\s*GeneSymbol\t|^#.*Comparative Toxicogenomics": publishers.read_ctd,
    r"^format-version:|^\[Term\]": publishers.read_obo,
    r"^#(tax_id\t|Format: tax_id)|^tax_id\tGeneID\tSymbol\tLocusTag": publishers.read_gene_info,
    r"^\d+\t\|\t.*\t\|": publishers.read_names_dmp,
    r"^AC   CVCL_|^\s*Description: +Cellosaurus": publishers.read_cellosaurus,
}
_SEE_MANUAL = "see docs/linking.md for the lexicons read"
_FOR_MESH = "`bioner download terminologies` fetches MeSH for --link DIR"
_NOT_READ = {
    r"^\*NEWRECORD": f"it is in MeSH's ASCII format, which is not read; {_FOR_MESH}",
    r"<(Descriptor|Supplemental)RecordSet": f"it is MeSH's XML, which mixes all types; {_FOR_MESH}",
    r"^C\d{7}\|[A-Z]{3}\|": "it is in the RRF format of the UMLS, which is not read; select names and ids into a table",
    r"\A\s*(<|\{|\[\s*[\[{\"])|^@prefix |^(ID|AC)   \S|\0": f"it is no lexicon in UTF-8 text; {_SEE_MANUAL}",
}


@contextmanager
def opened(path: Path) -> Iterator[io.BufferedReader]:
    """The file's content, unpacked. Any `BadInput` gets the file's name."""
    with path.open("rb") as file:
        meter = Meter()
        try:
            yield decompressed(guarded(file, meter.count_packed, BadInput), meter, BadInput)
        except BadInput as error:
            raise BionerError(f"{path}: {error}") from error


def lines_of(stream: IO[bytes]) -> Iterator[str]:
    return (line.rstrip("\n") for line in text_lines(stream))


def workbook_rows(stream: io.BufferedReader) -> Iterator[Row] | None:
    """Those of the first sheet, if this is an Excel workbook."""
    if not stream.peek(4).startswith(b"PK\x03\x04"):
        return None
    from bioner.formats.documents.excel import sheet_rows  # openpyxl is slow to import

    if not is_workbook(file := io.BytesIO(stream.read())):
        raise BadInput("it is a zip archive, or a damaged workbook; unpack it, or save it again")
    return ((number, [cell.strip() for cell in cells]) for number, cells in sheet_rows(file))


def read_concepts(path: Path, entity_type: str) -> Iterator[Concept]:
    """With CURIEs for ids. A table gives a concept for each row, so ids may repeat. A name without one has ""."""
    for concept, curie in _concepts_and_curies(path, entity_type):
        yield concept if curie == concept.concept_id else replace(concept, concept_id=curie)


def read_lexicon(path: Path, entity_type: str) -> Iterator[Entry]:
    for concept, curie in _concepts_and_curies(path, entity_type):
        if concept.name:
            yield Entry(concept.name, curie, preferred=True)
        for name in concept.synonyms + concept.related:
            if name:
                yield Entry(name, curie)


def _concepts_and_curies(path: Path, entity_type: str) -> Iterator[tuple[Concept, str]]:
    is_empty = True
    with opened(path) as stream:
        for concept in _concepts_in(stream, entity_type):
            concept.name, concept.entity_type = concept.name.strip(), entity_type
            concept.synonyms = list(filter(None, map(str.strip, concept.synonyms)))
            if concept.name or concept.synonyms:
                is_empty = False
                for curie in curies_of(concept.concept_id, entity_type) or [""]:
                    yield concept, curie
    if is_empty:
        raise BionerError(f"{path}: it holds no names; {_SEE_MANUAL}")


def lexicon_note(path: Path, names: int, concepts: int) -> str:
    of_concepts = f"of {counted(concepts, 'concept')}" if concepts else "without ids"
    return f"{path}: {counted(names, 'name')} {of_concepts}"


def _concepts_in(stream: io.BufferedReader, entity_type: str) -> Iterator[Concept]:
    if rows := workbook_rows(stream):
        return read_table(rows, entity_type)
    head = stream.peek(HEAD_BYTES).decode("utf-8-sig", "replace")
    for pattern, reader in _PUBLISHERS.items():
        if re.search(pattern, head, re.M):
            return reader(lines_of(stream))
    for pattern, refusal in _NOT_READ.items():
        if re.search(pattern, head, re.M):
            raise BadInput(refusal)
    return read_text_table(lines_of(stream), entity_type)
