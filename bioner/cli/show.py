"""Print a few tagged sentences of a store, with no Spark."""

import argparse

from bioner.cli.options import add_store_options, keywords_of, positive_integer, store_of
from bioner.cli.printing import wants_colour

HELP = "print a few tagged sentences of a store"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_store_options(parser, on_spark=False)
    parser.add_argument("--annotator", default="bioner", metavar="NAME", help="default: %(default)s")
    parser.add_argument("--sentences", type=positive_integer, default=5, metavar="N", help="default: %(default)s")


def run(arguments: argparse.Namespace) -> int:
    from bioner.formats.terminal import for_terminal

    for text, mentions in store_of(arguments).show(**keywords_of(arguments)):
        print(f"\n{for_terminal(text, mentions, wants_colour())}")
    return 0
