"""What this worker has loaded. Spark reuses a worker's process, so this module outlives a task."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

T = TypeVar("T")

# One model, dictionary or linker at a time, as each holds hundreds of megabytes.
_loaded: dict[Hashable, Any] = {}


def load_once(key: Hashable, load: Callable[[], T]) -> tuple[T, bool]:
    """What `load` gives, and whether this call had to run it."""
    is_fresh = key not in _loaded
    if is_fresh:
        _loaded.clear()
        _loaded[key] = load()
    return _loaded[key], is_fresh
