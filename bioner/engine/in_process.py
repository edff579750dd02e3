"""Run tasks one after another, in this process."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from bioner.engine.interface import Engine, Resources, Shared, Stage, addressed, through_stage

T = TypeVar("T")
R = TypeVar("R")

# Bookkeeping over fewer bytes of Parquet than this is done before a Spark job would have started.
SMALL_JOB_BYTES = 16 << 20


@dataclass(frozen=True)
class _Held(Generic[T]):
    value: T


class InProcessEngine:
    cores = 1
    has_workers = True
    task_resources: Callable[[], Resources] = Resources

    def warm_up(self) -> None:
        """This process is always ready."""

    def share(self, value: T) -> Shared[T]:
        return _Held(value)

    def map(self, label: str, task: Callable[[T], R], items: Sequence[T]) -> list[R]:
        return [task(item) for item in items]

    def exchange(
        self, label: str, send: Callable[[T], Iterable[Any]], items: Sequence[T], *stages: Stage, width: int
    ) -> list[Any]:
        messages = [message for item in items for message in addressed(send(item))]
        for stage in stages:
            groups = defaultdict(list)
            for key, value in messages:
                groups[key].append(value)
            messages = list(through_stage(stage, groups.items()))
        return [value for _, value in messages]


def engine_for(engine: Engine, size: int) -> Engine:
    """The engine for a light job that reads `size` bytes."""
    return InProcessEngine() if size < SMALL_JOB_BYTES else engine
