"""Spark may run a task again after it has written, and keep the later answer. Neither rows nor counts may change."""

import json

import pytest

from bioner.engine.in_process import InProcessEngine
from bioner.ingest import input_files as opening
from bioner.ingest import shard_writer
from tests.support.records import article, deletion, pubmed, save
from tests.support.stores import mentions, texts

SETS = ("first", "second", "silver", "back")


def counts(summary):
    steps = {name: step for name, step in summary.items() if isinstance(step, dict)}
    # The second run of the steps finds the lexicon loaded.
    varying = ("seconds", "records_per_second", "documents_per_second", "model_loads", "out")
    return {name: {key: value for key, value in step.items() if key not in varying} for name, step in steps.items()}


def outcome_of_every_job(bioner, inputs, folder):
    store, out, lexicon = folder / "store", folder / "export", f"disease={inputs / 'names.tsv'}"
    for step in [
        ("run", inputs / "pubmed26n0001.xml", "--annotator", "first", "--lexicon", lexicon),
        ("run", inputs / "pubmed26n0002.xml", "--annotator", "first", "--lexicon", lexicon),
        ("annotate", "--annotator", "second", "--lexicon", lexicon),
        ("annotate", "--annotator", "second", "--link", lexicon),
        ("harmonise", "--from", "first,second", "--method", "exact"),
        ("export", "--annotator", "silver", "--format", "iexml", "--out", out),
        ("import", out, "--annotator", "back"),
    ]:
        assert bioner(*step, "--store", store).status == 0
    summaries = [counts(json.loads(path.read_text())) for path in sorted(store.glob("runs/*/summary.json"))]
    exported = json.loads((out / "_export.json").read_text())
    return (
        summaries,
        [exported[key] for key in ("shards", "documents", "mentions", "left_out")],
        texts(store),
        [mentions(store, name) for name in SETS],
    )


@pytest.mark.parametrize("cores", [1, 3])
def test_the_later_attempts_answer_gives_the_same_summary(tmp_path, bioner, monkeypatch, cores):
    monkeypatch.setattr(shard_writer, "SHARD_RECORDS", 2)
    monkeypatch.setattr(opening, "BYTES_PER_TASK", 1)
    monkeypatch.setattr(InProcessEngine, "cores", cores)
    save(tmp_path / "names.tsv", "name\tid\nasthma\tD1\nmigraine\tD2\n")
    save(tmp_path / "pubmed26n0001.xml", pubmed(*(article(pmid, "Severe asthma.") for pmid in range(1, 5))))
    # The first record keeps its mention, so its new shard is tagged only in part.
    revised = [article(1, "Severe asthma."), article(2, "Both asthma and migraine."), article(5, "A migraine.")]
    save(tmp_path / "pubmed26n0002.xml", pubmed(*revised, deletion(3)))
    expected = outcome_of_every_job(bioner, tmp_path, tmp_path / "once")
    assert [(run["annotate"]["documents"], run["annotate"]["mentions"]) for run in expected[0][:2]] == [(4, 4), (2, 3)]

    def twice(method):
        return lambda *arguments, **options: [method(*arguments, **options), method(*arguments, **options)][1]

    for name in ("map", "exchange"):
        monkeypatch.setattr(InProcessEngine, name, twice(getattr(InProcessEngine, name)))
    assert outcome_of_every_job(bioner, tmp_path, tmp_path / "twice") == expected
