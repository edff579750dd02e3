"""A Spark standalone master and two workers on loopback, whose executors get bioner from an archive alone."""

import json
import shutil
import subprocess
import sysconfig
import venv
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil
import pyspark

from tests.support.commands import ACTIVATED, BIN, CHECKOUT
from tests.support.records import save
from tests.support.servers import free_port, running, wait_until

# Spark runs a speculative copy only on another host.
HOSTS = ("127.0.0.2", "127.0.0.3")
QUICK_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"


def options(settings):
    return [part for key, value in settings.items() for part in ("--conf", f"spark.{key}={value}")]


def made_up_gpu(folder):
    """A worker's settings for finding a GPU with the number 77."""
    script = save(folder / "find-gpus", """#!/bin/sh\necho '{"name": "gpu", "addresses": ["77"]}'\n""")
    script.chmod(0o755)
    return {"worker.resource.gpu.amount": 1, "worker.resource.gpu.discoveryScript": script}


def environment_archive(folder):
    """As `make environment` builds it, but with the dependencies borrowed from here, to spare packing PyTorch."""
    venv.create(folder / "environment", symlinks=True)
    packages = next(folder.glob("environment/lib/*/site-packages"))
    shutil.copytree(CHECKOUT / "bioner", packages / "bioner", ignore=shutil.ignore_patterns("bundled"))
    save(packages / "borrowed.pth", sysconfig.get_path("purelib"))
    return shutil.make_archive(folder / "environment", "gztar", folder / "environment")


@dataclass
class Cluster:
    folder: Path
    address: str
    archive: str
    workers: list

    def submit(self, job, *arguments, conf="cpu-cluster.conf", prelude="", **settings):
        """Starts the job from a folder outside the checkout. Each executor has two cores."""
        events = self.folder / "events"
        shutil.rmtree(events, ignore_errors=True)
        events.mkdir()
        settings = {
            "archives": f"{self.archive}#environment",
            "pyspark.python": "./environment/bin/python",
            "pyspark.driver.python": BIN / "python",
            "executor.cores": 2,
            "cores.max": 4,
            "executor.memory": "512m",
            "executor.extraJavaOptions": QUICK_JVM,
            "driver.extraJavaOptions": QUICK_JVM,
            "driver.host": "127.0.0.1",
            "ui.enabled": "false",
            "eventLog.enabled": "true",
            "eventLog.compress": "false",
            "eventLog.dir": events,
        } | settings
        script = save(self.folder / f"{job}.py", prelude + (CHECKOUT / f"jobs/{job}.py").read_text())
        submit = [BIN / "spark-submit", "--master", self.address, "--properties-file", CHECKOUT / "conf" / conf]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.Popen(
            [*submit, *options(settings), script, *arguments], env=ACTIVATED, cwd=self.folder, **pipes
        )

    def events(self, kind):
        """From Spark's own log of the last job."""
        lines = (line for log in self.folder.glob("events/*/events_*") for line in log.read_text().splitlines())
        return [event for event in map(json.loads, lines) if event["Event"] == f"SparkListener{kind}"]

    def executors(self):
        return [child for worker in self.workers for child in psutil.Process(worker.pid).children()]


@contextmanager
def standalone(folder):
    """Each worker has two cores, and a GPU that does not exist."""
    port = free_port()
    address = f"spark://127.0.0.1:{port}"
    settings = {"master.rest.enabled": "false", **made_up_gpu(folder)}
    properties = save(folder / "daemons.conf", "".join(f"spark.{key} {value}\n" for key, value in settings.items()))
    env = ACTIVATED | {
        "SPARK_HOME": str(Path(pyspark.__file__).parent),
        "SPARK_DAEMON_JAVA_OPTS": QUICK_JVM,
        "SPARK_LOCAL_DIRS": str(folder),
    }

    with ExitStack() as stack:

        def start(kind, host, *arguments):
            daemon = [BIN / "spark-class", f"org.apache.spark.deploy.{kind.lower()}.{kind}", "--host", host]
            daemon += ["--webui-port", 0, "--properties-file", properties, *arguments]
            log = folder / f"{kind}-{host}.log"
            return stack.enter_context(running(daemon, log, env=env | {"SPARK_LOCAL_IP": host}, cwd=folder))

        def master_says(words):
            return (folder / "Master-127.0.0.1.log").read_text().count(words)

        start("Master", "127.0.0.1", "--port", port)
        wait_until(lambda: master_says("ALIVE"))
        workers = [
            start("Worker", host, "--cores", 2, "--memory", "2g", "--work-dir", folder / host, address)
            for host in HOSTS
        ]
        wait_until(lambda: master_says("Registering worker") == len(HOSTS))
        yield Cluster(folder, address, environment_archive(folder), workers)
