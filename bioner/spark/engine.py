"""Spark as the pipeline's engine. It schedules tasks over names; the Python workers move the data themselves."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import Any, TypeVar

from bioner.errors import BionerError, describe_os_error
from bioner.pipeline.engine import Messages, Resources, Shared, Stage, cannot_see
from bioner.spark.context import is_submitted, start_context, stop_context
from bioner.spark.failures import cause_of, follows_interrupt, marked
from bioner.spark.progress import progress_bar
from bioner.store.layout import STATE, Store
from bioner.text.hashing import stable_hash

T = TypeVar("T")
R = TypeVar("R")


class SparkEngine:
    """Spark starts with the first task, so a run with nothing to do does not wait for it."""

    def __init__(self, name: str, store: Store, cores: int | None = None) -> None:
        self._name, self._store, self._cores = name, store, cores
        self._jobs = itertools.count()

    def __enter__(self) -> "SparkEngine":
        if is_submitted():
            self._context  # noqa: B018  # a cluster manager counts an application that never starts Spark as failed
        return self

    def __exit__(self, kind: object, failure: BaseException | None, traceback: object) -> None:
        if "_context" in vars(self):
            with suppress(Exception):  # the JVM may have died
                stop_context(self._context)
        if failure and type(failure).__module__.startswith("py4j"):
            # Ctrl-C breaks off a call to the JVM, and PySpark's clean-up then fails on the broken connection.
            if follows_interrupt(failure):
                raise KeyboardInterrupt from failure
            cause = " ".join(str(failure).splitlines()[:2])[:300]
            raise BionerError(
                f"Spark's Java process failed ({cause}); run the same command again to resume"
            ) from failure

    @cached_property
    def _context(self) -> Any:
        return start_context(f"bioner {self._name}", self._cores)

    @property
    def cores(self) -> int:
        """The tasks that can run at once. A cluster's executors may not all have registered yet."""
        return max(
            self._context.defaultParallelism // max(int(float(self._context.getConf().get("spark.task.cpus", "1"))), 1),
            1,
        )

    @property
    def task_resources(self) -> Callable[[], Resources]:
        return task_resources

    def share(self, value: T) -> Shared[T]:
        return self._context.broadcast(value)

    def map(self, label: str, task: Callable[[T], R], items: Sequence[T]) -> list[R]:
        if not items:
            return []
        tasks = self._context.parallelize(items, len(items)).mapPartitions(
            partial(_run, self._store, partial(map, task))
        )
        return self._collect(label, tasks, len(items))

    def exchange(
        self, label: str, send: Callable[[T], Messages], items: Sequence[T], *stages: Stage, width: int
    ) -> list[tuple[Any, Any]]:
        if not items:
            return []
        messages = self._context.parallelize(items, len(items))
        messages = messages.mapPartitions(partial(_run, self._store, partial(_send_all, send)))
        for stage in stages:
            grouped = messages.groupByKey(width, _partition_of)
            messages = grouped.mapPartitions(partial(_run, self._store, partial(_stage_all, stage)))
        return self._collect(label, messages, len(items) + width * len(stages))

    def _collect(self, label: str, tasks: Any, count: int) -> list[Any]:
        from py4j.protocol import Py4JJavaError

        group = f"{label}-{next(self._jobs)}"
        self._context.setJobGroup(group, label)
        try:
            with progress_bar(self._context.statusTracker(), group, label, count):
                return tasks.collect()
        except Py4JJavaError as error:
            raise BionerError(cause_of(label, str(error))) from error


def task_resources() -> Resources:
    from pyspark import TaskContext

    task = TaskContext.get()
    assert task
    gpus = task.resources().get("gpu")
    return Resources(task.cpus(), gpus.addresses[0] if gpus else None)


def _run(store: Store, work: Callable[[Iterable[Any]], Iterable[Any]], items: Iterable[Any]) -> Iterator[Any]:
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
