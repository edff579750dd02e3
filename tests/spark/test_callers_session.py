"""`Store` in a notebook or a scheduler, on a Spark that somebody else owns."""

import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from pyspark.sql import SparkSession

from bioner import BionerError, Store
from tests.support.commands import SAMPLE
from tests.support.records import save


def test_the_session_is_used_and_left_as_it_was(tmp_path, monkeypatch):
    monkeypatch.setenv("PYSPARK_PYTHON", sys.executable)
    builder = SparkSession.builder.master("local[2]").config("spark.ui.enabled", "false")
    spark = builder.config("spark.driver.host", "127.0.0.1").getOrCreate()
    try:
        spark.sparkContext.setJobGroup("mine", "the caller's")
        monkeypatch.setattr(signal, "signal", None)
        lexicon = {"disease": save(tmp_path / "names.tsv", "asthma\tD:1\n")}
        with ThreadPoolExecutor() as scheduler:
            result = scheduler.submit(Store(tmp_path / "store", spark=spark).run, [SAMPLE], lexicon=lexicon).result()
        assert (result.ingest.records.added, result.annotate.workers > 0) == (5, True)
        # Without being given the session, a store still finds it and starts no second one.
        store = Store(tmp_path / "store")
        assert store.export("dictionary", format="jsonl", out=tmp_path / "out").mentions == result.annotate.mentions > 0
        assert spark.read.parquet(str(tmp_path / "store/documents")).count() == store.documents().count_rows() == 5
        assert spark.sparkContext.getLocalProperty("spark.jobGroup.id") == "mine"
    finally:
        monkeypatch.undo()
        spark.stop()
    with pytest.raises(BionerError, match="session has been stopped"):
        Store(tmp_path / "other", spark=spark).ingest(SAMPLE)
