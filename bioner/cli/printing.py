"""What several commands print alike."""

import os
import re
import sys
from collections.abc import Iterable
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bioner.store.quarantine import Failure

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def say(line: str) -> None:
    """Ids, types and file names come from users' files, and must not be able to send the terminal commands."""
    print(_CONTROL.sub("\ufffd", line), flush=True)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def sum_line(counts: Any) -> str:
    """Of a dataclass whose first field is the sum of the others."""
    whole, *parts = (f"{count:,} {name.replace('_', ' ')}" for name, count in asdict(counts).items())
    return f"{whole} = {' + '.join(parts)}"


def print_error(message: str) -> None:
    print("bioner:", _CONTROL.sub("\ufffd", message), file=sys.stderr)


def print_failures(failures: Iterable["Failure"]) -> None:
    for failure in failures:
        print_error(f"{failure.source}: {failure.reason}")


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        say(f"Note       {note}")


def wants_colour() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR")
