"""Tag and link the documents of a store that this annotator has not seen. The store remembers the options."""

import argparse
from typing import TYPE_CHECKING, Any

from bioner.cli.options import add_store_options, assignment, comma_separated, keywords_of, store_of
from bioner.cli.printing import print_notes, say
from bioner.formats.wording import counted
from bioner.model.settings import PRECISIONS

if TYPE_CHECKING:
    from bioner.api.results import AnnotateResult
    from bioner.tasks.annotate import TagResult

HELP = "tag a store's documents with a model or with lexicons"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_store_options(parser)
    add_annotator_options(parser)


def add_annotator_options(parser: argparse.ArgumentParser) -> None:
    several: dict[str, Any] = {"action": "extend", "nargs": "+", "default": []}
    method = parser.add_mutually_exclusive_group()
    method.add_argument("--model", metavar="DIR", help="a model folder (default: the set's own, or the bundled one)")
    method.add_argument(
        "--lexicon", **several, type=assignment, metavar="TYPE=FILE", help="find these lexicons' names, with no model"
    )
    parser.add_argument("--annotator", metavar="NAME", help="default: bioner, dictionary, or the model folder's name")
    parser.add_argument(
        "--replace", action="store_true", help="tag everything anew, with another model if one is given"
    )
    parser.add_argument("--heads", metavar="CORPUS", help="follow the guidelines of one of the model's corpora")
    parser.add_argument(
        "--link",
        **several,
        metavar="DIR|TYPE=FILE",
        help="take ids from downloaded terminologies, or a type's ids from a lexicon",
    )
    parser.add_argument("--corrections", metavar="FILE", help="a curator's table of names to tag, drop or link")
    parser.add_argument("--taxon", metavar="ID", help="the species of every gene, such as 10090 for mice")
    parser.add_argument(
        "--replace-ids", action="store_true", help="also relink mentions that came with ids of their own"
    )
    parser.add_argument(
        "--forget",
        type=comma_separated,
        default=[],
        metavar="OPTIONS",
        help="stop using the set's link, corrections or taxon",
    )
    parser.add_argument("--device", help="cpu, cuda or cuda:N (default: the GPU that Spark assigns, else the CPU)")
    parser.add_argument("--precision", choices=["auto", *PRECISIONS], default="auto")


def run(arguments: argparse.Namespace) -> int:
    store = store_of(arguments)
    print_result(store.annotate(**keywords_of(arguments)), store.path)
    print_notes(store.notes)
    return 0


def print_result(result: "AnnotateResult", store: str) -> None:
    if result.link:
        say(f"Linked     {result.link.linked:,} of {counted(result.link.mentions, 'mention')} anew")
    if result.annotate and (result.annotate.shards.tagged or result.annotate.shards_resumed):
        print_tagged(result.annotate)
    elif result.annotate:
        say("Nothing new to tag.")
    elif not result.link:
        say("Nothing new to link.")
    say(f"Parquet    {store}/annotations/annotator={result.annotator}")


def print_tagged(tagged: "TagResult") -> None:
    if tagged.shards_resumed:
        say(f"Resumed    {counted(tagged.shards_resumed, 'shard')} that an interrupted run had tagged")
    if tagged.shards.tagged:
        by_type = " + ".join(f"{count:,} {name}" for name, count in tagged.mentions_by_type.items())
        pace = f"in {tagged.seconds:,.1f} s, {tagged.documents_per_second:,.1f} a second"
        say(f"Tagged     {counted(tagged.documents, 'document')} on {', '.join(tagged.documents_by_device)} {pace}")
        say(f"Mentions   {tagged.mentions:,} = {by_type or 0}; {tagged.linked:,} have concept ids")
