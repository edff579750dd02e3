"""Read TOML into dataclasses, so that a misspelt key or a value of the wrong kind is an error that says so."""

import difflib
import re
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from bioner.errors import BionerError

T = TypeVar("T")
# msgspec's names for what it expected, in the words of a TOML file.
_KINDS = {"str": "text", "int": "a whole number", "float": "a number", "bool": "true or false", "object": "a table"}
_COMPLAINT = re.compile(r"(?P<cause>.*?)(?: - at `\$\.(?P<key>.*)`)?", re.DOTALL)


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise BionerError(f"{path}: not valid TOML in UTF-8 ({error}); mend that place") from error


def load_settings(path: Path, kind: type[T]) -> T:
    """Paths in the file are relative to it. Its key `extends` may name a file beside it, whose values it overrides."""
    found: dict[str, Any] = {}
    values = _prepared(_with_inherited(path, ()), inspect.type_info(kind), path, "", found)
    try:
        return msgspec.convert(values, kind, dec_hook=lambda _, name: _beside(path, name))
    except msgspec.ValidationError as error:
        raise BionerError(f"{path}: {_explained(str(error), found)}") from error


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


def _prepared(value: Any, kind: inspect.Type, path: Path, key: str, found: dict[str, Any]) -> Any:
    """What msgspec leaves to us: unknown keys and negative numbers are refused, and one value may stand for a list.

    `found` gets each value under its key, as msgspec spells keys in its errors.
    """
    kind = kind.types[0] if isinstance(kind, inspect.UnionType) else kind
    found[key] = value
    if isinstance(kind, inspect.VarTupleType):
        items = value if isinstance(value, list) else [value]
        return [_prepared(item, kind.item_type, path, f"{key}[{index}]", found) for index, item in enumerate(items)]
    if isinstance(kind, inspect.DataclassType) and isinstance(value, dict):
        fields, table = {field.name: field.type for field in kind.fields}, f"{key}." if key else ""
        for name in value.keys() - fields:
            raise unknown_key(path, name, fields, _plain(table))
        return {name: _prepared(item, fields[name], path, table + name, found) for name, item in value.items()}
    if isinstance(kind, inspect.LiteralType) and value not in kind.values:
        raise BionerError(f"{path}: {_plain(key)} is {value!r}, but must be one of {', '.join(map(str, kind.values))}")
    if isinstance(value, int | float) and not value >= 0:
        raise BionerError(f"{path}: {_plain(key)} is {value}, but must be 0 or more")
    return value


def _beside(settings_file: Path, name: Any) -> Path:
    if not isinstance(name, str):
        raise TypeError("Expected `a path`")
    return settings_file.parent / Path(name).expanduser()


def _explained(complaint: str, found: dict[str, Any]) -> str:
    """A dataclass's own complaint about its values is passed on as it is."""
    cause, key = _COMPLAINT.fullmatch(complaint).groups("")  # type: ignore[union-attr]
    if missing := re.fullmatch("Object missing required field `(.*)`", cause):
        return f"the key {_plain(f'{key}.{missing[1]}').lstrip('.')} is missing; add it"
    if expected := re.match(r"Expected `(.*?)(?: \| null)?`", cause):
        value = f"is {found[key]!r}, but" if key in found else "has a value that"
        return f"{_plain(key)} {value} must be {_KINDS.get(expected[1], expected[1])}"
    return cause


def _plain(key: str) -> str:
    """Without places in lists, which a TOML file does not show."""
    return re.sub(r"\[.*?\]", "", key)
