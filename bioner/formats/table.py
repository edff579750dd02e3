"""The one list of formats. A reader or writer is imported when it is first used, so that `bioner --help` is quick."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from enum import IntEnum
from importlib import import_module
from typing import IO, TYPE_CHECKING

if TYPE_CHECKING:
    from bioner.formats.documents.own_tables import Columns
    from bioner.schema import AnnotatedDocument, Record


class Origin(IntEnum):
    """Where a text comes from. Of two records with one id, the higher origin wins."""

    OWN_TEXT = 0
    CORPUS = 1
    PUBLISHED = 2  # PubMed's or a publisher's own record, in a file that is not one of NLM's numbered ones
    NLM = 3


@dataclass(frozen=True)
class Format:
    name: str
    origin: Origin
    # A file whose name ends so must be readable. In a folder, any other file of unknown content is skipped.
    input_suffixes: tuple[str, ...] = ()
    # The modules below `bioner.formats` that hold `read` and `write`.
    reader: str | None = None
    writer: str | None = None
    # How the names of exported files end.
    suffix: str = ""
    has_columns: bool = False

    def read(self, stream: IO[bytes], columns: "Columns") -> Iterator["Record"]:
        read = import_module(f"bioner.formats.{self.reader}").read
        return read(stream, columns) if self.has_columns else read(stream)

    def write(
        self, documents: Iterable["AnnotatedDocument"], out: IO[bytes], left_out: Counter[str], annotator: str
    ) -> None:
        """Counts in `left_out` what the format has no room for."""
        write = import_module(f"bioner.formats.{self.writer}").write
        if self.name == "rdf":  # the one format that names the annotator
            write(documents, out, left_out, annotator)
        else:
            write(documents, out, left_out)


_OWN, _CORPUS, _PUBLISHED = Origin.OWN_TEXT, Origin.CORPUS, Origin.PUBLISHED
_TABLE = (
    Format("pubmed", _PUBLISHED, (".xml",), "documents.pubmed"),
    Format("jats", _PUBLISHED, (".xml", ".nxml"), "documents.jats"),
    Format("medline", _PUBLISHED, (".nbib",), "documents.medline"),
    # A store's own tables are Parquet already, so an export copies them and needs no writer.
    Format("parquet", _OWN, (".parquet",), "documents.parquet", None, "parquet", has_columns=True),
    Format("delimited", _OWN, (".csv", ".tsv"), "documents.delimited", has_columns=True),
    Format("excel", _OWN, (), "documents.excel", has_columns=True),
    Format("iexml", _CORPUS, (".iexml",), "annotated.iexml", "annotated.iexml_writer", "iexml.xml"),
    Format("bioc", _CORPUS, (".bioc",), "annotated.bioc_xml", "annotated.bioc_xml", "bioc.xml"),
    Format("bioc-json", _CORPUS, (".biocjson",), "annotated.bioc", "annotated.bioc_writer", "bioc.json"),
    Format("pubtator", _CORPUS, (".pubtator",), "annotated.pubtator", "annotated.pubtator", "pubtator"),
    Format("jsonl", _OWN, (".jsonl", ".ndjson"), "annotated.jsonl", "annotated.jsonl", "jsonl", has_columns=True),
    Format("conll", _CORPUS, (".conll", ".iob", ".iob2"), "annotated.conll", "annotated.conll_writer", "conll"),
    Format("rdf", _CORPUS, (), None, "annotated.rdf", "ttl"),
    Format("csv", _OWN, (), None, "annotated.csv_writer", "csv"),  # read back as "delimited"
    Format("one-file", _CORPUS, (), "annotated.one_file"),
    # These two need their file's name, so `FileReader` calls their readers itself.
    Format("brat", _CORPUS, (".ann", ".a1")),
    Format("text", _OWN),
)

FORMATS: Mapping[str, Format] = {entry.name: entry for entry in _TABLE}
EXPORT_FORMATS: Mapping[str, Format] = {entry.name: entry for entry in _TABLE if entry.writer}
