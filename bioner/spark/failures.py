"""From Spark's stack traces to one line for the user."""

import re
import socket
from urllib.parse import urlsplit

# Spark hands a worker's exception to the driver as text inside a Java stack trace.
_FAILURE = re.compile(r"<<bioner: (.*?) :bioner>>", re.S)
_CAUSE = re.compile(r"Job aborted due to stage failure: (?:.*?most recent failure: .*?\): )?(.*)")
_OTHER_PYTHON = "set spark.pyspark.python to a Python of the driver's version that has bioner (see docs/clusters.md)"
# By the signs in a failure's cause. The first that fits counts. Any other failure would only come again.
_REMEDIES = {
    r"Cannot run program|pyspark\.daemon|Python in worker has different version": _OTHER_PYTHON,
    r"spark\.driver\.maxResultSize": "raise that setting",
    r"MemoryError|exceeding \w* ?memory|OOMKilled|Python worker exited unexpectedly": (
        "if memory ran out, give the job more of it or fewer cores; it then resumes where it stopped"
    ),
    r"ExecutorLostFailure|FetchFailed|Connection|Timeout|BrokenPipeError|EOFError|cancelled": (
        "run the same command again to resume"
    ),
}
_NO_REMEDY = "if the command writes to the store, the run's summary there has the whole error"


def marked(message: str) -> str:
    """For a worker to raise, so that `cause_of` finds it."""
    return f"<<bioner: {message} :bioner>>"


def cause_of(label: str, trace: str) -> str:
    if ours := _FAILURE.search(trace):
        return ours[1]
    if missing := re.search(r"No module named '(\w+)", trace):
        return f"an executor's Python has no {missing[1]}; {_OTHER_PYTHON}"
    python_errors = re.findall(
        r"^[\w.]*(?:Error|Exception)\b.*", trace.partition("Traceback")[2].partition("\tat ")[0], re.M
    )
    if python_errors:
        cause = python_errors[-1]
    elif spark_cause := _CAUSE.search(trace):
        cause = spark_cause[1]
    else:
        cause = _first_cause(trace)
    remedy = next((remedy for signs, remedy in _REMEDIES.items() if re.search(signs, cause)), _NO_REMEDY)
    return f"{label} failed on Spark ({cause[:300]}); {remedy}"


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
