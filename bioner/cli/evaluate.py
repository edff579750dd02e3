"""Score annotation sets, or a model, against gold or another set: whole mentions, from raw text."""

import argparse
import json
from typing import TYPE_CHECKING

from bioner.cli.options import add_label_option, add_store_options, comma_separated, keywords_of, on_disk, store_of
from bioner.cli.printing import say
from bioner.errors import UsageError
from bioner.scoring import MATCHES

if TYPE_CHECKING:
    from bioner.scoring.evaluation import Evaluation

HELP = "score an annotator or a model"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_store_options(parser, required=False)
    parser.add_argument(
        "--annotator", type=comma_separated, metavar="A[,B,C]", help="with several, their errors are compared"
    )
    parser.add_argument("--model", type=on_disk, metavar="DIR", help='instead of a store: a model folder, or "bundled"')
    parser.add_argument("--heads", metavar="CORPUS", help="with --model: one of its corpora's own heads")
    parser.add_argument(
        "--link", action="extend", nargs="+", default=[], metavar="DIR|TYPE=FILE", help="with --model: as for annotate"
    )
    reference = parser.add_mutually_exclusive_group(required=True)
    reference.add_argument("--gold", nargs="+", metavar="FILE")
    reference.add_argument("--against", metavar="B", help="another annotator of the store")
    parser.add_argument("--match", choices=MATCHES, default="exact")
    parser.add_argument("--types", type=comma_separated, default=[], help="default: all that both sides cover")
    add_label_option(parser)
    parser.add_argument("--alternatives", nargs="+", default=[], metavar="FILE", help="other boundaries that count")
    parser.add_argument("--trained-on", nargs="+", default=[], metavar="FILE", help="for recall on unseen mentions")
    parser.add_argument("--json", action="store_true", help="print every figure as JSON")


def run(arguments: argparse.Namespace) -> int:
    from bioner.scoring.tables import as_text

    if bool(arguments.store) == bool(arguments.model) or (
        arguments.model and (arguments.against or arguments.annotator)
    ):
        raise UsageError("give either --store with --annotator, or --model with --gold")
    if arguments.store and (arguments.heads or arguments.link):
        raise UsageError("--heads and --link go with --model")
    if arguments.model:
        evaluation = _of_model(arguments)
    else:
        options = keywords_of(arguments, "model", "heads", "link", "annotator")
        evaluation = store_of(arguments).evaluate(arguments.annotator or "bioner", **options)
    say(json.dumps(evaluation.as_json(), indent=1) if arguments.json else as_text(evaluation))
    return 0


def _of_model(arguments: argparse.Namespace) -> "Evaluation":
    from bioner.annotators.tagger import Tagger
    from bioner.api.arguments import gold_of
    from bioner.scoring.against_gold import score_tagger

    gold = gold_of(arguments.gold, arguments.label, arguments.types, arguments.alternatives, arguments.trained_on)
    tagger = Tagger.load(arguments.model, heads=arguments.heads, link=arguments.link)
    return score_tagger(gold, tagger, arguments.model.resolve().name, arguments.match)
