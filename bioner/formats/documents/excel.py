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

_NumberedCells = Iterator[tuple[int, tuple[Any, ...]]]


def read(file: IO[bytes], columns: Columns) -> Iterator[Record]:
    """Raises `UnknownFormat` at once if no sheet has those columns."""
    meter = TableMeter(file)
    tables, first_row = [], list[str]()
    with _damage_named():
        meter.count(sum(member.file_size for member in zipfile.ZipFile(file).infolist()))
        for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
            # Some programs state a size that is too small, and rows beyond it would be lost.
            sheet.reset_dimensions()
            cells = enumerate(sheet.iter_rows(), start=1)
            for _, row in itertools.islice(cells, ROWS_ABOVE_HEADER):
                header = [str(cell.value or "").strip() for cell in row]
                first_row = first_row or list(filter(None, header))
                if used := used_columns(header, columns):
                    rows = _rows(cells, {name: header.index(name) for name in used}, meter)
                    tables.append(records_of(rows, header, columns, from_spreadsheet=True))
                    break
    if not tables:
        raise UnknownFormat(columns.missing_from(first_row))
    return itertools.chain.from_iterable(tables)


def _rows(cells: _NumberedCells, places: dict[str, int], meter: TableMeter) -> Iterator[tuple[int, Row] | Rejected]:
    while True:
        with _damage_named():
            number, row = next(cells, (0, ()))
        if not number:
            return
        used = {name: row[place] for name, place in places.items() if place < len(row)}
        texts = {name: _text(used[name].value) if name in used else "" for name in places}
        meter.count(sum(map(len, texts.values())))
        if faulty := [name for name, cell in used.items() if cell.data_type in ("d", "e")]:
            yield Rejected(number, f"its {faulty[0]} is a date or an error, {texts[faulty[0]]}; enter it as text")
        elif any(map(str.strip, texts.values())) and list(texts.values()) != list(places):
            yield number, texts


def _text(value: Any) -> str:
    """Excel writes a control character, such as a carriage return, as `_x000D_`."""
    return "" if value is None else unescape(str(value))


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
