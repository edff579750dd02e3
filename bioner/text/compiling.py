"""Compile loops over arrays with Numba, at their first call, and keep the machine code for later processes.

Numba is imported only then, so importing a module of loops costs nothing. A loop allocates nothing: its caller passes
room for the results. That keeps compiling short. No index is checked, unless NUMBA_BOUNDSCHECK=1 is set.
The busiest loops count in `np.uint64`, which spares each read the test for a negative index.

Numba cannot infer the types around `:=`. It optimises a subroutine again at each level of calls above it, so flat loops
compile soonest.
"""

import functools
import hashlib
import os
import pickle
import tempfile
import threading
import typing
from collections.abc import Callable, Iterator
from pathlib import Path
from types import FunctionType
from typing import Annotated, Any, NamedTuple, TypeVar, cast

import numpy as np

from bioner.garbage import collection_paused

Function = TypeVar("Function", bound=Callable[..., Any])


class Array(NamedTuple):
    """What a loop takes for a parameter. The array must be contiguous."""

    dtype: str
    axes: int = 1
    is_read_only: bool = False


Ints = Annotated[np.ndarray, Array("int64")]
IntRows = Annotated[np.ndarray, Array("int64", 2)]
Bools = Annotated[np.ndarray, Array("bool")]
Floats = Annotated[np.ndarray, Array("float32")]
FloatRows = Annotated[np.ndarray, Array("float32", 2)]
Int8Rows = Annotated[np.ndarray, Array("int8", 2)]
Int32s = Annotated[np.ndarray, Array("int32")]
Int32Rows = Annotated[np.ndarray, Array("int32", 2)]
Bytes = Annotated[np.ndarray, Array("uint8")]
ByteRows = Annotated[np.ndarray, Array("uint8", 2)]
Utf8 = Annotated[np.ndarray, Array("uint8", is_read_only=True)]
FixedInts = Annotated[np.ndarray, Array("int64", is_read_only=True)]
Codes = Annotated[np.ndarray, Array("uint32", is_read_only=True)]  # the code points of a text
Hashes = Annotated[np.ndarray, Array("uint64")]

# Without `_nrt`, Numba counts no references to arrays, which would cost more than a small subroutine itself.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_unregistered: list[Callable[..., Any]] = []
_lock = threading.Lock()


def compiled(loop: Function) -> Function:
    """For a loop that Python calls. Its parameters are annotated as `int`, `float`, `bool` or with an `Array`."""
    machine_code = None

    @functools.wraps(loop)
    def call(*arguments: Any) -> Any:
        nonlocal machine_code
        if machine_code is None:
            machine_code = _compile(loop)
        return machine_code(*arguments)

    return cast(Function, call)


def subroutine(function: Function) -> Function:
    """For a function that compiled loops call."""
    _unregistered.append(function)
    return function


@collection_paused()
def _compile(loop: Callable[..., Any]) -> Callable[..., Any]:
    import numba
    from numba.extending import register_jitable

    def numba_type(hint: Any) -> Any:
        if typing.get_origin(hint) is not Annotated:
            return numba.from_dtype(np.dtype(hint))
        array = hint.__metadata__[0]
        return numba.types.Array(numba.from_dtype(np.dtype(array.dtype)), array.axes, "C", readonly=array.is_read_only)

    hints = typing.get_type_hints(loop, include_extras=True)
    signature = tuple(numba_type(hint) for name, hint in hints.items() if name != "return")
    with _lock:
        loop.__qualname__ = _name_in_cache(loop, numba.config)
        while _unregistered:
            register_jitable(**_OPTIONS)(_unregistered.pop())
        dispatcher = numba.njit(nogil=True, **_OPTIONS)(loop)
        _enable_caching(dispatcher, numba.config)
        try:
            try:
                dispatcher.compile(signature)
            except (EOFError, pickle.UnpicklingError):  # a crash cut a cached file short
                dispatcher.recompile()  # which forgets them
                dispatcher.compile(signature)
        except OSError:  # the disk is full, or another user owns the cached files
            return numba.njit(signature, nogil=True, **_OPTIONS)(loop)
        dispatcher.disable_compile()
    return dispatcher


def _name_in_cache(loop: Callable[..., Any], config: Any) -> str:
    """Numba names the cached files after the loop, and notices a change only in the loop's own source file."""
    digest = hashlib.sha256(b"".join([*_ingredients(loop), b"checked" if config.BOUNDSCHECK else b""]))
    return f"{loop.__name__}_{digest.hexdigest()[:12]}"


def _ingredients(function: Callable[..., Any]) -> Iterator[bytes]:
    """Its code, and every constant and subroutine that is compiled into it, from whichever file."""
    code = function.__code__
    yield code.co_code + repr((code.co_consts, code.co_names)).encode()
    for value in map(function.__globals__.get, code.co_names):
        if isinstance(value, FunctionType):
            yield from _ingredients(value)
        elif isinstance(value, np.ndarray):
            yield value.tobytes()
        elif isinstance(value, int | float | tuple | np.generic):
            yield repr(value).encode()


def _enable_caching(dispatcher: Any, config: Any) -> None:
    """Numba tries NUMBA_CACHE_DIR, the package's folder and the home folder. An executor may have none to write in."""
    try:
        dispatcher.enable_caching()
    except RuntimeError:
        if folder := _private_temporary_folder():
            chosen, config.CACHE_DIR = config.CACHE_DIR, str(folder)
            try:
                dispatcher.enable_caching()
            finally:
                config.CACHE_DIR = chosen


def _private_temporary_folder() -> Path | None:
    """The cache holds code, so a folder that anyone else could have written in is not used."""
    try:
        folder = Path(tempfile.gettempdir(), f"bioner-compiled-{os.getuid()}")
        folder.mkdir(mode=0o700, exist_ok=True)
        status = folder.lstat()
    except OSError:
        return None
    return folder if status.st_uid == os.getuid() and not status.st_mode & 0o077 else None
