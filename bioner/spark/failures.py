"""From Spark's stack traces to one line for the user."""

import re

# Spark hands a worker's exception to the driver as text inside a Java stack trace.
_FAILURE = re.compile(r"<<bioner: (.*?) :bioner>>", re.S)
_CAUSE = re.compile(r"most recent failure: .*?\): (.*)|Job aborted due to stage failure: (.*)")


def marked(message: str) -> str:
    """For a worker to raise, so that `cause_of` finds it."""
    return f"<<bioner: {message} :bioner>>"


def cause_of(label: str, trace: str) -> str:
    if ours := _FAILURE.search(trace):
        return ours[1]
    if "No module named 'bioner'" in trace:
        return "an executor's Python has no bioner; point PYSPARK_PYTHON at one that has (see docs/clusters.md)"
    python_errors = re.findall(
        r"^[\w.]+(?:Error|Exception): .*", trace.partition("Traceback")[2].partition("\tat ")[0], re.M
    )
    spark_cause = _CAUSE.search(trace)
    cause = (
        python_errors[-1]
        if python_errors
        else (spark_cause[1] or spark_cause[2])
        if spark_cause
        else trace.splitlines()[1]
    )
    return f"{label} failed on Spark ({cause[:300]}); run the same command again to resume"
