"""A store with tagged, imported and harmonised sets, its inputs and an export, as 0.2.0 wrote them. Never made anew."""

import shutil
import tarfile
from pathlib import Path

import pytest

from bioner import BionerError, Store
from tests.support.records import article, pubmed, save
from tests.support.stores import in_process, mentions, quarantine, query, texts

SETS = ("lstm-crf", "dictionary", "gold", "silver")
OLD_COLUMNS = "doc_id, start_char, end_char, mention, entity_type, confidence, concept_ids, voters"


@pytest.fixture
def folder(tmp_path):
    for name in ("format-1", "store-0.2.0"):
        shutil.rmtree(tmp_path / "store", ignore_errors=True)
        with tarfile.open(Path(__file__).with_name(f"{name}.tar.gz")) as archive:
            archive.extractall(tmp_path)
    with in_process():
        yield tmp_path


def old_content(store):
    documents = query("select * exclude (passages) from $table order by all", store / "documents/*.parquet")
    return [row[:13] for row in documents], [mentions(store, name, OLD_COLUMNS) for name in SETS]


def test_it_is_read_as_it_is(folder):
    store = Store(folder / "store")
    before = {path: path.read_bytes() for path in (folder / "store").rglob("*") if path.is_file()}
    status = store.status()
    assert (status.format_version, status.documents, store.documents().count_rows()) == (1, 5, 5)
    assert {own.name: (own.method, own.documents, own.behind) for own in status.annotators} == {
        "lstm-crf": ("tagged", 5, None),
        "dictionary": ("tagged", 5, None),
        "gold": ("imported", 2, None),
        "silver": ("harmonised", 5, None),
    }
    assert store.evaluate("dictionary", against="gold").annotators["dictionary"].micro.recall == 1
    assert store.export("silver", format="jsonl", out=folder / "export").documents == 5
    assert len(list(folder.glob("export/part-*"))) == status.shards
    assert store.verify().is_whole
    assert before == {path: path.read_bytes() for path in (folder / "store").rglob("*") if path.is_file()}


def test_the_first_writer_migrates_it_whole(folder):
    path = folder / "store"
    store, before, problems = Store(path), old_content(path), quarantine(path)
    assert store.harmonise().shards == 0
    assert (store.status().format_version, store.verify().is_whole, old_content(path)) == (2, True, before)
    assert (len(problems), quarantine(path)) == (4, problems)
    assert mentions(path, "gold", "doc_id, mention, sentence_start, sentence_end")[:2] == [
        ("1", "green pear", 0, 22),
        ("1", "plum", 48, 70),
    ]
    filled = query(
        "select doc_id, retracted, [one.section for one in passages] from $table order by 1",
        path / "documents/*.parquet",
    )
    assert filled[:2] == [("1", None, ["title", "abstract"]), ("2", True, ["title"])]
    assert ("F:curated",) in query("select concept_id from $table", path / "concepts/*.parquet")
    assert store.export("silver", format="jsonl", out=folder / "export").documents == 5
    with pytest.raises(BionerError, match="known only since"):
        store.export("silver", format="jsonl", out=folder / "new", since=min(run.name for run in path.glob("runs/*")))


def test_reading_the_inputs_again_fills_the_sections_without_tagging(folder):
    path, tagged = folder / "store", mentions(folder / "store", "silver")
    result = Store(path).run(
        [folder / "mirror/PMC7.nxml", folder / "mirror/pubmed26n0001.xml"], model=folder / "lstm-crf"
    )
    assert (result.annotate.documents, result.other_sets.left_behind, mentions(path, "silver")) == (0, {}, tagged)
    assert query("select passages[-1].section from $table where doc_id = 'PMC7'", path / "documents/*.parquet") == [
        ("results",)
    ]
    assert [doc_id for doc_id, _ in texts(path)] == ["1", "2", "3", "PMC7", "mine"]


def test_its_export_is_still_its_own_when_every_shard_has_been_replaced(folder):
    store, old_shards = Store(folder / "store"), {file.name for file in folder.glob("store/_keys/*")}
    store.ingest(folder / "mirror")
    store.ingest(save(folder / "newer.csv", "id,text\nmine,One plum.\n"))
    assert old_shards.isdisjoint(file.name for file in folder.glob("store/_keys/*"))
    store.annotate("lstm-crf", model=folder / "lstm-crf")
    store.annotate(lexicon={"fruit": folder / "fruit.tsv"})
    store.harmonise()
    assert store.export("silver", format="jsonl", out=folder / "export").documents == 5
    assert len(list(folder.glob("export/part-*"))) == store.status().shards


def test_a_set_continues_once_it_has_been_given_what_made_it(folder):
    store, update = (
        Store(folder / "store"),
        save(folder / "pubmed26n0003.xml", pubmed(article(9, "A knife split one plum."))),
    )
    with pytest.raises(BionerError, match="once with its --model or --lexicon, or with --replace"):
        store.run(update, annotator="lstm-crf")
    assert store.status().format_version == 1
    assert set(store.run(update, model=folder / "lstm-crf").other_sets.left_behind) == {"dictionary", "silver"}
    store.annotate(lexicon={"fruit": folder / "fruit.tsv"})
    store.run(save(update, pubmed(article(9, "A knife split one apple."))), annotator="lstm-crf")
    assert mentions(folder / "store", "silver", "doc_id, mention").count(("9", "apple")) == 1


@pytest.mark.parametrize("table", ["documents", "_keys"])
def test_a_file_that_it_had_lost_is_noticed(folder, table):
    min((folder / "store" / table).iterdir()).unlink()
    with pytest.raises(BionerError, match="the file is missing"):
        Store(folder / "store").harmonise()
