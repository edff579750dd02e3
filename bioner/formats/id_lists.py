"""A list of document ids, one a line."""

from pathlib import Path

from bioner.errors import BadInput, BionerError
from bioner.formats.documents.own_tables import plain_id
from bioner.io.streams import text_lines


def read_ids(path: Path) -> frozenset[str]:
    try:
        with path.open("rb") as file:
            doc_ids = frozenset(plain_id(line.strip().rstrip(",;").strip('"')) for line in text_lines(file)) - {""}
    except BadInput as error:
        raise BionerError(f"{path}: {error}") from error
    if not doc_ids:
        raise BionerError(f"{path}: it lists no ids; put one on each line")
    return doc_ids
