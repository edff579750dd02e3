"""Print results as Markdown, ready for the docs."""

from collections.abc import Iterable, Sequence

from bioner.formats.markdown import markdown_table


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(markdown_table(header, rows), end="\n\n", flush=True)


def percent(value: float) -> str:
    return f"{100 * value:.1f}"
