"""From Spark's stack traces to one line for the user."""

import re
import socket
from urllib.parse import urlsplit

# Spark hands a worker's exception to the driver as text inside a Java stack trace.
_FAILURE = re.compile(r"<<bioner: (.*?) :bioner>>", re.S)
_CAUSE = re.compile(r"most recent failure: .*?\): (.*)|Job aborted due to stage failure: (.*)")
_PASSING_ERRORS = ("MemoryError", "Connection", "TimeoutError", "BrokenPipeError", "EOFError")


def marked(message: str) -> str:
    """For a worker to raise, so that `cause_of` finds it."""
    return f"<<bioner: {message} :bioner>>"


def cause_of(label: str, trace: str) -> str:
    if ours := _FAILURE.search(trace):
        return ours[1]
    if missing := re.search(r"No module named '(\w+)", trace):
        return f"an executor's Python has no {missing[1]}; point PYSPARK_PYTHON at one that has (see docs/clusters.md)"
    python_errors = re.findall(
        r"^[\w.]+(?:Error|Exception): .*", trace.partition("Traceback")[2].partition("\tat ")[0], re.M
    )
    # An error in Python would only come again, unless it is a lack of memory or a broken connection.
    if python_errors and not python_errors[-1].startswith(_PASSING_ERRORS):
        return (
            f"{label} failed on Spark ({python_errors[-1][:300]}); the run's summary in the store has the whole error"
        )
    if python_errors:
        cause = python_errors[-1]
    elif spark_cause := _CAUSE.search(trace):
        cause = spark_cause[1] or spark_cause[2]
    else:
        cause = _first_cause(trace)
    return f"{label} failed on Spark ({cause[:300]}); run the same command again to resume"


def why_not_started(master: str, version: str, trace: str) -> str:
    # Spark stops a context whose master has not answered, which may be while that context is still starting.
    if master.startswith("spark://") and any(sign in trace for sign in ("MetricsSystem", "stopped")):
        return why_no_answer(master, version)
    return f"Spark did not start ({_first_cause(trace)[:300]}); check its settings"


def another_version(master: str, version: str) -> str:
    return (
        f"{master}: the master runs another version of Spark than this one, {version}; "
        "submit with the cluster's own spark-submit"
    )


def why_no_answer(master: str, version: str) -> str:
    """A standalone master of a close version may read a greeting, and then drop the job's request in silence."""
    address = urlsplit(master.partition(",")[0])
    try:
        socket.create_connection((address.hostname, address.port), timeout=5).close()
    except OSError:
        return f"{master}: nothing answers there; check the address, and that the master is running"
    return (
        f"{master}: the master is up but did not accept the job, as happens when it runs another version of Spark than "
        f"this one, {version}; submit with the cluster's own spark-submit"
    )


def _first_cause(trace: str) -> str:
    return " ".join(
        line.strip(": ") for line in trace.splitlines()[:2] if not line.startswith(("An error occurred", "\tat "))
    )
