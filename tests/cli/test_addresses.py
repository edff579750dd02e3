"""No option takes an address for a folder under the working directory."""

import shlex

import pytest

from bioner.io.addresses import S3Options
from bioner.io.folder import Folder
from tests.support.commands import SAMPLE
from tests.support.records import save


@pytest.mark.parametrize("address", ["s3://bucket/x", "dbfs:/x"])
@pytest.mark.parametrize(
    "line",
    [
        "download pubmed --url http://127.0.0.1:9 --out {}",
        "train recipe.toml --out {}",
        "embed store --out {}",
        "tag word --model {}",
        "tag word --link {}",
        "tag word --config {}",
        "annotate --store store --model {}",
        "annotate --store store --lexicon disease={}",
        "annotate --store store --link disease={}",
        "annotate --store store --corrections {}",
        "evaluate --store store --gold {}",
        "export --store store --format csv --out csv --ids {}",
    ],
)
def test_what_must_be_on_a_disk_refuses_an_address_by_name(bioner, tmp_path, monkeypatch, line, address):
    monkeypatch.chdir(tmp_path)
    bioner("ingest", SAMPLE, "--store", "store")
    status, _, errors = bioner(*line.format(address).split())
    assert (status, f"{address!r}: this option takes no" in errors) == (2, True)
    assert [path.name for path in tmp_path.iterdir()] == ["store"]


def test_what_must_be_on_a_disk_takes_a_file_address(bioner, tmp_path):
    lexicon = save(tmp_path / "names.tsv", "asthma\tD:1\n")
    outcome = bioner("run", SAMPLE, "--store", tmp_path / "store", "--lexicon", f"disease=file:{lexicon}")
    assert (outcome.status, "1 = 1 disease" in outcome.out) == (0, True)


def test_a_suggested_command_names_the_stores_server():
    options = Folder("s3://bucket/my store", S3Options("http://127.0.0.1:9")).as_store_options
    assert shlex.split(options) == ["--store", "s3://bucket/my store", "--s3-endpoint", "http://127.0.0.1:9"]
