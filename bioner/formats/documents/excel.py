"""Excel workbooks: every sheet that has the columns of a table that bioner knows."""

import itertools
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

import openpyxl
from openpyxl.utils.escape import unescape

from bioner.errors import BadInput
from bioner.formats.detection import UnknownFormat
from bioner.formats.documents.own_tables import Columns, Row
from bioner.formats.documents.rows import ROWS_ABOVE_HEADER, records_of, used_columns
from bioner.io.streams import TableMeter
from bioner.schema import Record, Rejected

# Empty cells and rows take no room in the file, but time to pass over.
_BYTES_PER_CELL = 8
_NumberedCells = Iterator[tuple[int, tuple[Any, ...]]]


def read(file: IO[bytes], columns: Columns) -> Iterator[Record]:
    """Raises `UnknownFormat` at once if no sheet has those columns."""
    tables, first_row = [], list[str]()
    for sheet in _sheets(file):
        for _, cells in itertools.islice(sheet, ROWS_ABOVE_HEADER):
            header = [_text(cell).strip() for cell in cells]
            first_row = first_row or list(filter(None, header))
            if used := used_columns(header, columns):
                rows = _rows(sheet, {name: header.index(name) for name in used})
                tables.append(records_of(rows, header, columns, from_spreadsheet=True))
                break
    if not tables:
        raise UnknownFormat(columns.missing_from(first_row))
    return itertools.chain.from_iterable(tables)


def sheet_rows(file: IO[bytes]) -> Iterator[tuple[int, list[str]]]:
    """The number and the cells, as text, of each row of the first sheet that is not empty."""
    for sheet in _sheets(file):
        is_empty = True
        for number, cells in sheet:
            if faults := list(filter(None, map(_fault, cells))):
                raise BadInput(faults[0])
            if any(texts := list(map(_text, cells))):
                is_empty = False
                yield number, texts
        if not is_empty:
            return


def _sheets(file: IO[bytes]) -> list[_NumberedCells]:
    meter = TableMeter(file)
    with _damage_named():
        meter.count(sum(member.file_size for member in zipfile.ZipFile(file).infolist()))
        sheets = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
    return [_numbered_cells(sheet, meter) for sheet in sheets]


def _numbered_cells(sheet: Any, meter: TableMeter) -> _NumberedCells:
    # Some programs state a size that is too small, and rows beyond it would be lost.
    sheet.reset_dimensions()
    rows = sheet.iter_rows()
    for number in itertools.count(1):
        with _damage_named():
            cells = next(rows, None)
        if cells is None:
            return
        meter.count(
            _BYTES_PER_CELL * (len(cells) + 1) + sum(len(cell.value or "") for cell in cells if cell.data_type == "s")
        )
        yield number, cells


def _rows(sheet: _NumberedCells, places: dict[str, int]) -> Iterator[tuple[int, Row] | Rejected]:
    for number, cells in sheet:
        used = {name: cells[place] for name, place in places.items() if place < len(cells)}
        texts = {name: _text(used[name]) if name in used else "" for name in places}
        if faults := list(filter(None, map(_fault, used.values()))):
            yield Rejected(number, faults[0])
        elif any(map(str.strip, texts.values())) and list(texts.values()) != list(places):
            yield number, texts


def _fault(cell: Any) -> str | None:
    """Excel turns a gene such as SEPT2 into a date, and what was typed is then lost."""
    if cell.data_type in ("d", "e") and cell.value is not None:
        return f"the cell {cell.coordinate} is a date or an error, {cell.value}; format it as text and type it again"
    return None


def _text(cell: Any) -> str:
    """Excel writes a control character, such as a carriage return, as `_x000D_`."""
    return "" if cell.value is None else unescape(str(cell.value))


@contextmanager
def _damage_named() -> Iterator[None]:
    try:
        # The warnings are of styles and extensions that openpyxl could not write back.
        with warnings.catch_warnings(action="ignore"):
            yield
    except BadInput:
        raise
    except Exception as error:  # openpyxl has no error of its own, and fails with whatever its parts raise
        raise BadInput(f"it is a damaged Excel workbook ({error!r}); save it again") from error
