"""Keep a task from writing once its job is over.

Spark does not stop the Python of a task that it has given up on: the slower of two speculative copies, or one on a
node that it cannot reach. Left alone, such a task would put stale rows over those of later steps and runs.
"""

import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from bioner.engine.interface import Engine, Messages, Resources, Shared, Stage, cannot_see
from bioner.io.fence import fenced
from bioner.store.layout import JOB_PREFIX, Store

T = TypeVar("T")
R = TypeVar("R")


class FencedEngine:
    """The engine of a store's writer. Each job has a file in the store, and its tasks write only while that exists."""

    def __init__(self, engine: Engine, store: Store) -> None:
        self._engine, self._store = engine, store

    def end_earlier_jobs(self) -> None:
        """Those of a writer that was killed."""
        for name in self._store.files.names(self._store.root):
            if name.startswith(JOB_PREFIX):
                self._store.delete(name)

    @property
    def cores(self) -> int:
        return self._engine.cores

    @property
    def task_resources(self) -> Callable[[], Resources]:
        return self._engine.task_resources

    def share(self, value: T) -> Shared[T]:
        return self._engine.share(value)

    def map(self, label: str, task: Callable[[T], R], items: Sequence[T]) -> list[R]:
        if not items:
            return []
        with self._job() as job:
            return self._engine.map(label, partial(job.call, task), items)

    def exchange(
        self, label: str, send: Callable[[T], Messages], items: Sequence[T], *stages: Stage, width: int
    ) -> list[tuple[Any, Any]]:
        with self._job() as job:
            fenced_stages = (partial(job.iterate, stage) for stage in stages)
            return self._engine.exchange(label, partial(job.iterate, send), items, *fenced_stages, width=width)

    @contextmanager
    def _job(self) -> Iterator["_Job"]:
        job = _Job(self._store, JOB_PREFIX + uuid.uuid4().hex)
        self._store.files.write(self._store.path(job.file), b"")
        try:
            yield job
        except BaseException:
            with suppress(OSError):  # the first failure is the one to report, and the next writer clears up
                self._store.delete(job.file)
            raise
        self._store.delete(job.file)


@dataclass(frozen=True)
class _Job:
    store: Store
    file: str

    def call(self, task: Callable[[T], R], item: T) -> R:
        self._confirm()
        with fenced(self._confirm):
            return task(item)

    def iterate(self, task: Callable[..., Messages], *arguments: Any) -> Messages:
        with fenced(self._confirm):
            yield from task(*arguments)

    def _confirm(self) -> None:
        """Once the job is over, nobody hears of this error. Before then, it can only mean one thing."""
        try:
            # NFS answers a stat from its cache, but asks the server when a file is opened.
            self.store.files.read(self.store.path(self.file))
        except FileNotFoundError as error:
            raise cannot_see(self.store.root) from error
