"""What the commands need from a runner of tasks. `bioner.spark` has the one that they use for large jobs."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, TypeVar

from bioner.errors import BionerError

T = TypeVar("T")
R = TypeVar("R")
T_co = TypeVar("T_co", covariant=True)

_SHARDS_PER_TASK = 8
# Each sender has a message for each bucket. With a fixed limit on buckets, messages grow only with the senders.
MOST_BUCKETS = 128
_MOST_COUNTING_TASKS = 128  # or one for each core


class Message(NamedTuple):
    """Data for the next stage of an exchange. Whatever else a stage yields goes straight to the driver."""

    to: Hashable
    content: Any


# Takes an address and, in no particular order, the content of all the messages sent to it.
Stage = Callable[[Any, list[Any]], Iterable[Any]]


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
    def has_workers(self) -> bool:
        """Whether it has run tasks, so that its workers are up and still hold what those loaded."""

    @property
    def task_resources(self) -> Callable[[], Resources]:
        """A function for a task to call."""

    def warm_up(self) -> None:
        """Tasks are likely to follow, so get ready for them while the driver does something else."""

    def share(self, value: T) -> Shared[T]: ...

    def map(self, label: str, task: Callable[[T], R], items: Sequence[T]) -> list[R]: ...

    def exchange(
        self, label: str, send: Callable[[T], Iterable[Any]], items: Sequence[T], *stages: Stage, width: int
    ) -> list[Any]:
        """Shuffle messages through each stage, in `width` tasks. Returns all else that `send` and the stages yield."""


def addressed(outputs: Iterable[Any]) -> Iterator[tuple[Any, Any]]:
    """For an engine: a stage's outputs as keys and values. The key None stands for the driver."""
    return ((output.to, output.content) if isinstance(output, Message) else (None, output) for output in outputs)


def through_stage(stage: Stage, groups: Iterable[tuple[Any, Iterable[Any]]]) -> Iterator[tuple[Any, Any]]:
    """For an engine: run a stage on each group of messages, and pass on what is meant for the driver."""
    for key, values in groups:
        yield from addressed(values if key is None else stage(key, list(values)))


def cannot_see(folder: str) -> BionerError:
    return BionerError(f"{folder}: an executor cannot see this folder; use a shared mount or an s3:// address")


def in_groups(items: Sequence[T], groups: int) -> list[Sequence[T]]:
    """For work so light that a task for each item would be mostly overhead."""
    return [items[start::groups] for start in range(min(groups, len(items)))]


def shard_groups(engine: Engine, shards: Sequence[T]) -> list[Sequence[T]]:
    return in_groups(shards, max(engine.cores, len(shards) // _SHARDS_PER_TASK)) if shards else []


def counting_groups(engine: Engine, shards: Sequence[T]) -> list[Sequence[T]]:
    """For tasks that each send a table of counts. Their number is limited, so the shuffle stops growing."""
    return in_groups(shards, min(len(shard_groups(engine, shards)), max(_MOST_COUNTING_TASKS, engine.cores)))


def buckets_for(groups: Sequence[Any]) -> int:
    """How many tasks add up what these groups of shards have counted."""
    return min(max(len(groups) // _SHARDS_PER_TASK, 1), MOST_BUCKETS)
