"""A check that each change to a file must pass at the last moment, if the running task has set one."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_check: ContextVar[Callable[[], None] | None] = ContextVar("fence", default=None)


@contextmanager
def fenced(check: Callable[[], None]) -> Iterator[None]:
    _check.set(check)
    try:
        yield
    finally:
        _check.set(None)


def pass_fence() -> None:
    if check := _check.get():
        check()
