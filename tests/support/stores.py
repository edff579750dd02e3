"""Drive stores in this process, and look at them through DuckDB."""

import json
import re
import tempfile
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

import duckdb
import pyarrow as pa
import pytest

from bioner import Store
from bioner.engine.in_process import InProcessEngine
from bioner.schema import MENTIONS
from bioner.tables import table_of
from bioner.tasks import tagged_sets
from bioner.text.abbreviations import defined_forms


class InProcess(InProcessEngine, nullcontext):
    """Takes the place of the Spark engine."""

    def __init__(self, command=None, store=None, cores=None, session=None):
        self.enter_result = self
        self.cores = cores or self.cores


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
        found = [
            (index, match)
            for index, text in enumerate(texts.to_pylist())
            for match in re.finditer(r"\b[A-Z]{2,}\d*\b", text)
        ]
        return table_of(
            [(index, *match.span(), match[0], "gene", 0.5, [], *[None] * 4) for index, match in found], MENTIONS
        )

    def annotate_with_abbreviations(self, texts, passage_starts=None):
        return self.annotate(texts, passage_starts), defined_forms(texts)


@contextmanager
def in_process():
    """A model folder from `model_of` is loaded as `Capitals`, and any other as itself."""
    pack = tagged_sets._pack

    def pack_capitals(model, *options):
        settings = json.loads((model / "settings.json").read_text()) if model else {}
        return Capitals(settings["capitals"]) if "capitals" in settings else pack(model, *options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("bioner.spark.engine.SparkEngine", InProcess)
        patch.setattr(tagged_sets, "_pack", pack_capitals)
        yield


def model_of(annotator, folder):
    (folder / "settings.json").write_text(json.dumps({"format_version": 2, "capitals": annotator.fingerprint}))
    return folder


def run(store, *inputs, annotator=Capitals(), name="caps", cores=1, **options):
    """Without an annotator, only an ingest. Returns the run's summary."""
    store = store if isinstance(store, Store) else Store(store)
    with in_process(), tempfile.TemporaryDirectory() as folder:
        if annotator:
            store.run(inputs, model=model_of(annotator, Path(folder)), annotator=name, cores=cores, **options)
        else:
            store.ingest(inputs, cores=cores, **options)
    return json.loads(store._folder.read(f"runs/{store.last_run}/summary.json"))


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
    found = Capitals().annotate(pa.array([text for _, text in documents], pa.string())).to_pylist()
    return sorted(
        (documents[row["text_index"]][0], row["start_char"], row["end_char"], row["mention"]) for row in found
    )


def assert_holds(store, documents):
    assert texts(store) == sorted(documents.items())
    assert mentions(store) == expected_mentions(sorted(documents.items()))
    assert (store / "_SUCCESS").exists()


def contents(store):
    """All that a plain reader gets, apart from the feed: each table's rows, by the table's folder."""
    folders = [
        "documents",
        "concepts",
        "quarantine",
        *(f"annotations/{own.name}" for own in store.glob("annotations/*") if any(own.iterdir())),
    ]
    return {
        folder: query("select * from $table order by all", f"{store}/{folder}/*.parquet")
        for folder in folders
        if (store / folder).exists()
    }


def feed(store, run):
    rows = query("select run, doc_id, change, annotator from $table order by all", f"{store}/changes/*.parquet")
    return [row[1:] for row in rows if row[0] == run]
