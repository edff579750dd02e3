"""Print a few tagged sentences of a store, with no Spark."""

import argparse
import itertools
from collections.abc import Iterator
from typing import TYPE_CHECKING

from bioner.cli.options import add_store_options, positive_integer, store_of
from bioner.cli.printing import wants_colour

if TYPE_CHECKING:
    from bioner.schema import Mention
    from bioner.store.annotation_sets import AnnotationSet

HELP = "print a few tagged sentences of a store"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_store_options(parser, on_spark=False)
    parser.add_argument("--annotator", default="bioner", metavar="NAME", help="default: %(default)s")
    parser.add_argument("--sentences", type=positive_integer, default=5, metavar="N", help="default: %(default)s")


def run(arguments: argparse.Namespace) -> int:
    from bioner.formats.terminal import for_terminal
    from bioner.store.annotation_sets import AnnotationSet
    from bioner.store.writer import reading

    with reading(store_of(arguments)) as store:
        found = _sentences(AnnotationSet(store, arguments.annotator).required())
        for text, mentions in itertools.islice(found, arguments.sentences):
            print(f"\n{for_terminal(text, mentions, wants_colour())}")
    return 0


def _sentences(annotation_set: "AnnotationSet") -> Iterator[tuple[str, list["Mention"]]]:
    """The first one with a mention in each document."""
    from bioner.tasks.fetching import compared_documents, read_files, read_texts
    from bioner.text.sentences import sentences_with_mentions

    store, name = annotation_set.store, annotation_set.name
    for shard in store.shards(annotation_set.folder):
        for document, annotations in compared_documents(read_texts(store, shard), read_files(store, shard, [name])):
            sentences = sentences_with_mentions(document, annotations[name].mentions) if annotations else ()
            yield from itertools.islice(((text, mentions) for text, mentions in sentences if mentions), 1)
