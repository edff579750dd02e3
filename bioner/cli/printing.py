"""What several commands print alike."""

import os
import sys
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from bioner.formats.wording import counted, without_control_codes

if TYPE_CHECKING:
    from bioner.store.quarantine import Failure


def say(line: str) -> None:
    print(without_control_codes(line), flush=True)


def sum_line(counts: Any) -> str:
    """Of a dataclass whose first field is the sum of the others."""
    whole, *parts = (f"{count:,} {name.replace('_', ' ')}" for name, count in asdict(counts).items())
    return f"{whole} = {' + '.join(parts)}"


def print_error(message: str) -> None:
    print("bioner:", without_control_codes(message), file=sys.stderr)


def print_failures(first: Sequence["Failure"], count: int, store: str) -> None:
    """A result lists only the first of the `count` files that failed."""
    for failure in first:
        print_error(f"{failure.source}: {failure.reason}")
    if more := count - len(first):
        print_error(f"{counted(more, 'more file')} failed; {store}/quarantine lists them")


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        say(f"Note       {note}")


def wants_colour() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR")
