"""Write one self-contained HTML page about a store: its recent runs, its mentions, and sample documents."""

import argparse

from bioner.cli.options import add_label_option, add_store_options, comma_separated, keywords_of, store_of
from bioner.cli.printing import say

HELP = "write an HTML page about a store"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_store_options(parser)
    parser.add_argument("--out", required=True, metavar="FILE.html")
    parser.add_argument("--annotator", type=comma_separated, default=[], metavar="A[,B,C]", help="default: all")
    parser.add_argument("--gold", nargs="+", metavar="FILE", help="add scores, curves and errors")
    add_label_option(parser)


def run(arguments: argparse.Namespace) -> int:
    say(f"The report is in {store_of(arguments).report(**keywords_of(arguments))}")
    return 0
