"""A lexicon as a table of names and ids, or as a list of names alone."""

import itertools
import re
from collections.abc import Iterable, Iterator

from bioner.errors import BadInput
from bioner.formats.lexicons.cells import SEPARATORS, Row, rows_of, without_decimal_zero
from bioner.formats.lexicons.columns import Columns, columns_by_content, columns_by_header
from bioner.formats.lexicons.concept import Concept

_SAMPLE = 50
# The comma of "2,4-D" separates no columns.
_LOCANTS = re.compile(r"\d'?,\d+'?[,-]")


def read_text_table(lines: Iterable[str], entity_type: str) -> Iterator[Concept]:
    lines = iter(lines)
    head = list(itertools.islice(lines, 4 * _SAMPLE))
    separator = _separator_of(head, entity_type)
    return read_table(rows_of(itertools.chain(head, lines), separator), entity_type, is_quoted=separator != "\t")


def read_table(rows: Iterator[Row], entity_type: str, is_quoted: bool = False) -> Iterator[Concept]:
    """A concept for each row. Its `name` is empty where the table does not say which name is preferred."""
    sample = list(itertools.islice(rows, _SAMPLE))
    has_pairs = any(len(cells) > 1 and cells[1] for _, cells in sample)
    columns = columns_by_header(sample, entity_type) or columns_by_content(sample)
    columns = columns or Columns([0], [], 1 if has_pairs else None)
    needed = max(columns.concept_id or 0, *columns.names[:1], 0)
    width = (
        len(sample[columns.skipped - 1][1])
        if columns.skipped
        else min((len(cells) for _, cells in sample if len(cells) > 1), default=1)
    )
    for number, cells in itertools.chain(sample[columns.skipped :], rows):
        if len(cells) == 1 and needed and cells[0].startswith("#"):
            continue
        if len(cells) <= needed:
            raise BadInput(f"line {number} lacks a name or an id, or what separates them; mend it, or take it out")
        if is_quoted and any(cells[width:]):
            raise BadInput(f"line {number} has {len(cells)} cells, not {width}; put its name in quotes")
        names = [cells[column] for column in columns.names if column < len(cells)]
        names += [name for at, between in columns.synonyms if at < len(cells) for name in re.split(between, cells[at])]
        concept_id = "" if columns.concept_id is None else without_decimal_zero(cells[columns.concept_id])
        if columns.prefix and concept_id.isdecimal():
            concept_id = f"{columns.prefix}:{concept_id}"
        preferred = names.pop(0) if columns.names and len(columns.names) + len(columns.synonyms) > 1 else ""
        yield Concept(concept_id, preferred, synonyms=[name for name in names if name != preferred])


def _separator_of(head: list[str], entity_type: str) -> str:
    """A tab if most lines have one, as chemical names hold commas. A list of names alone has no other either."""
    if 2 * sum("\t" in line.strip() for line in head) > sum(bool(line.strip()) for line in head):
        return "\t"
    samples = {}
    for separator in SEPARATORS[1:]:
        lines = (line for line in head if separator != "," or not _LOCANTS.search(line) or re.search(r"\d{4}|:", line))
        # A line at a time, so that a stray quote in a list of names is no error.
        samples[separator] = [row for line in itertools.islice(lines, _SAMPLE) for row in _row_or_none(line, separator)]
    for separator, sample in samples.items():
        columns = columns_by_header(sample, entity_type)
        if columns and len(sample[columns.skipped - 1][1]) > 1:
            return separator
    splits = {separator: sum(len(cells) > 1 for _, cells in sample) for separator, sample in samples.items()}
    for separator in sorted(splits, key=lambda separator: -splits[separator]):
        if 2 * splits[separator] >= sum(map(bool, head[:_SAMPLE])) and columns_by_content(samples[separator]):
            return separator
    return "\t"


def _row_or_none(line: str, separator: str) -> list[Row]:
    try:
        return list(rows_of([line], separator))
    except BadInput:
        return []
