"""Read TOML into dataclasses, so that a misspelt key or a value of the wrong kind is an error that says so."""

import dataclasses
import difflib
import tomllib
import types
import typing
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeVar

from bioner.errors import BionerError

T = TypeVar("T")
_KINDS = {str: "text", int: "a whole number", float: "a number", bool: "true or false", Path: "a path", dict: "a table"}


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise BionerError(f"{path}: not valid TOML in UTF-8 ({error}); mend that place") from error


def load_settings(path: Path, kind: type[T]) -> T:
    """Paths in the file are relative to it. Its key `extends` may name a file beside it, whose values it overrides."""
    return _converted(_with_inherited(path, ()), kind, path, "")


def _with_inherited(path: Path, children: tuple[Path, ...]) -> dict[str, Any]:
    values = read_toml(path)
    if (parent := values.pop("extends", None)) is None:
        return values
    if not isinstance(parent, str) or Path(parent).name != parent or path in children:
        raise BionerError(f"{path}: extends must name another file in the same folder, and not lead in a circle")
    return _overridden(_with_inherited(path.with_name(parent), (*children, path)), values)


def _overridden(old: Any, new: Any) -> Any:
    """Tables are merged key by key, and lists of named tables name by name. Any other value is replaced."""
    if isinstance(old, dict) and isinstance(new, dict):
        return old | {key: _overridden(old.get(key), value) for key, value in new.items()}
    if _is_named(old) and _is_named(new):
        return list(_overridden(*({table["name"]: table for table in tables} for tables in (old, new))).values())
    return new


def _is_named(value: Any) -> bool:
    return (
        bool(value)
        and isinstance(value, list)
        and all(isinstance(item, dict) and isinstance(item.get("name"), str) for item in value)
    )


def unknown_key(path: Path, key: str, known: Iterable[str], table: str = "") -> BionerError:
    known = sorted(known)
    closest = difflib.get_close_matches(key.lower(), known, n=1)
    remedy = f"did you mean {closest[0]}?" if closest else f"the keys are {', '.join(known)}"
    return BionerError(f"{path}: unknown key {table}{key}; {remedy}")


def _converted(value: Any, kind: Any, path: Path, key: str) -> Any:
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin in (types.UnionType, typing.Union):
        return _converted(value, arguments[0], path, key)
    if origin is tuple:
        items = value if isinstance(value, list) else [value]
        return tuple(_converted(item, arguments[0], path, key) for item in items)
    if origin is typing.Literal:
        if value not in arguments:
            raise BionerError(f"{path}: {key} is {value!r}, but must be one of {', '.join(arguments)}")
        return value
    expected = dict if dataclasses.is_dataclass(kind) else origin or kind
    if type(value) not in {Path: (str,), float: (int, float)}.get(expected, (expected,)):
        raise BionerError(f"{path}: {key} is {value!r}, but must be {_KINDS[expected]}")
    if origin is dict:
        return {name: _converted(item, arguments[1], path, f"{key}.{name}") for name, item in value.items()}
    if expected is dict:
        return _table(value, kind, path, f"{key}." if key else "")
    if kind in (int, float) and value < 0:
        raise BionerError(f"{path}: {key} is {value}, but cannot be negative")
    return path.parent / Path(value).expanduser() if kind is Path else value


def _table(values: dict[str, Any], kind: Any, path: Path, table: str) -> Any:
    hints = typing.get_type_hints(kind)
    for name in values.keys() - hints:
        raise unknown_key(path, name, hints, table)
    for field in dataclasses.fields(kind):
        if field.name not in values and field.default is field.default_factory is dataclasses.MISSING:
            raise BionerError(f"{path}: the key {table}{field.name} is missing; add it")
    try:
        return kind(**{name: _converted(value, hints[name], path, table + name) for name, value in values.items()})
    except ValueError as error:
        raise BionerError(f"{path}: {error}") from error
