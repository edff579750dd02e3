"""The commands in processes of their own, on a real Spark."""

import gzip
import itertools
import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from xml.etree import ElementTree

import pandas as pd
import polars as pl
import psutil
import pytest

from bioner.io.filesystem import LocalFiles
from tests.support.commands import ACTIVATED, BIN, CHECKOUT, SAMPLE, command, last_summary, messages
from tests.support.library import AFTER
from tests.support.records import article, deletion, pubmed, save
from tests.support.servers import wait_until
from tests.support.stores import assert_holds, mentions, query, texts


def current_records(files):
    """The ranking in docs/medline.md, with the standard library's parser. Texts have no white space."""
    best = {}
    for path in files:
        nlm = re.fullmatch(r"(?:pubmed|medline)(\d\d)n(\d{4})\.xml\.gz", path.name)
        release, number = (int(nlm[1]), int(nlm[2])) if nlm else (-1, 0)
        for position, record in enumerate(ElementTree.fromstring(gzip.decompress(path.read_bytes()))):
            citation = next(record.iter("MedlineCitation"), record.find("BookDocument"))
            sections = [] if citation is None else citation.findall("Article/Abstract/AbstractText")
            abstract = (
                None if citation is None else "".join("".join("".join(one.itertext()).split()) for one in sections)
            )
            for pmid in (record if citation is None else citation).findall("PMID"):
                rank = (release, int(pmid.get("Version", 1)), number, str(path), position)
                best[pmid.text] = max(best.get(pmid.text, ()), (*rank, abstract))
    return {pmid: rank for pmid, rank in best.items() if rank[-1] is not None}


def test_every_real_pubmed_file(real_data, tmp_path):
    files, store = sorted(real_data.glob("pubmed/*.xml.gz")), tmp_path / "store"
    done = command("bioner", "run", *files, "--store", store, "--cores", 2)
    assert (done.returncode, messages(done.stderr)) == (0, [])
    assert "100%|" in done.stderr

    expected = current_records(files)
    documents = pl.read_parquet(store / "documents/*.parquet")
    assert sorted(documents["doc_id", "source_file"].rows()) == sorted(
        (pmid, rank[3]) for pmid, rank in expected.items()
    )
    assert all(expected[doc_id][-1] in "".join(text.split()) for doc_id, text in documents["doc_id", "text"].rows())

    summary, found = last_summary(store), pd.read_parquet(store / "annotations")
    read, *fates = summary["ingest"]["records"].values()
    assert read == sum(fates) == 36_989
    assert (summary["annotate"]["documents"], summary["annotate"]["mentions"]) == (len(expected), len(found))
    assert summary["annotate"]["model_loads"] == summary["annotate"]["workers"] >= 2
    assert set(found["entity_type"]) == {"chemical", "disease", "gene", "species", "cell_line", "variant"}
    assert found["confidence"].between(0, 1).all()
    misplaced = "select count(*) from $table left join $table using (doc_id) where text[start_char + 1 : end_char] is distinct from mention"
    assert query(misplaced, store / "annotations/*/*.parquet", store / "documents/*.parquet") == [(0,)]

    again = command("bioner", "run", *files, "--store", store, env=ACTIVATED | {"JAVA_HOME": "/no/java/is/needed"})
    assert (again.returncode, "Nothing new to ingest" in again.stdout, "Nothing new to tag" in again.stdout) == (
        0,
        True,
        True,
    )


def test_spark_submit(tmp_path, tagger):
    def submit(job, *arguments):
        options = ["--master", "local[2]", "--conf", "spark.ui.enabled=false", CHECKOUT / f"jobs/{job}.py"]
        return command("spark-submit", *options, *arguments, "--store", "my store", cwd=tmp_path)

    save(tmp_path / "page.xml", "<html/>")
    assert submit("ingest", SAMPLE, "page.xml").returncode == 1
    done = submit("annotate", "--precision", "fp32")
    assert (done.returncode, re.findall(r" (?:INFO|ERROR) .*", done.stderr + done.stdout)) == (0, [])
    store = tmp_path / "my store"
    doc_ids, stored = zip(*texts(store), strict=True)
    expected = [
        (doc_id, mention.start_char, mention.end_char, mention.mention)
        for doc_id, found in zip(doc_ids, tagger.tag(stored), strict=True)
        for mention in found
    ]
    assert mentions(store, "bioner") == sorted(expected)
    assert last_summary(store)["annotate"]["workers"] >= 2


