import itertools
import lzma
from collections import namedtuple
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.support.commands import unavailable
from tests.support.library import Library
from tests.support.stores import InProcess, in_process

Outcome = namedtuple("Outcome", "status out err")

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=50,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real PubMed, PMC and gold data beside the checkout. In CI its absence is a failure."""
    folder = (Path(__file__).resolve().parents[2] / "shared" / "data").resolve()
    if not folder.is_dir():
        unavailable(f"no real data at {folder}")
    return folder


@pytest.fixture(scope="session")
def tagger():
    from bioner import Tagger

    return Tagger.load(precision="fp32")


@pytest.fixture(scope="session")
def abstracts(real_data):
    with lzma.open(real_data / "text/abstracts-pubmed-xml.txt.xz", "rt", encoding="utf-8") as lines:
        return [line.partition("\t")[2].strip() for line in itertools.islice(lines, 300)]


@pytest.fixture
def bioner(capsys):
    """The command line in this process, with its tasks run one by one. Returns the status, the output and the errors."""
    from bioner.cli.main import main

    def call(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return Outcome(status, *capsys.readouterr())

    # The shared `monkeypatch` may be undone after `library`'s own patch, and would then put the stand-in back for good.
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("bioner.spark.engine.SparkEngine", InProcess)
        yield call


@pytest.fixture
def library(tmp_path, monkeypatch):
    """In several shards. Commands run in this process for as long as the test does."""
    monkeypatch.setattr("bioner.ingest.shard_writer.SHARD_RECORDS", 2)
    monkeypatch.setattr("bioner.ingest.input_files.BYTES_PER_TASK", 1)
    with in_process():
        yield Library(tmp_path).build()
