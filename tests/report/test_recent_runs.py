"""The list of runs tells whether last night's worked, and if not, why."""

import json
import os
import tarfile
from datetime import UTC, datetime, timedelta

import pytest

from bioner import BionerError
from bioner.store.runs import RunSummary
from tests.support.commands import CHECKOUT
from tests.support.pages import definitions, page_of, words
from tests.support.records import article, pubmed, pubtator, save


@pytest.fixture
def night(store, tmp_path):
    """Runs the nightly command, and returns the inputs' folder."""
    save(tmp_path / "mirror/1.xml", pubmed(article(1, "On fever."), article(2, "On cough.")))
    store.run(tmp_path / "mirror", lexicon={"disease": save(tmp_path / "names.tsv", "fever\tMESH:D005334\n")})
    return lambda: store.run(tmp_path / "mirror", annotator="dictionary")


def runs_of(page):
    """Of each run: its command, its outcome and its steps."""
    return [
        (words(run.find("summary/code")), words(run.find("summary/strong")), definitions(run)[:-1])
        for run in page.find_class("run")
    ]


def test_each_run_has_its_own_steps(store, night, tmp_path):
    store.import_(save(tmp_path / "gold.pubtator", pubtator(1, "On fever.", "", ("fever", "Disease"))), "gold")
    store.annotate("gold", link={"disease": tmp_path / "names.tsv"})
    store.harmonise("gold,dictionary", method="exact")
    store.verify(repair=True)
    night()
    page = page_of(store, tmp_path)
    quiet, verified, harmonised, linked, imported, first = runs_of(page)
    files = ("Files", "1 file found (1 already in)")
    assert quiet == ("bioner run", "✓ done", [files, ("Ingest", "nothing new"), ("Tag", "dictionary: nothing new")])
    assert dict(verified[2])["Verify"].endswith("files: none damaged")
    assert harmonised[2] == [("Harmonise", "silver: 2 documents, 1 mention, by the method exact")]
    assert linked[2][0] == ("Link", "gold: 1 of 1 mention have concept ids")
    assert [name for name, _ in linked[2]] == ["Link", "Note"]
    assert imported[2] == [("Import", "gold: 1 document read (1 in store); 1 mention read (1 imported)")]
    assert dict(first[2])["Tag"].startswith("dictionary: 2 documents, 1 mention, 1 with concept ids; on cpu, ")
    made = datetime.fromisoformat(page.find(".//header//time").get("datetime"))
    assert timedelta(0) <= datetime.now(UTC) - made < timedelta(minutes=10)


def test_a_failed_run_and_a_killed_one(store, night, tmp_path):
    with pytest.raises(BionerError):
        store.ingest(tmp_path / "nowhere")
    RunSummary(store._folder, "run").write("unfinished")
    page = page_of(store, tmp_path)
    assert [run[1] for run in runs_of(page)] == ["✗ unfinished", "✗ failed", "✓ done"]
    assert [run.get("open") is not None for run in page.find_class("run")] == [True, True, False]
    assert words(page.find_class("error")[0]).startswith(f"{tmp_path}/nowhere: there is no such file")


def test_failed_files_come_first_and_by_name(store, night, tmp_path):
    names = [f"broken-{number:02}.xml" for number in range(25)]
    for name in names:
        save(tmp_path / "mirror" / name, "<html/>")
    save(tmp_path / "mirror/2.xml", pubmed(article("", "It has no PMID."), article(3)))
    night()
    page = page_of(store, tmp_path)
    failed = page.find(".//main/section")
    assert [name.text for name in failed.iter("strong")] == names[:20]
    assert "25 files could not be read. These are the first 20" in words(failed)
    last = page.find_class("run")[0]
    assert words(last.find("summary/strong")) == "! incomplete: 25 files could not be read"
    assert [words(item).split()[0] for item in last[1]] == [*names[:5], "and"]
    assert "In quarantine: 1 record that" in words(page.get_element_by_id("quarantine"))


def test_an_import_counts_all_of_its_failed_files(store, night, tmp_path):
    save(tmp_path / "gold/good.pubtator", pubtator(1, "On fever.", "", ("fever", "Disease")))
    for number in range(25):
        save(tmp_path / f"gold/{number}.xml", "<html/>")
    store.import_(tmp_path / "gold", "gold")
    assert runs_of(page_of(store, tmp_path))[0][1] == "! incomplete: 25 files could not be read"


def test_a_set_that_is_behind_is_named(store, night, tmp_path):
    store.ingest(save(tmp_path / "2.xml", pubmed(article(3))))
    assert "The set dictionary is behind the documents; run `bioner annotate" in words(page_of(store, tmp_path))


def test_a_slow_run_has_a_rate_and_a_damaged_summary_is_passed_over(store, night, tmp_path):
    night()
    first, second = sorted(tmp_path.glob("store/runs/*/summary.json"))
    summary = json.loads(first.read_text())
    summary["ingest"] |= {"records_per_second": 0.4, "seconds": 4000}
    first.write_text(json.dumps(summary))
    second.write_text('{"command": "run", "ingest": {"files": 1}}')
    [(_, _, steps)] = runs_of(page_of(store, tmp_path))
    assert dict(steps)["Ingest"] == "2 records read (2 added); 1 h 7 min, 0.4 records a second"


def test_the_runs_of_0_2_0(store, tmp_path):
    with tarfile.open(CHECKOUT / "tests/released/store-0.2.0.tar.gz") as archive:
        archive.extractall(tmp_path)
    runs = runs_of(page_of(store, tmp_path))
    assert len(runs) == len(list(tmp_path.glob("store/runs/*/summary.json")))
    assert {name for _, _, steps in runs for name, _ in steps} >= {"Ingest", "Tag", "Import", "Harmonise"}


def test_an_error_that_names_a_file_whose_name_is_not_utf_8(store, night, tmp_path):
    RunSummary(store._folder, "run").write("failed", BionerError(os.fsdecode(b"caf\xe9.xml: it is gone")))
    assert words(page_of(store, tmp_path).find_class("error")[0]) == "caf?.xml: it is gone"