@pytest.fixture(scope="module")
def mirror(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mirror")
    for number in range(1, 5):
        records = [
            article(pmid, f"Aspirin caused asthma in {pmid + number} mice.")
            for pmid in range(400 * number, 400 * number + 500)
        ]
        save(folder / f"pubmed26n{number:04}.xml.gz", pubmed(*records, deletion(400 + number)))
    return folder


def start(*arguments):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([BIN / "bioner", *map(str, arguments)], env=ACTIVATED, start_new_session=True, **pipes)


def is_starting_spark(process):
    with suppress(psutil.Error):
        return any("pyspark-shell" in child.cmdline() for child in psutil.Process(process.pid).children())


def test_a_killed_run_finishes_with_the_same_rows_on_other_cores(mirror, tmp_path, bioner):
    store = tmp_path / "store"
    for cores, moment in [
        (4, "_staging/ingest/receipts/*.json"),
        (1, "_staging/set-bioner/receipts/*.json"),
    ]:
        with start("run", mirror, "--store", store, "--cores", cores) as process:
            wait_until(lambda: any(store.glob(moment)))  # noqa: B023
            process.kill()
        assert not (store / "_SUCCESS").exists()
    assert command("bioner", "run", mirror, "--store", store).returncode == 0
    assert last_summary(store)["annotate"]["shards"]["already_done"] >= 1

    bioner("run", mirror, "--store", tmp_path / "unbroken")
    assert texts(store) == texts(tmp_path / "unbroken")
    assert mentions(store, "bioner") == mentions(tmp_path / "unbroken", "bioner")


@pytest.mark.parametrize("moment", ["java starts", "tasks run"])
def test_ctrl_c_says_how_to_resume_and_leaves_no_process(mirror, tmp_path, moment):
    with start("run", mirror, "--store", tmp_path / "store") as process:
        if moment == "java starts":
            wait_until(lambda: is_starting_spark(process))
        else:
            wait_until(lambda: any(tmp_path.glob("store/_staging/ingest/receipts/*.json")))
        os.killpg(process.pid, signal.SIGINT)
        # The JVM shares the pipes, so this also waits for it.
        errors = process.communicate(timeout=60)[1]
    assert (process.returncode, messages(errors)) == (
        130,
        ["bioner: interrupted; run the same command again to resume"],
    )


# PySpark reads results until their socket closes, for whatever reason.
JVM_DIES_BEFORE_ITS_RESULTS = """
import sys, psutil
from pyspark.serializers import FramedSerializer
from bioner.cli.main import main

def cut_short(*_):
    (jvm,) = psutil.Process().children()
    jvm.kill()
    jvm.wait()
    raise EOFError

FramedSerializer._read_with_length = cut_short
sys.exit(main())
"""


def test_results_that_the_jvm_cut_short_are_not_taken_for_whole(tmp_path):
    done = command("python", "-c", JVM_DIES_BEFORE_ITS_RESULTS, "ingest", SAMPLE, "--store", tmp_path)
    assert (done.returncode, (tmp_path / "_SUCCESS").exists()) == (1, False)
    (line,) = messages(done.stderr)
    assert line.startswith("bioner: Spark's Java process failed")


def test_a_failure_on_a_worker_is_one_line(tmp_path):
    done = command("bioner", "run", SAMPLE, "--store", tmp_path / "store", "--device", "cuda:99")
    (line,) = messages(done.stderr)
    assert (done.returncode, line.startswith("bioner: the GPU cuda:99 was asked for")) == (1, True)
    summary = last_summary(tmp_path / "store")
    assert (summary["outcome"], "in find_device" in summary["traceback"]) == ("failed", True)


def test_spark_submit_finishes_an_interrupted_publication(library, monkeypatch):
    move, moves = LocalFiles.move, itertools.count()
    monkeypatch.setattr(LocalFiles, "move", lambda *arguments: move(*arguments) if next(moves) < 3 else 1 / 0)
    with pytest.raises(ZeroDivisionError):
        library.add_update().run()
    assert not (library.store / "_SUCCESS").exists()
    options = ["--properties-file", CHECKOUT / "conf/local.conf", CHECKOUT / "jobs/ingest.py"]
    done = command("spark-submit", *options, library.mirror, "--store", library.store)
    assert done.returncode == 0, done.stderr
    assert_holds(library.store, AFTER)


def test_a_spark_home_of_another_version_is_ignored(tmp_path):
    save(tmp_path / "spark/jars/spark-core_2.12-3.4.1.jar", "")
    env = ACTIVATED | {"SPARK_HOME": str(tmp_path / "spark")}
    done = command("bioner", "ingest", SAMPLE, "--store", tmp_path / "store", env=env)
    assert (done.returncode, len(texts(tmp_path / "store"))) == (0, 5)


def test_missing_java_is_named_with_its_remedy(tmp_path):
    done = command(
        "bioner", "ingest", SAMPLE, "--store", tmp_path / "store", env=ACTIVATED | {"JAVA_HOME": str(tmp_path)}
    )
    (line,) = messages(done.stderr)
    assert (done.returncode, "Java 17" in line, "install" in line) == (1, True, True)


INTERRUPTED_INSIDE_TORCH = """
import signal, sys
from bioner.cli.main import main

def wait_for_compiled_start(frame, event, function):
    if event == "c_call" and function.__name__ == "_c10d_init":
        sys.setprofile(interrupt_its_call_back)

def interrupt_its_call_back(frame, event, function):
    if event == "call":
        sys.setprofile(None)
        signal.raise_signal(signal.SIGINT)

sys.setprofile(wait_for_compiled_start)
sys.exit(main())
"""


@pytest.mark.parametrize("name", ["run", "tag", "train"])
def test_ctrl_c_while_torch_loads_does_not_abort_the_process(name, mirror, tmp_path):
    options = {
        "run": [mirror, "--store", tmp_path / "store"],
        "tag": ["Aspirin can provoke asthma."],
        "train": [tmp_path / "recipe.toml", "--out", tmp_path / "model"],
    }
    (tmp_path / "corpus.pubtator").write_text("1|t|Asthma\n1|a|\n1\t0\t6\tAsthma\tDisease\n")
    (tmp_path / "recipe.toml").write_text('start_from = "bundled"\n[[corpus]]\nname = "own"\ntrain = "corpus.pubtator"')
    arguments = [sys.executable, "-c", INTERRUPTED_INSIDE_TORCH, name, *options[name]]
    done = subprocess.run(arguments, env=ACTIVATED, capture_output=True, text=True, check=False)
    assert (done.returncode, messages(done.stderr)) == (
        130,
        ["bioner: interrupted; run the same command again to resume"],
    )
