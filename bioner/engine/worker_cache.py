"""What this worker has loaded. Spark reuses a worker's process, so this module outlives a task."""

import gc
import os
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

T = TypeVar("T")

_IS_REUSED_WORKER = "SPARK_REUSE_WORKER" in os.environ

# For each role, such as annotator or linker, one thing at a time with its key: each holds hundreds of megabytes.
_loaded: dict[str, tuple[Hashable, Any]] = {}


def load_once(key: Hashable, load: Callable[[], T], role: str = "annotator") -> tuple[T, bool]:
    """What `load` gives, and whether this call had to run it."""
    is_fresh = role not in _loaded or _loaded[role][0] != key
    if is_fresh:
        _loaded.pop(role, None)
        if _IS_REUSED_WORKER:
            gc.unfreeze()
        _loaded[role] = key, load()
        # PySpark collects garbage after every task. Walking PyTorch's objects each time takes a tenth of a second.
        if _IS_REUSED_WORKER:
            gc.collect()
            gc.freeze()
    return _loaded[role][1], is_fresh
