"""Start and stop Spark quietly: the one that spark-submit has set up, or else an embedded local one."""

import logging
import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from bioner.errors import BionerError, UsageError
from bioner.spark.failures import another_version, why_no_answer, why_not_started
from bioner.spark.master import cannot_read_messages

LEAST_JAVA = 17
# A private attribute of PySpark's context. Only speed and quiet depend on it.
_ACCUMULATOR_SERVER = "_accumulatorServer"
_LOCAL_SETTINGS = {
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
    # The JVM only schedules. Its optimising compiler and parallel collector would take cores from the workers.
    # Left alone, it starts with a heap of 1/64 of the machine's memory, and fills much of that before it collects.
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xms64m",
    "spark.driver.memory": "2g",
}


def is_submitted() -> bool:
    return "PYSPARK_GATEWAY_PORT" in os.environ


def is_connect(session: Any) -> bool:
    return type(session).__module__.startswith("pyspark.sql.connect")


def context_of(session: Any) -> Any:
    """The context of the caller's session or, without one, any that this process already has."""
    if session is None:
        return sys.modules["pyspark"].SparkContext._active_spark_context if "pyspark" in sys.modules else None
    if is_connect(session):
        raise UsageError("a store needs classic Spark, as Spark Connect has no broadcasts; pass a classic session")
    if not session.sparkContext._jsc:
        raise UsageError("the Spark session has been stopped; pass one that is running")
    return session.sparkContext


def start_jvm(cores: int | None) -> Any:
    """Py4J's view of the JVM: the one that spark-submit started, or else a new one, or the one from an earlier call."""
    from pyspark import SparkContext
    from pyspark.errors import PySparkRuntimeError

    # Py4J logs a traceback to the root logger whenever a call fails, and PySpark warns of a JVM that has gone.
    logging.getLogger().addHandler(logging.NullHandler())
    warnings.filterwarnings("ignore", "Unable to cleanly shutdown Spark", RuntimeWarning)
    if is_submitted() or SparkContext._gateway:
        SparkContext._ensure_initialized()
        return SparkContext._jvm
    _check_java()
    os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    _forget_other_spark()
    with _errors_to_file() as log:
        try:
            SparkContext._ensure_initialized(conf=_local_settings(cores))
        except PySparkRuntimeError as error:
            log.seek(0)
            raise BionerError(
                f"Spark's Java process did not start: {log.read(500).decode(errors='replace')}"
            ) from error
    _set_log_level(SparkContext._jvm, "OFF")
    return SparkContext._jvm


def start_context(name: str, cores: int | None) -> Any:
    from py4j.protocol import Py4JJavaError
    from pyspark import SparkConf, SparkContext, __version__
    from pyspark.errors import PySparkException

    jvm = start_jvm(cores)
    if not is_submitted():
        os.environ["PYSPARK_PYTHON"] = os.environ["PYSPARK_DRIVER_PYTHON"] = sys.executable
    settings = SparkConf() if is_submitted() else _local_settings(cores)
    master = settings.get("spark.master") or ""
    settings.setIfMissing("spark.ui.showConsoleProgress", "false")
    # On a cluster, the log is all that tells why executors do not come.
    if re.match(r"local(\[|$)", master):
        if settings.contains("spark.task.resource.gpu.amount"):
            raise UsageError(
                "Spark's local mode cannot schedule GPUs and would hang; drop those settings and add --device cuda"
            )
        settings.setIfMissing("spark.log.level", "OFF")
        _set_log_level(jvm, str(settings.get("spark.log.level")))
    if master.startswith("spark://") and cannot_read_messages(jvm, master):
        raise BionerError(another_version(master, __version__))
    try:
        context = SparkContext(appName=name, conf=settings)
    except (Py4JJavaError, PySparkException) as error:
        raise BionerError(why_not_started(master, __version__, str(error))) from error
    # A standalone master gives each application an id. Without one, Spark makes one up and then stops.
    if master.startswith("spark://") and context.applicationId.startswith("spark-application-"):
        stop_context(context)
        raise BionerError(why_no_answer(master, __version__))
    if server := vars(context).get(_ACCUMULATOR_SERVER):
        server.handle_error = lambda *_: None  # it would print a traceback if the JVM died
    return context


def stop_context(context: Any) -> None:
    """Returns once Spark has stopped. PySpark would then wait a second for its idle server of accumulators."""
    server = vars(context).pop(_ACCUMULATOR_SERVER, None)
    context.stop()
    if server:
        threading.Thread(target=server.shutdown, daemon=True).start()


def _local_settings(cores: int | None) -> Any:
    from pyspark import SparkConf

    return SparkConf().setMaster(f"local[{cores or '*'}]").setAll(list(_LOCAL_SETTINGS.items()))


def _forget_other_spark() -> None:
    """The embedded Spark is the one that this Python imports. Another's workers could not read its tasks."""
    from pyspark import __version__

    home = os.environ.get("SPARK_HOME")
    if home and not any(Path(home, "jars").glob(f"spark-core_*-{__version__.partition('+')[0]}*.jar")):
        del os.environ["SPARK_HOME"]


def _set_log_level(jvm: Any, level: str) -> None:
    """Spark applies `spark.log.level` itself, but only after it has logged its start."""
    log4j = jvm.org.apache.logging.log4j
    jvm.org.apache.spark.deploy.SparkHadoopUtil.get().log()  # makes Spark set up logging now, not over what follows
    log4j.core.config.Configurator.setRootLevel(log4j.Level.toLevel(level))


def _check_java() -> None:
    home = os.environ.get("JAVA_HOME")
    java = shutil.which(Path(home, "bin", "java") if home else "java")
    banner = subprocess.run([java, "-version"], capture_output=True, text=True, check=False).stderr if java else ""
    version = re.search(r'version "(\d+)', banner)
    if not version or int(version[1]) < LEAST_JAVA:
        where = f"JAVA_HOME ({home})" if home else "the PATH"
        raise BionerError(
            f"Spark needs Java {LEAST_JAVA} or later, and {where} has none; "
            "install it, for example with: sudo apt-get install default-jre-headless"
        )


@contextmanager
def _errors_to_file() -> Iterator[IO[bytes]]:
    """A process started in here keeps the file as its standard error. The JVM prints notices that no setting stops."""
    sys.stderr.flush()
    original = os.dup(2)
    with tempfile.TemporaryFile() as log:
        os.dup2(log.fileno(), 2)
        try:
            yield log
        finally:
            os.dup2(original, 2)
            os.close(original)
