"""The change feed, and exports that follow it."""

import json
import shutil
import tempfile
from collections import defaultdict
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bioner import BionerError, Store
from tests.support.library import SETS, Library
from tests.support.records import article, deletion, pubmed, pubtator, save
from tests.support.stores import contents, feed, in_process, run, texts

records = st.tuples(st.integers(1, 6), st.integers(1, 2), st.sampled_from(["AB same fever", "XY fever", "none", None]))
steps = st.one_of(st.lists(records, min_size=1, max_size=4), st.sampled_from(["link", "import", "replace", "run"]))


def by_document(store):
    tables = {
        None if name == "documents" else name.rpartition("=")[2]: rows
        for name, rows in contents(store).items()
        if name not in ("concepts", "quarantine")
    }
    found = defaultdict(list)
    for annotator, rows in tables.items():
        for row in rows:
            found[annotator, row[0]].append(row)
    return dict(found)


def exported(folder):
    return {
        row["doc_id"]: row for path in folder.glob("*.jsonl") for row in map(json.loads, path.read_text().splitlines())
    }


def carry_out(library, store, number, step):
    if step == "link":
        store.annotate("caps", link={"gene": save(library.folder / "genes.tsv", f"XY\tG:{number + 5}\n")})
    elif step == "import" and (stored := texts(library.store)):
        doc_id, text = stored[number % len(stored)]
        store.import_(
            save(library.folder / "new", pubtator(doc_id, text, "", (text.split()[0], "Gene"))),
            "gold",
            replace=number % 2,
        )
    elif step == "replace":
        store.annotate(lexicon={"disease": save(library.folder / "names.tsv", "same fever\tD:2\n")}, replace=True)
    elif isinstance(step, list):
        listed = (
            article(pmid, text, version=version) if text else deletion(pmid, version=version)
            for pmid, version, text in step
        )
        save(library.mirror / f"pubmed26n{number + 2:04}.xml", pubmed(*listed))
        store.ingest(library.mirror) if number % 2 else store.run(library.mirror, annotator="caps")
    else:
        store.run(library.mirror, annotator="caps")


@settings(max_examples=12)
@given(st.lists(steps, min_size=1, max_size=4))
def test_the_feed_turns_yesterdays_copy_into_todays_store(plan):
    with tempfile.TemporaryDirectory() as folder, in_process(), pytest.MonkeyPatch.context() as patch:
        patch.setattr("bioner.ingest.shard_writer.SHARD_RECORDS", 2)
        patch.setattr("os.fsync", lambda descriptor: None)
        library = Library(Path(folder).resolve()).build()
        store, copy = Store(library.store), by_document(library.store)
        since = {name: store.export(name, format="jsonl", out=library.folder / name).run for name in SETS}
        for number, step in enumerate([*plan, "run"]):
            carry_out(library, store, number, step)
            today, rows = by_document(library.store), feed(library.store, store.last_run)
            assert len({(annotator, doc_id) for doc_id, _, annotator in rows}) == len(rows)
            for doc_id, change, annotator in rows:
                assert annotator or ((None, doc_id) in copy) == (change != "added")
                copy.pop((annotator, doc_id), None)
                if change != "removed" and (annotator, doc_id) in today:
                    copy[annotator, doc_id] = today[annotator, doc_id]
            assert copy == today

        for name in SETS:
            changed, patched = library.folder / f"{name}-changes", exported(library.folder / name)
            store.export(name, format="jsonl", out=changed, since=since[name])
            removed = (changed / "_removed.txt").read_text().split()
            store.export(name, format="jsonl", out=library.folder / name)
            assert {doc_id: row for doc_id, row in patched.items() if doc_id not in removed} | exported(
                changed
            ) == exported(library.folder / name)


def test_an_update_lists_just_what_it_changed(library):
    store = Store(library.store)
    since = store.status().run
    store.run(library.add_update().mirror, annotator="caps")
    rows = feed(library.store, store.last_run)
    assert [row[:2] for row in rows if row[2] is None] == [
        ("1", "revised"),
        ("2", "revised"),
        ("3", "removed"),
        ("5", "added"),
    ]
    assert [row[:2] for row in rows if row[2] == "caps"] == [("2", "revised"), ("3", "removed"), ("5", "added")]
    assert [row[:2] for row in rows if row[2] == "gold"] == [("2", "removed"), ("3", "removed")]

    out = library.folder / "out"
    assert store.export("dictionary", format="parquet", out=out, since=since).mentions == 2
    assert (out / "_removed.txt").read_text() == "3\n"
    assert sorted(line for file in out.glob("_changed-*") for line in file.read_text().split()) == ["1", "2", "5"]
    assert store.export("dictionary", format="parquet", out=out, since=store.last_run).documents == 0
    assert not list(out.glob("part-*"))
    with pytest.raises(BionerError, match="no such run"):
        store.export("caps", format="jsonl", out=library.folder / "other", since="yesterday")
    store.export("caps", format="jsonl", out=library.folder / "whole")
    with pytest.raises(BionerError, match="holds a whole export"):
        store.export("caps", format="jsonl", out=library.folder / "whole", since=since)


def test_an_export_touches_only_its_own_files_and_mends_them(library):
    store, out = Store(library.store), library.folder / "out"
    store.export("caps", format="jsonl", out=out)
    expected, part = exported(out), min(out.glob("part-*"))
    notes = save(out / "part-mine.txt", "mine")
    part.write_bytes(part.read_bytes().replace(b"gene", b"gone"))
    assert store.export("caps", format="jsonl", out=out).shards.written == 1
    assert (exported(out), notes.read_text()) == (expected, "mine")

    packed = save(part.with_suffix(".jsonl.gz"), "mine too")
    with pytest.raises(BionerError, match="did not write that file"):
        store.export("caps", format="jsonl", out=out, gzip=True)
    packed.unlink()
    run(library.folder / "other", save(library.folder / "a.xml", pubmed(article(1, "ZZ"))))
    with pytest.raises(BionerError, match="an export of another store"):
        Store(library.folder / "other").export("caps", format="jsonl", out=out)
    with pytest.raises(BionerError, match="covers none of the 1 id listed"):
        store.export("caps", format="jsonl", out=out, ids=["PMID:1"])
    assert (exported(out), (out / "_SUCCESS").exists()) == (expected, True)


@pytest.mark.parametrize("format", ["jsonl", "delta"])
def test_a_copy_of_a_store_that_has_gone_its_own_way_is_another_store(library, format):
    store, out = Store(library.store), library.folder / "out"
    copy = Store(shutil.copytree(library.store, library.folder / "copy"))
    library.add_update().run()
    store.export("caps", format=format, out=out)
    copy.run(save(library.folder / "other.xml", pubmed(article(9, "ZZ"))))
    with pytest.raises(BionerError, match="from a copy of the store"):
        copy.export("caps", format=format, out=out)
    shutil.rmtree(library.store / "runs")
    store.run(library.folder / "other.xml")
    store.export("caps", format=format, out=out)


def test_a_report_overwrites_only_a_report(library):
    store, gold = Store(library.store), library.folder / "gold.pubtator"
    original = shutil.copy(gold, library.folder / "original")
    with pytest.raises(BionerError, match="is not a report"):
        store.report(gold, gold=gold)
    assert gold.read_bytes() == original.read_bytes()
    for _ in range(2):
        assert "fever" in Path(store.report(library.folder / "page.html", "dictionary")).read_text()
