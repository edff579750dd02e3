"""Importing, linking, harmonising and exporting, and how they follow updates."""

import gzip
import json
import shutil

import pandas as pd
import pyarrow.parquet as pq
import pytest

from bioner.schema import ANNOTATIONS
from tests.support.commands import last_summary
from tests.support.records import article, deletion, pubmed, pubtator, save
from tests.support.stores import mentions, quarantine

ONE = ("Renal failure and TNF-α.", "Acute lung injury (ALI) came with fever. ALI passed.")
TWO = ("Fever in mice.", "It rose & fell.")
EVERYTHING = "doc_id, start_char, end_char, mention, entity_type, concept_ids"


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store"


@pytest.fixture
def do(bioner, tmp_path, store):
    """Runs a command on a store with the sets `dictionary` and `theirs`."""

    def call(*arguments, status=0):
        outcome = bioner(*arguments, "--store", store)
        assert outcome.status == status, outcome.err
        return outcome

    save(tmp_path / "mirror/pubmed26n0001.xml", pubmed(article(1, *ONE), article(2, *TWO), article(3, "Only fever.")))
    lexicon = save(tmp_path / "diseases.tsv", "renal failure\tD:1\nfever\tD:2\nacute lung injury\tD:3\nALI\tD:4\n")
    call("run", tmp_path / "mirror", "--lexicon", f"disease={lexicon}")
    found = [("TNF - alpha", "Gene", "7124"), ("SYMPTOMS", "Disease"), ("ALI", "Disease"), ("fever", "Disease")]
    theirs = pubtator(1, "Renal failure and TNF - alpha.", f"SYMPTOMS: {ONE[1]}", *found)
    theirs += pubtator(2, *TWO, ("Fever", "Disease")) + pubtator(99, "Fever.", "", ("Fever", "Disease"))
    call("import", save(tmp_path / "theirs.txt", theirs), "--annotator", "theirs")
    return call


def test_imported_spans_are_realigned_or_quarantined(do, store):
    assert mentions(store, "theirs", EVERYTHING) == [
        ("1", 18, 23, "TNF-α", "gene", ["NCBIGene:7124"]),
        ("1", 44, 47, "ALI", "disease", []),
        ("1", 59, 64, "fever", "disease", []),
        ("2", 0, 5, "Fever", "disease", []),
    ]
    summary = last_summary(store)["import"]
    assert summary["documents"] == {"read": 3, "in_store": 2, "not_in_store": 1}
    assert summary["mentions"] == {"read": 5, "imported": 4, "unplaced": 1, "faulty": 0}
    assert ["'SYMPTOMS'" in reason for *_, reason in quarantine(store)] == [True]


def test_a_second_import_replaces_its_documents_and_a_broken_file_adds_nothing(do, store, tmp_path):
    good = save(tmp_path / "good", pubtator(2, *TWO, ("rose", "Disease")))
    broken = save(
        tmp_path / "broken", gzip.compress(pubtator(3, "Only fever.", "", ("fever", "Disease")).encode() * 5000)[:-9]
    )
    assert str(broken) in do("import", good, broken, "--annotator", "theirs", status=1).err
    assert [row[::3] for row in mentions(store, "theirs")] == [
        ("1", "TNF-α"),
        ("1", "ALI"),
        ("1", "fever"),
        ("2", "rose"),
    ]


def test_a_table_without_text_is_checked_against_the_store(do, store, tmp_path):
    rows = [(1, 69, 74, "fever", "Disease"), (1, 54, 57, "ALI", "Disease"), (2, 0, 5, "Fever", "Disease")]
    pd.DataFrame(rows, columns=["doc_id", "start_char", "end_char", "mention", "entity_type"]).to_parquet(
        tmp_path / "t.parquet"
    )
    do("import", tmp_path / "t.parquet", "--annotator", "table")
    assert mentions(store, "table") == [("1", 59, 64, "fever"), ("2", 0, 5, "Fever")]
    pd.read_parquet(tmp_path / "t.parquet").assign(entity_type=b"Disease").to_parquet(tmp_path / "bytes.parquet")
    assert "bytes, not text" in do("import", tmp_path / "bytes.parquet", "--annotator", "table", status=1).err


