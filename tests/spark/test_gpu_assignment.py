"""Spark assigns a GPU that does not exist, so the error shows which device the worker took."""

from pathlib import Path

import pyspark

from tests.support.cluster import made_up_gpu, options
from tests.support.commands import ACTIVATED, CHECKOUT, SAMPLE, command


def annotate(bioner, tmp_path, master, **settings):
    bioner("ingest", SAMPLE, "--store", tmp_path / "store")
    # local-cluster keeps its workers' files under SPARK_HOME.
    (home := tmp_path / "spark").mkdir()
    for part in Path(pyspark.__file__).parent.iterdir():
        (home / part.name).symlink_to(part)
    settings |= {
        "ui.enabled": "false",
        "executor.resource.gpu.amount": 1,
        "task.resource.gpu.amount": 0.5,
        "task.maxFailures": 1,
    }
    job = [CHECKOUT / "jobs/annotate.py", "--store", tmp_path / "store"]
    env = ACTIVATED | {"SPARK_HOME": str(home), "SPARK_SCALA_VERSION": "2.13", "SPARK_LOCAL_HOSTNAME": "localhost"}
    done = command("spark-submit", "--master", master, *options(settings), *job, env=env, cwd=tmp_path)
    return done.returncode, done.stdout + done.stderr


def test_a_task_takes_the_gpu_that_spark_assigned(bioner, tmp_path):
    status, output = annotate(bioner, tmp_path, "local-cluster[1,2,1024]", **made_up_gpu(tmp_path))
    assert (status, "bioner: the GPU cuda:77 was asked for" in output) == (1, True)


def test_gpu_settings_in_local_mode_are_refused(bioner, tmp_path):
    status, output = annotate(bioner, tmp_path, "local[1]")
    assert (status, "add --device cuda" in output) == (2, True)
