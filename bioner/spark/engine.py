"""Spark as the pipeline's engine. It schedules tasks over names; the Python workers move the data themselves."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from bioner.engine.interface import Messages, Resources, Shared, Stage, cannot_see
from bioner.errors import BionerError, describe_os_error
from bioner.spark.calls import call_jvm, interrupt_put_off
from bioner.spark.context import is_submitted, start_context, stop_context
from bioner.spark.failures import cause_of, marked
from bioner.spark.progress import progress_bar
from bioner.store.layout import STATE, Store
from bioner.text.hashing import stable_hash

T = TypeVar("T")
R = TypeVar("R")
_Work = Callable[[Iterable[Any]], Iterable[Any]]


class SparkEngine:
    """Spark starts with the first task, so a run with nothing to do does not wait for it."""

    def __init__(self, name: str, store: Store, cores: int | None = None) -> None:
        self._name, self._store, self._cores = name, store, cores
        self._jobs = itertools.count()
        self._context: Any = None

    def __enter__(self) -> "SparkEngine":
        if is_submitted():
            self._start()  # a cluster manager counts an application that never starts Spark as failed
        return self

    def __exit__(self, *failure: object) -> None:
        if self._context:
            with suppress(Exception):  # the JVM may have died
                call_jvm(partial(stop_context, self._context))

    def _start(self) -> None:
        # If Python ends while it waits for a starting JVM, that JVM lives on for ever.
        with interrupt_put_off():
            self._context = call_jvm(partial(start_context, f"bioner {self._name}", self._cores))

    def _call(self, call: Callable[[Any], R]) -> R:
        """Every use of the context goes through here."""
        if not self._context:
            self._start()
        return call_jvm(partial(call, self._context))

    @property
    def cores(self) -> int:
        """The tasks that can run at once. A cluster's executors may not all have registered yet."""
        cores, per_task = self._call(
            lambda context: (context.defaultParallelism, context.getConf().get("spark.task.cpus", "1"))
        )
        return max(cores // max(int(float(per_task)), 1), 1)

    @property
    def task_resources(self) -> Callable[[], Resources]:
        return task_resources

    def share(self, value: T) -> Shared[T]:
        return self._call(lambda context: context.broadcast(value))

    def map(self, label: str, task: Callable[[T], R], items: Sequence[T]) -> list[R]:
        return self._job(label, partial(map, task), items, stages=(), width=0)

    def exchange(
        self, label: str, send: Callable[[T], Messages], items: Sequence[T], *stages: Stage, width: int
    ) -> list[tuple[Any, Any]]:
        return self._job(label, partial(_send_all, send), items, stages, width)

    def _job(self, label: str, first: _Work, items: Sequence[Any], stages: Sequence[Stage], width: int) -> list[Any]:
        if not items:
            return []
        from py4j.protocol import Py4JJavaError

        group = f"{label}-{next(self._jobs)}"

        def collect(context: Any) -> list[Any]:
            tasks = context.parallelize(items, len(items)).mapPartitions(partial(_run, self._store, first))
            for stage in stages:
                grouped = tasks.groupByKey(width, _partition_of)
                tasks = grouped.mapPartitions(partial(_run, self._store, partial(_stage_all, stage)))
            context.setJobGroup(group, label)
            try:
                results = tasks.collect()
            except Py4JJavaError as error:
                raise BionerError(cause_of(label, str(error))) from error
            # If the JVM dies while it sends the results, PySpark takes those so far for all. This call then fails.
            context.setJobDescription(None)
            return results

        tracker = self._call(lambda context: context.statusTracker())
        with progress_bar(tracker, group, label, len(items) + width * len(stages)):
            return self._call(collect)


def task_resources() -> Resources:
    from pyspark import TaskContext

    task = TaskContext.get()
    assert task
    gpus = task.resources().get("gpu")
    return Resources(task.cpus(), gpus.addresses[0] if gpus else None)


def _run(store: Store, work: _Work, items: Iterable[Any]) -> Iterator[Any]:
    try:
        if not store.exists(STATE):
            raise cannot_see(store.root)
        yield from work(items)
    except (BionerError, OSError) as error:
        message = describe_os_error(error) if isinstance(error, OSError) else str(error)
        raise RuntimeError(marked(message)) from error


def _send_all(send: Callable[[Any], Messages], items: Iterable[Any]) -> Messages:
    return itertools.chain.from_iterable(map(send, items))


def _stage_all(stage: Stage, groups: Iterable[tuple[Any, Iterable[Any]]]) -> Messages:
    return itertools.chain.from_iterable(stage(key, list(values)) for key, values in groups)


def _partition_of(key: Any) -> int:
    return key if isinstance(key, int) else stable_hash(repr(key))
