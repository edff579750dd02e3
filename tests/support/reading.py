"""Read bytes as the product reads a file."""

import io

from bioner.formats.reading import FileReader, ReadOptions


def read(content, name="input.xml", **options):
    data = content if isinstance(content, bytes) else content.encode()
    parts = FileReader(ReadOptions(**options), open_beside=None).parts(io.BytesIO(data), name, True)
    return [record for part in parts for record in part.records]


def passages(document):
    return [(kind, label, document.text[start:end]) for kind, label, start, end, _ in document.passages]