def test_offsets_of_a_table_without_text_that_no_text_can_have(do, store, tmp_path):
    header = "doc_id,start_char,end_char,mention,entity_type,sentence_start,sentence_end"
    rows = f"2,0,5,Fever,disease,0,{10**12}\n3,{10**30},{10**30 + 5},fever,disease,,\n1,59,64,fever,disease,0,9999"
    assert "1 faulty" in do("import", save(tmp_path / "t.csv", f"{header}\n{rows}"), "--annotator", "table").out
    assert mentions(store, "table", "doc_id, sentence_start, sentence_end") == [("1", 25, 65), ("2", 0, 14)]


def test_linking_rewrites_concept_ids_alone(do, store, tmp_path):
    before, arguments = (
        mentions(store, "theirs"),
        ("annotate", "--annotator", "theirs", "--link", f"disease={tmp_path}/diseases.tsv"),
    )
    do(*arguments)
    assert mentions(store, "theirs") == before
    assert [row[-1] for row in mentions(store, "theirs", EVERYTHING)] == [["NCBIGene:7124"], ["D:3"], ["D:2"], ["D:2"]]
    assert "Nothing new to link" in do(*arguments).out


def test_a_run_that_links_still_tags_what_is_new(do, store, tmp_path):
    run = ("run", tmp_path / "mirror", "--link", f"disease={tmp_path}/diseases.tsv", "--annotator")
    do(*run, "mine")
    save(tmp_path / "mirror/pubmed26n0002.xml", pubmed(article(4, "The drug caused renal failure.")))
    do(*run, "mine")
    assert mentions(store, "mine", EVERYTHING)[-1] == ("4", 16, 29, "renal failure", "disease", ["D:1"])
    assert "another model" in do(*run, "theirs", status=1).err


def test_sets_follow_an_update(do, store, tmp_path):
    harmonise = ("harmonise", "--from", "theirs,dictionary", "--method", "exact")
    do(*harmonise)
    both, columns = ["dictionary", "theirs"], "doc_id, start_char, mention, voters"
    first = [("1", 18, "TNF-α", ["theirs"]), ("1", 44, "ALI", both), ("1", 59, "fever", both)]
    assert mentions(store, "silver", columns) == [*first, ("2", 0, "Fever", both), ("3", 5, "fever", ["dictionary"])]
    assert "Nothing new" in do(*harmonise).out
    assert "Nothing new" in do("harmonise").out
    assert "--replace" in do("harmonise", "--method", "nested", status=1).err

    save(tmp_path / "mirror/pubmed26n0002.xml", pubmed(article(1, *ONE), article(2, "Mice with fever."), deletion(3)))
    do("ingest", tmp_path / "mirror")
    assert mentions(store, "silver", columns) == first
    assert {doc_id for doc_id, *_ in mentions(store, "theirs")} == {"1"}
    assert sum("the text of 2 changed" in reason for *_, reason in quarantine(store)) == 1
    do("annotate", "--annotator", "dictionary")
    do(*harmonise)
    assert mentions(store, "silver", columns) == [*first, ("2", 10, "fever", ["dictionary"])]
    files = list(store.glob("annotations/*/*.parquet"))
    assert {file.parent.name for file in files} == {"annotator=dictionary", "annotator=theirs", "annotator=silver"}
    assert [pq.read_schema(file).names for file in files] == [ANNOTATIONS.names] * len(files)
    assert len({tuple(pq.read_schema(file).types) for file in files}) == 1


def test_auto_chooses_the_method_that_gold_favours(do, store, tmp_path):
    do("import", save(tmp_path / "wide", pubtator(2, *TWO, ("Fever in mice", "Disease"))), "--annotator", "wide")
    gold = save(tmp_path / "gold", pubtator(2, *TWO, ("Fever", "Disease")))
    do("harmonise", "--from", "wide,theirs", "--method", "auto", "--gold", gold)
    summary = last_summary(store)["harmonise"]
    assert (summary["scores_of_methods"]["exact"], summary["scores_of_methods"][summary["method"]]) == (0, 1)


@pytest.mark.parametrize("kind", ["parquet", "iexml", "bioc", "bioc-json", "pubtator", "jsonl", "conll"])
def test_export_then_import_gives_back_the_mentions(do, store, tmp_path, kind):
    do(
        "export",
        "--annotator",
        "theirs",
        "--format",
        kind,
        "--out",
        tmp_path / "out",
        *["--gzip"] * (kind != "parquet"),
    )
    do("import", tmp_path / "out", "--annotator", "back")
    columns = EVERYTHING.removesuffix(", concept_ids" * (kind == "conll"))
    assert mentions(store, "back", columns) == mentions(store, "theirs", columns)


