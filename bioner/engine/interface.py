"""What the pipeline needs from a scheduler. `bioner.spark` has the one that the commands use."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

from bioner.errors import BionerError

T = TypeVar("T")
R = TypeVar("R")
T_co = TypeVar("T_co", covariant=True)

_SHARDS_PER_TASK = 8
_GROUPS_PER_BUCKET = 8

Messages = Iterable[tuple[Hashable, Any]]
# Takes a key and, in no particular order, all the values sent to it.
Stage = Callable[[Any, list[Any]], Messages]


class Shared(Protocol[T_co]):
    """A large value that reaches each worker once."""

    @property
    def value(self) -> T_co: ...


@dataclass(frozen=True)
class Resources:
    """What the scheduler gave the running task."""

    threads: int = 1
    gpu: str | None = None

    def device(self, asked_for: str | None) -> str:
        """`cuda` with no number means the GPU that was assigned, where there is one."""
        return f"cuda:{self.gpu}" if self.gpu and asked_for in (None, "cuda") else asked_for or "cpu"


class Engine(Protocol):
    """A task may run twice, even at the same time, so all that it writes must be the same or its own."""

    @property
    def cores(self) -> int: ...

    @property
    def task_resources(self) -> Callable[[], Resources]:
        """A function for a task to call."""

    def share(self, value: T) -> Shared[T]: ...

    def map(self, label: str, task: Callable[[T], R], items: Sequence[T]) -> list[R]: ...

    def exchange(
        self, label: str, send: Callable[[T], Messages], items: Sequence[T], *stages: Stage, width: int
    ) -> list[tuple[Any, Any]]:
        """Shuffle what `send` yields through each stage, in `width` tasks. Returns the last stage's messages."""


@dataclass(frozen=True)
class _Held(Generic[T]):
    value: T


class SerialEngine:
    """Runs every task in this process."""

    cores = 1
    task_resources: Callable[[], Resources] = Resources

    def share(self, value: T) -> Shared[T]:
        return _Held(value)

    def map(self, label: str, task: Callable[[T], R], items: Sequence[T]) -> list[R]:
        return [task(item) for item in items]

    def exchange(
        self, label: str, send: Callable[[T], Messages], items: Sequence[T], *stages: Stage, width: int
    ) -> list[tuple[Any, Any]]:
        messages = [message for item in items for message in send(item)]
        for stage in stages:
            groups = defaultdict(list)
            for key, value in messages:
                groups[key].append(value)
            messages = [message for key, values in groups.items() for message in stage(key, values)]
        return messages


def cannot_see(folder: str) -> BionerError:
    return BionerError(f"{folder}: an executor cannot see this folder; use a shared mount or an s3:// address")


def in_groups(items: Sequence[T], groups: int) -> list[Sequence[T]]:
    """For work so light that a task for each item would be mostly overhead."""
    return [items[start::groups] for start in range(min(groups, len(items)))]


def shard_groups(engine: Engine, shards: Sequence[str]) -> list[Sequence[str]]:
    return in_groups(shards, max(engine.cores, len(shards) // _SHARDS_PER_TASK))


def buckets_for(groups: Sequence[Sequence[str]]) -> int:
    """How many tasks add up what these groups of shards have counted."""
    return max(len(groups) // _GROUPS_PER_BUCKET, 1)
