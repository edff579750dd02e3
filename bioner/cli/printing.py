"""What several commands print alike."""

import os
import sys


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def sum_line(counts: dict[str, int]) -> str:
    whole, *parts = (f"{count:,} {name.replace('_', ' ')}" for name, count in counts.items())
    return f"{whole} = {' + '.join(parts)}"


def print_error(message: str) -> None:
    print(f"bioner: {message}", file=sys.stderr)


def print_failures(failures: list[dict[str, str]]) -> None:
    for failure in failures:
        print_error(f"{failure['source']}: {failure['reason']}")


def wants_colour() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR")