def test_an_export_folder_serves_as_gold(do, tmp_path):
    do("export", "--annotator", "theirs", "--format", "jsonl", "--out", tmp_path / "_out")
    scores = json.loads(do("evaluate", "--annotator", "theirs", "--gold", tmp_path / "_out", "--json").out)
    assert (scores["counts"]["documents"], scores["annotators"]["theirs"]["micro"]["f1"]) == (2, 1)


def test_an_export_folder_that_executors_cannot_see_is_an_error(do, tmp_path, monkeypatch):
    def on_another_disk(engine, label, task, items):
        if label == "exporting":
            shutil.rmtree(tmp_path / "out")
        return list(map(task, items))

    monkeypatch.setattr("bioner.engine.in_process.InProcessEngine.map", on_another_disk)
    failed = do("export", "--annotator", "theirs", "--format", "jsonl", "--out", tmp_path / "out", status=1)
    assert "out: an executor cannot see this folder" in failed.err


def exported(folder):
    rows = [json.loads(line) for path in folder.glob("*.jsonl") for line in path.read_text().splitlines()]
    return sorted((row["doc_id"], [mention["mention"] for mention in row["mentions"]]) for row in rows)


def test_an_export_follows_updates_and_its_filters(do, tmp_path):
    out = tmp_path / "out"
    export = ("export", "--annotator", "theirs", "--format", "jsonl", "--out", out)
    do(*export, "--types", "gene")
    assert exported(out) == [("1", ["TNF-α"]), ("2", [])]
    do(*export, "--ids", save(tmp_path / "ids", "\ufeff2\r\n\r\n3\r\n"))
    assert exported(out) == [("2", ["Fever"])]
    do(*export)
    do(*export)
    assert json.loads((out / "_export.json").read_text())["shards"] == {"written": 0, "already_done": 1}
    do("ingest", save(tmp_path / "pubmed26n0002.xml", pubmed(deletion(1))))
    do(*export)
    assert exported(out) == [("2", ["Fever"])]
    assert "other files" in do(*export[:-1], tmp_path / "mirror", status=1).err


@pytest.mark.parametrize(
    ("option", "value", "kept"), [("--min-confidence", 0.7, ["o", "r"]), ("--drop-share", 0.25, ["n", "o", "r"])]
)
def test_confidence_filters(do, tmp_path, option, value, kept):
    spans = zip([0, 1, 5, 9], [0.1, 0.69, 0.7, 1], strict=True)
    found = [{"start_char": at, "end_char": at + 1, "entity_type": "x", "confidence": chance} for at, chance in spans]
    do(
        "ingest",
        file := save(tmp_path / "own.jsonl", json.dumps({"id": "a", "text": "Only other.", "mentions": found})),
    )
    do("import", file, "--annotator", "own")
    do("export", "--annotator", "own", "--format", "jsonl", "--out", tmp_path / "out", option, value)
    assert exported(tmp_path / "out") == [("a", kept)]
    assert (
        "from 0 to 1" in do("export", "--annotator", "own", "--format", "csv", "--out", "x", option, 10, status=2).err
    )


def test_a_summary_says_done_only_if_the_exit_status_is_0(do, store, tmp_path):
    def ending(*arguments, status):
        do(*arguments, status=status)
        return last_summary(store)["outcome"], last_summary(store).get("error", "")

    elsewhere = save(tmp_path / "elsewhere.pubtator", pubtator(99, "Fever.", "", ("Fever", "Disease")))
    outcome, error = ending("import", elsewhere, "--annotator", "theirs", status=1)
    assert (outcome, "none of its documents is in the store (1 read)" in error) == ("failed", True)

    without_id = save(tmp_path / "no-id.jsonl", '{"id": null, "text": "Fever.", "mentions": []}')
    assert "the row has no id" in do("import", without_id, "--annotator", "theirs", status=1).err

    broken, unread = save(tmp_path / "broken.xml", "<html/>"), ("incomplete", "1 file could not be read")
    assert ending("import", tmp_path / "theirs.txt", broken, "--annotator", "theirs", status=1) == unread
    assert ending("import", broken, "--annotator", "theirs", status=1) == unread
    assert ending("ingest", tmp_path / "mirror", broken, status=1) == unread
    assert ending("run", tmp_path / "mirror", broken, "--annotator", "dictionary", status=1) == unread
    assert f"(run): {'; '.join(unread)}" in do("status").out

    next(store.glob("changes/*.parquet")).unlink()
    assert ending("verify", "--repair", status=1) == ("incomplete", "1 file could not be repaired")
    assert ending("verify", "--repair", "--allow-removals", status=0) == ("done", "")
