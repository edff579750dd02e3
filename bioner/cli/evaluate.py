"""Score annotation sets, or a model, against gold or another set: whole mentions, from raw text."""

import argparse
import json
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bioner.cli.options import add_label_option, add_store_options, comma_separated, open_reader
from bioner.errors import UsageError

if TYPE_CHECKING:
    from bioner.scoring.against_gold import Gold

HELP = "score an annotator or a model"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_store_options(parser, required=False)
    parser.add_argument(
        "--annotator", type=comma_separated, metavar="A[,B,C]", help="with several, their errors are compared"
    )
    parser.add_argument("--model", type=Path, metavar="DIR", help='instead of a store: a model folder, or "bundled"')
    parser.add_argument("--heads", metavar="CORPUS", help="with --model: one of its corpora's own heads")
    reference = parser.add_mutually_exclusive_group(required=True)
    reference.add_argument("--gold", nargs="+", type=Path, metavar="FILE")
    reference.add_argument("--against", metavar="B", help="another annotator of the store")
    parser.add_argument("--match", choices=["exact", "nested", "overlap", "concept", "cos98"], default="exact")
    parser.add_argument("--types", type=comma_separated, default=[], help="default: all that both sides cover")
    add_label_option(parser)
    parser.add_argument(
        "--alternatives", nargs="+", type=Path, default=[], metavar="FILE", help="other boundaries that count"
    )
    parser.add_argument(
        "--trained-on", nargs="+", type=Path, default=[], metavar="FILE", help="for recall on unseen mentions"
    )
    parser.add_argument("--json", action="store_true", help="print every figure as JSON")


def run(arguments: argparse.Namespace) -> int:
    from bioner.scoring.tables import as_text

    if bool(arguments.store) == bool(arguments.model) or (
        arguments.model and (arguments.against or arguments.annotator)
    ):
        raise UsageError("give either --store with --annotator, or --model with --gold")
    if (arguments.against and (arguments.alternatives or arguments.trained_on)) or (
        arguments.heads and arguments.store
    ):
        raise UsageError("--alternatives and --trained-on go with --gold, and --heads with --model")
    gold = _gold(arguments) if arguments.gold else None
    evaluation = _of_model(arguments, gold) if arguments.model and gold else _of_store(arguments, gold)
    print(json.dumps(evaluation, indent=1) if arguments.json else as_text(evaluation))
    return 0


def _gold(arguments: argparse.Namespace) -> "Gold":
    from bioner.formats.corpora import load_corpus
    from bioner.scoring.against_gold import Gold, seen_in

    labels = dict(arguments.label)
    gold = Gold.load(arguments.gold, labels)
    if unknown := sorted(set(arguments.types) - set(gold.entity_types)):
        raise UsageError(f"{gold.name}: it has no {unknown[0]} mentions, only {', '.join(gold.entity_types)}")
    training = [annotated for path in arguments.trained_on for annotated in load_corpus([path], labels).documents]
    seen = seen_in(training)
    alternatives = load_corpus(arguments.alternatives, labels)
    return replace(
        gold, entity_types=arguments.types or gold.entity_types, alternatives=alternatives, seen=seen or None
    )


def _of_store(arguments: argparse.Namespace, gold: "Gold | None") -> dict[str, Any]:
    from bioner.tasks.evaluate import against_gold, against_set

    names = arguments.annotator or ["bioner"]
    with open_reader(arguments) as (store, engine):
        if gold:
            return against_gold(engine, store, names, gold, arguments.match)
        return against_set(engine, store, names, arguments.against, arguments.match, arguments.types)


def _of_model(arguments: argparse.Namespace, gold: "Gold") -> dict[str, Any]:
    from bioner.annotators.tagger import Tagger
    from bioner.scoring.against_gold import evaluate_tagger

    if arguments.match == "concept":
        raise UsageError("a model gives no concept ids; annotate a store with --link, and score that")
    tagger = Tagger.load(arguments.model, heads=arguments.heads)
    return evaluate_tagger(gold, tagger, arguments.model.resolve().name, arguments.match)
