"""Spark as the engine. It schedules tasks over names; the Python workers move the data themselves."""

import itertools
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from bioner.engine.interface import Resources, Shared, Stage, addressed, cannot_see, through_stage
from bioner.errors import BionerError, describe_os_error
from bioner.interrupts import interrupt_put_off
from bioner.io.folder import Folder
from bioner.spark.calls import begin_call, call_jvm, result_of
from bioner.spark.context import context_of, is_submitted, start_context, stop_context
from bioner.spark.failures import cause_of, marked
from bioner.spark.progress import progress_bar
from bioner.store.layout import FORMAT_FILE, MANIFEST_COPY
from bioner.text.hashing import stable_hash

T = TypeVar("T")
R = TypeVar("R")
_Work = Callable[[Iterable[Any]], Iterable[Any]]


class SparkEngine:
    """On the caller's Spark if there is one. Its own starts with the first task, so an idle run never waits for it."""

    def __init__(self, name: str, store: Folder, cores: int | None = None, session: Any = None) -> None:
        self._name, self._store, self._cores = name, store, cores
        self._context: Any = context_of(session)
        self._is_ours = self._context is None
        self._starting: Future[Any] | None = None
        self._broadcasts: list[Any] = []
        self.has_workers = False

    def __enter__(self) -> "SparkEngine":
        if self._is_ours and is_submitted():
            self._start()  # a cluster manager counts an application that never starts Spark as failed
        return self

    def __exit__(self, *failure: object) -> None:
        with suppress(Exception):  # the JVM may have died, or never have started
            if not self._is_ours:
                call_jvm(lambda: [broadcast.destroy() for broadcast in self._broadcasts])
            elif self._starting:
                try:
                    self._start()
                finally:
                    call_jvm(partial(stop_context, self._context))

    def warm_up(self) -> None:
        if self._is_ours and not self._starting:
            self._starting = begin_call(partial(start_context, f"bioner {self._name}", self._cores))

    def _start(self) -> None:
        # If Python ends while it waits for a starting JVM, that JVM lives on for ever.
        with interrupt_put_off():
            self.warm_up()
            assert self._starting
            self._context = result_of(self._starting)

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
        self._broadcasts.append(self._call(lambda context: context.broadcast(value)))
        return self._broadcasts[-1]

    def map(self, label: str, task: Callable[[T], R], items: Sequence[T]) -> list[R]:
        return self._job(label, partial(map, task), items, stages=(), width=0)

    def exchange(
        self, label: str, send: Callable[[T], Iterable[Any]], items: Sequence[T], *stages: Stage, width: int
    ) -> list[Any]:
        return [value for _, value in self._job(label, partial(_send_all, send), items, stages, width)]

    def _job(self, label: str, first: _Work, items: Sequence[Any], stages: Sequence[Stage], width: int) -> list[Any]:
        if not items:
            return []
        from py4j.protocol import Py4JJavaError
        from pyspark.errors import PySparkException

        group, self.has_workers = f"bioner-{uuid.uuid4().hex}", True

        def collect(context: Any) -> list[Any]:
            tasks = context.parallelize(items, len(items)).mapPartitions(partial(_run, self._store, first))
            for stage in stages:
                grouped = tasks.groupByKey(width, _partition_of)
                tasks = grouped.mapPartitions(partial(_run, self._store, partial(through_stage, stage)))
            context.setJobGroup(group, label)
            try:
                results = tasks.collect()
            except (Py4JJavaError, PySparkException) as error:
                raise BionerError(cause_of(label, str(error))) from error
            # If the JVM dies while it sends the results, PySpark takes those so far for all. This call then fails.
            context.setJobDescription(None)
            return results

        tracker = self._call(lambda context: context.statusTracker())
        try:
            with progress_bar(tracker, group, label, len(items) + width * len(stages)):
                return self._call(collect)
        except KeyboardInterrupt:
            # The caller's Spark lives on, and would finish the job.
            if not self._is_ours:
                self._call(lambda context: context.cancelJobGroup(group))
            raise


def task_resources() -> Resources:
    from pyspark import TaskContext

    task = TaskContext.get()
    assert task
    gpus = task.resources().get("gpu")
    return Resources(task.cpus(), gpus.addresses[0] if gpus else None)


def _run(store: Folder, work: _Work, items: Iterable[Any]) -> Iterator[Any]:
    try:
        if not store.exists(FORMAT_FILE) and not store.exists(MANIFEST_COPY):
            raise cannot_see(store.root)
        yield from work(items)
    except (BionerError, OSError) as error:
        message = describe_os_error(error) if isinstance(error, OSError) else str(error)
        raise RuntimeError(marked(message)) from error


def _send_all(send: Callable[[Any], Iterable[Any]], items: Iterable[Any]) -> Iterator[tuple[Any, Any]]:
    return addressed(itertools.chain.from_iterable(map(send, items)))


def _partition_of(key: Any) -> int:
    return key if isinstance(key, int) else stable_hash(repr(key))
