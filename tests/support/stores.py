"""Drive the pipeline in this process, and look at its stores through DuckDB."""

import re
from dataclasses import dataclass

import duckdb

from bioner.engine.interface import SerialEngine
from bioner.ingest.ingest import ingest
from bioner.ingest.listing import InputOptions, list_inputs
from bioner.schema import MENTIONS
from bioner.store.layout import Store
from bioner.store.writer import writing
from bioner.tables import table_of
from bioner.tasks.annotate import annotate


@dataclass(frozen=True)
class Capitals:
    """An annotator that is quick and easy to predict: each word in capitals is a gene."""

    fingerprint: str = "capitals"
    entity_types: tuple = ("gene",)
    device: str = "cpu"

    def load(self, device="cpu", threads=None):
        return self

    def threads(self):
        return 1

    def annotate(self, texts, passage_starts=None):
        found = [(index, match) for index, text in enumerate(texts) for match in re.finditer(r"\b[A-Z]{2,}\d*\b", text)]
        return table_of(
            [(index, *match.span(), match[0], "gene", 0.5, [], *[None] * 4) for index, match in found], MENTIONS
        )


def engine_with(cores):
    engine = SerialEngine()
    engine.cores = cores
    return engine


def run(store, *inputs, annotator=Capitals(), name="caps", cores=1, options=InputOptions(), replace=False):  # noqa: B008
    store = store if isinstance(store, Store) else Store(str(store))
    listing = list_inputs([str(path) for path in inputs], options, store)
    with writing(store, engine_with(cores), "run", create=True) as writer:
        ingest(writer, listing, options)
        if annotator:
            annotate(writer, name, annotator, replace=replace)
    return writer.summary


def query(sql, *files):
    return duckdb.execute(sql.replace("$table", "read_parquet(?)"), [str(file) for file in files]).fetchall()


def texts(store):
    """A list, so that a repeated id shows."""
    return query("select doc_id, text from $table order by all", f"{store}/documents/*.parquet")


def mentions(store, name="caps", columns="doc_id, start_char, end_char, mention"):
    return query(f"select {columns} from $table order by all", f"{store}/annotations/annotator={name}/*.parquet")


def quarantine(store):
    return query("select source, position, reason from $table order by all", f"{store}/quarantine/*.parquet")


def expected_mentions(documents):
    found = Capitals().annotate([text for _, text in documents]).to_pylist()
    return sorted(
        (documents[row["text_index"]][0], row["start_char"], row["end_char"], row["mention"]) for row in found
    )


def assert_holds(store, documents):
    assert texts(store) == sorted(documents.items())
    assert mentions(store) == expected_mentions(sorted(documents.items()))
    assert (store / "_SUCCESS").exists()
