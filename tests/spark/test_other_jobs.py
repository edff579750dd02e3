"""Every other job gives on Spark what it gives in one process, on a real corpus."""

import json

from bioner.cli.main import main
from bioner.spark import engine
from bioner.spark.engine import SparkEngine
from tests.support.stores import mentions

COLUMNS = "doc_id, start_char, end_char, entity_type, confidence, concept_ids, voters"


def test_from_a_corpus_to_an_exported_silver_standard(real_data, tmp_path, bioner, monkeypatch, capsys):
    gold, lexicon = (
        real_data / "gold/ncbi_disease/NCBIdevelopset_corpus.txt.gz",
        real_data / "lexicons/disease/doid.obo.gz",
    )

    def steps(name):
        out = tmp_path / f"{name}-export"
        return [
            [*map(str, step), "--store", str(tmp_path / name), "--cores", "2"]
            for step in [
                ("run", gold, "--lexicon", f"disease={lexicon}"),
                ("import", gold, "--annotator", "gold"),
                ("annotate", "--annotator", "gold", "--link", f"disease={lexicon}"),
                ("harmonise", "--from", "gold,dictionary", "--method", "auto"),
                ("export", "--annotator", "silver", "--format", "iexml", "--out", out, "--drop-share", 0.1),
                ("import", out, "--annotator", "back"),
                ("verify",),
                ("report", "--out", tmp_path / f"{name}.html", "--gold", gold),
                ("evaluate", "--annotator", "back", "--against", "silver", "--json"),
                ("evaluate", "--annotator", "gold,dictionary", "--gold", gold, "--match", "cos98", "--json"),
            ]
        ]

    alone = [bioner(*step) for step in steps("alone")]
    monkeypatch.setattr(engine, "SparkEngine", SparkEngine)
    # Or the driver would do the small jobs itself.
    monkeypatch.setattr("bioner.engine.in_process.SMALL_JOB_BYTES", 0)
    on_spark = [(main(step), capsys.readouterr().out) for step in steps("spark")]
    assert {outcome[0] for outcome in alone + on_spark} == {0}
    for name in ("gold", "silver", "back"):
        assert mentions(tmp_path / "spark", name, COLUMNS) == mentions(tmp_path / "alone", name, COLUMNS)
    pages = [(tmp_path / f"{name}.html").read_text() for name in ("alone", "spark")]
    # All but the runs' times: the counts, the agreement, the scores and the samples.
    ours, theirs = (page.partition('<div id="contents-of-store">')[2] for page in pages)
    assert (ours == theirs, ours.count("<h2") >= 6, "Sample" in ours) == (True, True, True)
    round_trip, scored = (json.loads(out)["annotators"] for _, out in on_spark[-2:])
    assert (round_trip["back"]["micro"]["precision"], round_trip["back"]["micro"]["recall"] >= 0.9) == (1, True)
    assert (scored["gold"]["micro"]["true_positives"], scored["gold"]["micro"]["f1"]) == (787, 1)
    assert (
        scored["dictionary"]["micro"]["f1"]
        == json.loads(alone[-1].out)["annotators"]["dictionary"]["micro"]["f1"]
        > 0.4
    )
