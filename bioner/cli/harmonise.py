"""Merge two or more annotation sets into a silver standard. `bioner run` keeps it current from then on."""

import argparse
from typing import TYPE_CHECKING

from bioner.cli.options import (
    add_label_option,
    add_store_options,
    comma_separated,
    keywords_of,
    positive_integer,
    store_of,
)
from bioner.cli.printing import print_notes, say
from bioner.formats.wording import counted
from bioner.silver import METHODS

if TYPE_CHECKING:
    from bioner.tasks.harmonise import HarmoniseResult

HELP = "merge several annotators into a silver standard"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_store_options(parser)
    parser.add_argument(
        "--from", dest="from_", type=comma_separated, default=[], metavar="A,B,C", help="default: the set's own"
    )
    parser.add_argument("--method", choices=[*METHODS, "auto"], help="default: the set's own, or learned")
    parser.add_argument("--annotator", default="silver", metavar="NAME", help="default: %(default)s")
    parser.add_argument("--votes", type=positive_integer, metavar="N", help="for a span (default: a majority)")
    parser.add_argument(
        "--boundary-votes", type=positive_integer, metavar="N", help="to widen a centroid (default: as --votes)"
    )
    parser.add_argument("--gold", nargs="+", metavar="FILE", help="for --method auto to choose by")
    add_label_option(parser)
    parser.add_argument(
        "--replace", action="store_true", help="learn and merge anew, by other options if any are given"
    )


def run(arguments: argparse.Namespace) -> int:
    store = store_of(arguments)
    result = store.harmonise(**keywords_of(arguments))
    scores = ", ".join(f"{method} {100 * f1:.1f}" for method, f1 in result.scores_of_methods.items())
    say(f"Method     {result.method}" + f" (F1: {scores})" * bool(scores))
    print_counts(result)
    say(f"Parquet    {store.path}/annotations/annotator={result.annotator}")
    print_notes(store.notes)
    return 0


def print_counts(result: "HarmoniseResult") -> None:
    done = f"Harmonised {counted(result.documents, 'document')}, {counted(result.mentions, 'mention')}"
    say(done if result.shards else "Nothing new to harmonise.")
