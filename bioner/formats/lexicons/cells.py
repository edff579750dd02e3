"""The rows of a table that a person saved: as text with tabs, commas, semicolons or bars, or from Excel."""

import csv
import re
from collections.abc import Iterable, Iterator

from bioner.errors import BadInput

# A row's number in its file, and its cells.
Row = tuple[int, list[str]]

SEPARATORS = "\t,;|"
# Spreadsheets put quotes round a cell that holds a comma, a quote or a tab. Publishers quote nothing, and their names
# may begin with a quote, which the csv module would drop.
_CELL = re.compile(r' *"((?:[^"]|"")*)" *\t|([^\t]*)\t')


def tab_separated(line: str) -> list[str]:
    if '"' not in line:
        return list(map(str.strip, line.split("\t")))
    return [(quoted.replace('""', '"') or bare).strip() for quoted, bare in _CELL.findall(line + "\t")]


def rows_of(lines: Iterable[str], separator: str) -> Iterator[Row]:
    """Empty rows are left out."""
    if separator == "\t":
        rows: Iterator[Row] = enumerate(map(tab_separated, lines), start=1)
    else:
        rows = _quoted_rows(lines, separator)
    return ((number, cells) for number, cells in rows if "".join(cells).strip(",;"))


def _quoted_rows(lines: Iterable[str], separator: str) -> Iterator[Row]:
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=separator, skipinitialspace=True, strict=True)
    number = 1
    try:
        for cells in reader:
            yield number, [" ".join(cell.split()) for cell in cells]
            number = reader.line_num + 1
    except csv.Error as error:
        remedy = "put the cell in quotes, and double the quotes inside it"
        raise BadInput(f"the quotes of line {number} do not pair up ({error}); {remedy}") from error


def heading_of(cell: str) -> str:
    """ "# Concept ID" and "ConceptId" both give "concept id"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r"\(.*\)", "", cell))
    return " ".join(re.findall(r"[a-z0-9]+", spaced.lower()))


def without_decimal_zero(cell: str) -> str:
    """pandas saves the id 351 as 351.0 in a column with a missing value."""
    return cell[:-2] if cell.endswith(".0") and cell[:-2].isdecimal() else cell
