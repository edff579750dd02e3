"""What a job does under spark-submit, as far as that can be seen without a Spark."""

import runpy
import sys
from types import SimpleNamespace

import pytest

from bioner import Store
from bioner.errors import UsageError
from bioner.io.filesystem import LocalFiles
from tests.support.commands import CHECKOUT


@pytest.mark.parametrize("job", sorted(CHECKOUT.glob("jobs/*.py")), ids=lambda job: job.stem)
def test_each_job_is_its_command_and_exits_only_to_fail(job, monkeypatch):
    calls = []
    monkeypatch.setattr(sys, "argv", [str(job), "--store", "x"])
    monkeypatch.setattr("bioner.cli.main.main", lambda arguments: calls.append(arguments) or len(calls) - 1)
    runpy.run_path(str(job))
    with pytest.raises(SystemExit, match="1"):
        runpy.run_path(str(job))
    assert calls == [[job.stem, "--store", "x"]] * 2


def test_spark_starts_before_the_inputs_are_listed(tmp_path, monkeypatch):
    """YARN gives up on an application that has not started Spark within 100 seconds."""
    events = []

    def walk(_, folder):
        events.append("listing")
        raise InterruptedError

    monkeypatch.setenv("PYSPARK_GATEWAY_PORT", "9")
    monkeypatch.setattr("bioner.spark.engine.start_context", lambda *_: events.append("Spark"))
    monkeypatch.setattr("bioner.spark.engine.stop_context", lambda _: None)
    monkeypatch.setattr(LocalFiles, "walk", walk)
    with pytest.raises(InterruptedError):
        Store(tmp_path / "store").ingest(tmp_path)
    assert events == ["Spark", "listing"]


def test_each_s3a_bucket_is_on_the_server_that_spark_has_for_it():
    settings = {"fs.s3a.endpoint": "http://127.0.0.1:9", "fs.s3a.bucket.apart.endpoint": "127.0.0.2:9"}
    context = SimpleNamespace(_jsc=SimpleNamespace(hadoopConfiguration=lambda: settings))
    session = SimpleNamespace(sparkContext=context)
    store = Store("s3a://usual/store", spark=session)
    assert store._folder.s3.endpoint == "http://127.0.0.1:9"
    assert store._other_folder("s3a://apart/lake").s3.endpoint == "https://127.0.0.2:9"
    assert store._endpoint_of(["s3a://apart/mirror"], None) == "https://127.0.0.2:9"
    with pytest.raises(UsageError, match="s3a://apart and s3a://usual are on different servers"):
        store.ingest(["s3a://usual/mirror", "s3a://apart/mirror"])
    given = Store("s3a://usual/store", spark=session, s3_endpoint="http://127.0.0.3:9")
    assert given._other_folder("s3a://apart/lake").s3.endpoint == "http://127.0.0.3:9"
