"""Merge two or more annotation sets into a silver standard. Run it again after its inputs have changed."""

import argparse
from pathlib import Path

from bioner.cli.options import add_label_option, add_store_options, comma_separated, open_writer, positive_integer
from bioner.cli.printing import counted
from bioner.errors import UsageError
from bioner.silver import METHODS

HELP = "merge several annotators into a silver standard"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_store_options(parser)
    parser.add_argument("--from", dest="sources", required=True, type=comma_separated, metavar="A,B,C")
    parser.add_argument("--method", choices=[*METHODS, "auto"], default="learned", help="default: %(default)s")
    parser.add_argument("--annotator", default="silver", metavar="NAME", help="default: %(default)s")
    parser.add_argument("--votes", type=positive_integer, metavar="N", help="for a span (default: a majority)")
    parser.add_argument(
        "--boundary-votes", type=positive_integer, metavar="N", help="to widen a centroid (default: as --votes)"
    )
    parser.add_argument("--gold", nargs="+", type=Path, metavar="FILE", help="for --method auto to choose by")
    add_label_option(parser)
    parser.add_argument("--replace", action="store_true", help="discard what is under that name, and learn anew")


def run(arguments: argparse.Namespace) -> int:
    from bioner.scoring.against_gold import Gold
    from bioner.silver.methods import Harmoniser
    from bioner.store.layout import set_folder
    from bioner.tasks.harmonise import harmonise

    if arguments.gold and arguments.method != "auto":
        raise UsageError("--gold is for choosing a method; add --method auto")
    if arguments.votes and arguments.method == "learned":
        raise UsageError("the learned method counts no votes; add --method exact, nested, cos98 or centroid")
    if arguments.boundary_votes and arguments.method not in ("centroid", "auto"):
        raise UsageError("--boundary-votes is for centroids; add --method centroid")
    gold = Gold.load(arguments.gold, dict(arguments.label)) if arguments.gold else None
    wanted = Harmoniser(arguments.method, arguments.votes, arguments.boundary_votes)
    with open_writer(arguments) as writer:
        summary = harmonise(writer, arguments.annotator, arguments.sources, wanted, gold, arguments.replace)
    scores = ", ".join(f"{method} {100 * f1:.1f}" for method, f1 in summary["scores_of_methods"].items())
    print(f"Method     {summary['method']}" + f" (F1: {scores})" * bool(scores))
    done = f"Harmonised {counted(summary['documents'], 'document')}, {counted(summary['mentions'], 'mention')}"
    print(done if summary["shards"] else "Nothing new to harmonise.")
    print(f"Parquet    {writer.store.path(set_folder(arguments.annotator))}")
    return 0
