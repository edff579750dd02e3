"""Make Ctrl-C wait for the end of a step that it must not break off."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def interrupt_put_off() -> Iterator[None]:
    """Only the main thread gets signals, and only it may set their handlers."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    interrupts: list[int] = []
    earlier = signal.signal(signal.SIGINT, lambda number, _: interrupts.append(number))
    try:
        yield
    finally:
        # A script's background job starts with the signal ignored, and should answer `kill -INT` all the same.
        signal.signal(signal.SIGINT, earlier if callable(earlier) else signal.default_int_handler)
        if interrupts:
            raise KeyboardInterrupt


def load_torch() -> None:
    """Call it before the first import of a module that needs torch, whose compiled start Ctrl-C would abort."""
    with interrupt_put_off():
        import torch  # noqa: F401
