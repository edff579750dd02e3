"""What this worker has loaded. Spark reuses a worker's process, so this module outlives a task."""

import gc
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
        gc.unfreeze()
        _loaded[key] = load()
        # PySpark collects garbage after every task. Walking PyTorch's objects each time takes a tenth of a second.
        gc.collect()
        gc.freeze()
    return _loaded[key], is_fresh
