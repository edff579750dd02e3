"""Jobs submitted to a standalone cluster, against the same work done in one process."""

import itertools
from contextlib import suppress

import psutil
import pytest

from bioner import Store
from tests.support.cluster import HOSTS, standalone
from tests.support.commands import last_summary
from tests.support.records import article, pubmed, save
from tests.support.servers import wait_until
from tests.support.stores import in_process, mentions, run, texts

FILES, RECORDS = 10, 300
KEEP_LINKS = "import bioner.io.addresses; bioner.io.addresses.absolute = str\n"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with standalone(tmp_path_factory.mktemp("cluster")) as started:
        yield started


@pytest.fixture(scope="module")
def mirror(tmp_path_factory):
    """Each file revises a third of the one before it."""
    folder, drugs = tmp_path_factory.mktemp("mirror"), itertools.cycle(["Aspirin", "Cisplatin", "Metformin"])
    for number in range(1, FILES + 1):
        records = [
            article(pmid, f"{next(drugs)} caused asthma in {pmid + number} mice that lack BRCA1. " * 10)
            for pmid in range(200 * number, 200 * number + RECORDS)
        ]
        save(folder / f"pubmed26n{number:04}.xml.gz", pubmed(*records))
    return folder


@pytest.fixture(scope="module")
def expected(mirror, tmp_path_factory):
    store = tmp_path_factory.mktemp("alone") / "store"
    with in_process():
        Store(store).run(mirror)
    return rows(store)


@pytest.fixture
def store(mirror, tmp_path):
    """With most of the files ingested, one shard each, and none tagged."""
    for file in sorted(mirror.iterdir())[:-2]:
        run(tmp_path / "store", file, annotator=None)
    return tmp_path / "store"


def rows(store):
    return texts(store), mentions(store, "bioner", "doc_id, start_char, end_char, mention, entity_type")


def finished(job):
    output = job.communicate(timeout=400)[0]
    assert job.returncode == 0, output
    return output


def test_each_worker_loads_the_model_once_and_uses_its_tasks_cores(cluster, mirror, expected, store):
    output = finished(cluster.submit("run", mirror, "--store", store, **{"task.cpus": 2, "speculation": "false"}))
    assert " INFO DAGScheduler" in output, "on a cluster, Spark's log stays on"
    assert rows(store) == expected
    assert {event["Task Info"]["Host"] for event in cluster.events("TaskEnd")} == set(HOSTS)
    summary = last_summary(store)["annotate"]
    assert summary["shards"]["tagged"] > summary["workers"] == summary["model_loads"] >= 2
    assert summary["threads_per_task"] == [2]


def test_losing_an_executor_while_tagging_loses_nothing(cluster, mirror, expected, store):
    with cluster.submit("run", mirror, "--store", store, speculation="false") as job:
        wait_until(lambda: any(store.glob("_staging/ingest/receipts/*.json")))
        executor = wait_until(lambda: next((one for one in cluster.executors() if has_loaded_torch(one)), None))
        for process in [executor, *executor.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        finished(job)
    assert "ExecutorLostFailure" in {event["Task End Reason"]["Reason"] for event in cluster.events("TaskEnd")}
    assert rows(store) == expected
    summary = last_summary(store)["annotate"]
    assert (summary["documents"], summary["threads_per_task"]) == (len(expected[0]), [1])


def has_loaded_torch(executor):
    with suppress(psutil.Error):
        return any(
            "libtorch" in part.path for child in executor.children(recursive=True) for part in child.memory_maps()
        )


def test_speculative_duplicates_add_nothing(cluster, mirror, expected, store):
    eager = {
        "interval": "10ms",
        "multiplier": 0,
        "quantile": 0.1,
        "minTaskRuntime": "0ms",
        "efficiency.enabled": "false",
    }
    finished(cluster.submit("run", mirror, "--store", store, **{f"speculation.{key}": eager[key] for key in eager}))
    duplicated = {event["Stage ID"] for event in cluster.events("TaskStart") if event["Task Info"]["Speculative"]}
    assert duplicated
    assert rows(store) == expected
    assert last_summary(store)["annotate"]["documents"] == len(expected[0])


def test_a_task_takes_the_gpu_that_its_worker_found(cluster, store):
    settings = {"task.resource.gpu.amount": 0.5, "task.maxFailures": 1}
    job = cluster.submit("annotate", "--store", store, conf="gpu-cluster.conf", **settings)
    assert "bioner: the GPU cuda:77 was asked for" in job.communicate(timeout=200)[0]
    assert job.returncode == 1


def test_a_store_that_executors_cannot_see_is_an_error_at_the_start(cluster, mirror):
    # This names another folder in each process, as a path on the driver's own disk does on each node. The job must
    # not resolve it first.
    job = cluster.submit("run", mirror, "--store", "/proc/self/cwd/unshared", prelude=KEEP_LINKS)
    assert "/proc/self/cwd/unshared: an executor cannot see this folder" in job.communicate(timeout=200)[0]
    assert (job.returncode, len(cluster.events("JobStart"))) == (1, 1)
