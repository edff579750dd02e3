"""`--config FILE`: options from a TOML file. Keys at the top serve every command that has them; [run] serves `run`."""

import argparse
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from bioner.cli.options import on_disk
from bioner.errors import BionerError, UsageError
from bioner.settings_files import read_toml, unknown_key


def with_config(argv: Sequence[str], commands: Mapping[str, argparse.ArgumentParser]) -> list[str]:
    """The arguments, with the file's options added where the command line does not give them."""
    finder = argparse.ArgumentParser(add_help=False, allow_abbrev=False, usage=argparse.SUPPRESS, prog="bioner")
    finder.add_argument("--config", type=on_disk)
    path = finder.parse_known_args(argv)[0].config
    if not path or argv[0] not in commands:
        return list(argv)
    options = {name: _options_of(parser) for name, parser in commands.items()}
    try:
        settings = _settings_for(argv[0], path, options)
    except BionerError as error:
        raise UsageError(str(error)) from error
    given = {argument.partition("=")[0] for argument in argv}
    added = [
        _arguments(path, key, value, options[argv[0]][key])
        for key, value in settings.items()
        if f"--{key}" not in given
    ]
    end = argv.index("--") if "--" in argv else len(argv)
    return [*argv[:end], *(argument for own in added for argument in own), *argv[end:]]


def _options_of(parser: argparse.ArgumentParser) -> dict[str, argparse.Action]:
    found = {option[2:]: action for action in parser._actions for option in action.option_strings if option[1] == "-"}
    return {name: action for name, action in found.items() if name not in ("help", "config")}


def _settings_for(command: str, path: Path, options: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    general: dict[str, Any] = {}
    own: dict[str, Any] = {}
    everything = {key for keys in options.values() for key in keys}
    for key, value in read_toml(path).items():
        if isinstance(value, dict) and key in options:
            table = {name.replace("_", "-"): item for name, item in value.items()}
            for unknown in table.keys() - options[key].keys():
                raise unknown_key(path, unknown, options[key], f"{key}.")
            own = table if key == command else own
        elif (key := key.replace("_", "-")) in everything:
            general[key] = value
        else:
            raise unknown_key(path, key, options if isinstance(value, dict) else everything)
    return {key: value for key, value in general.items() if key in options[command]} | own


def _arguments(path: Path, key: str, value: Any, action: argparse.Action) -> list[str]:
    if (action.nargs == 0) != isinstance(value, bool):
        raise UsageError(f"{path}: {key} must {'' if action.nargs == 0 else 'not '}be true or false")
    if isinstance(value, bool):
        return [f"--{key}"] * value
    if isinstance(value, dict):
        value = [f"{name}={item}" for name, item in value.items()]
    values = list(map(str, value if isinstance(value, list) else [value]))
    if action.nargs == "+":
        return [f"--{key}", *values]
    if isinstance(action, argparse._AppendAction):
        return [f"--{key}={one}" for one in values]
    return [f"--{key}={','.join(values)}"]
