"""The `bioner` command.

A command is a module of this package with `HELP`, `add_arguments(parser)` and `run(arguments) -> exit status`.
It imports heavy libraries inside `run`, so that `--help` answers at once.
"""

import argparse
import importlib
import io
import itertools
import os
import pkgutil
import re
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

import bioner.cli
from bioner.cli.config_file import with_config
from bioner.cli.printing import print_error
from bioner.errors import BionerError, UsageError, describe_os_error

EXTRA_OF_MODULE = {
    "boto3": "s3",
    "botocore": "s3",
    "deltalake": "delta",
    "gensim": "train",
    "pycrfsuite": "train",
    "smart_open": "train",
    "matplotlib": "report",
}


class _Parser(argparse.ArgumentParser):
    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        """An unset shell variable must not pass for a missing option: `--license "$CODES"` would take every licence."""
        with_values = {option for action in self._actions if action.nargs != 0 for option in action.option_strings}
        for option, value in itertools.pairwise(args or ()):
            if option in with_values and value == "":
                self.error(f"{option} has an empty value; give one, or leave the option out")
        return super().parse_known_args(args, namespace)

    def error(self, message: str) -> NoReturn:
        """In `run --link DIR INPUT`, --link takes both, and argparse only says that there is no input."""
        takes_inputs = any(action.nargs == "+" and not action.option_strings for action in self._actions)
        lists = [action.option_strings[0] for action in self._actions if action.nargs == "+" and action.option_strings]
        if takes_inputs and lists and re.search("required: (INPUT|FILE)|has no =", message):
            message += f"; put the inputs first, as all that follows {' or '.join(lists)} is taken for its values"
        super().error(message)


def build_parser() -> tuple[argparse.ArgumentParser, dict[str, argparse.ArgumentParser]]:
    """The whole parser, and that of each command."""
    parser = _Parser(prog="bioner", description=bioner.__doc__)
    parser.add_argument("--version", action="version", version=f"bioner {bioner.__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", dest="command", required=True)
    for found in pkgutil.iter_modules(bioner.cli.__path__):
        module = importlib.import_module(f"bioner.cli.{found.name}")
        if hasattr(module, "HELP"):
            command = commands.add_parser(
                found.name.rstrip("_"), help=module.HELP, description=module.__doc__, allow_abbrev=False
            )
            module.add_arguments(command)
            command.add_argument("--config", metavar="FILE.toml", help="take further options from this file")
            command.set_defaults(run=module.run)
    return parser, dict(commands.choices)


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # texts have Greek letters, which not every locale has
    try:
        parser, commands = build_parser()
        arguments = parser.parse_args(with_config(sys.argv[1:] if argv is None else argv, commands))
        return arguments.run(arguments)
    except UsageError as error:
        return _fail(str(error), status=2)
    except BionerError as error:
        return _fail(str(error))
    except BrokenPipeError:
        # The reader of our output (`| head`) has gone. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        return _fail(describe_os_error(error))
    except ModuleNotFoundError as error:
        if error.name not in EXTRA_OF_MODULE:
            raise
        extra = EXTRA_OF_MODULE[error.name]
        return _fail(f"this needs {error.name}: in a clone of bioner, run pip install '.[{extra}]'")
    except KeyboardInterrupt:
        return _fail("interrupted; run the same command again to resume", status=130)


def _fail(message: str, status: int = 1) -> int:
    print_error(message)
    return status
