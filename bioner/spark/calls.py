"""Calls into the JVM. One that Ctrl-C breaks off can spoil Py4J's connection, and then Spark cannot be stopped."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from bioner.errors import BionerError
from bioner.spark.failures import cause_of

R = TypeVar("R")


def call_jvm(call: Callable[[], R]) -> R:
    """On a thread of its own, as Python interrupts only the main one. Ctrl-C ends the wait, and not the call."""
    return result_of(begin_call(call))


def begin_call(call: Callable[[], R]) -> Future[R]:
    # PySpark's modules import each other in a circle, which fails if two threads do it at once.
    import pyspark  # noqa: F401

    outcome: Future[R] = Future()

    def run() -> None:
        try:
            outcome.set_result(call())
        except BaseException as error:
            outcome.set_exception(error)

    # A pool's thread would keep the process from ending for as long as an abandoned call lasts.
    threading.Thread(target=run, daemon=True).start()
    return outcome


def result_of(outcome: Future[R]) -> R:
    from py4j.protocol import Py4JError, Py4JJavaError
    from pyspark.errors import PySparkRuntimeError

    try:
        return outcome.result()
    except Py4JJavaError as error:  # the JVM is alive, and would refuse the call again
        raise BionerError(cause_of("a call", str(error))) from error
    except (Py4JError, PySparkRuntimeError, ConnectionError, EOFError) as error:
        cause = " ".join(str(error).splitlines()[:2])[:300]
        raise BionerError(f"Spark's Java process failed ({cause}); run the same command again to resume") from error
