"""Tag and link text at once, with no Spark. A terminal gets coloured spans; a pipe gets a JSON line a text."""

import argparse
import itertools
import json
import os
import sys
from collections.abc import Iterator

from bioner.cli.options import on_disk
from bioner.cli.printing import wants_colour
from bioner.errors import BadInput, BionerError

HELP = "tag and link text at once, with no Spark"
_LINES_AT_ONCE = 1000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("text", nargs="?", default="-", metavar="TEXT", help="or - for each line of standard input")
    parser.add_argument("--model", type=on_disk, metavar="DIR", help="a model folder (default: the bundled model)")
    parser.add_argument("--heads", metavar="CORPUS", help="follow the guidelines of one of the model's corpora")
    parser.add_argument("--device", default="cpu", help="cpu (default), cuda or cuda:N")
    parser.add_argument(
        "--link",
        action="append",
        metavar="DIR|TYPE=FILE",
        help="terminologies to add to the model's own ids, or a lexicon that alone gives a type's ids; may be repeated",
    )
    parser.add_argument("--corrections", type=on_disk, metavar="FILE", help="a table of names to tag or link otherwise")
    parser.add_argument("--taxon", metavar="ID", help="the species of all genes, such as 9606 for humans")
    parser.add_argument("--json", action="store_true", help="JSON Lines on a terminal too")


def run(arguments: argparse.Namespace) -> int:
    from bioner.annotators.tagger import Tagger
    from bioner.formats.annotated.jsonl import mention_object
    from bioner.formats.terminal import for_terminal

    tagger = Tagger.load(
        arguments.model,
        arguments.device,
        heads=arguments.heads,
        link=arguments.link,
        corrections=arguments.corrections,
        taxon=arguments.taxon,
    )
    for note in tagger.notes:
        print(note, file=sys.stderr)
    texts = _lines() if arguments.text == "-" else iter([os.fsencode(arguments.text).decode(errors="replace")])
    while batch := list(itertools.islice(texts, 1 if sys.stdin and sys.stdin.isatty() else _LINES_AT_ONCE)):
        for text, mentions in zip(batch, tagger.tag(batch), strict=True):
            if sys.stdout.isatty() and not arguments.json:
                print(for_terminal(text, mentions, wants_colour()))
            else:
                print(json.dumps({"text": text, "mentions": list(map(mention_object, mentions))}))
    return 0


def _lines() -> Iterator[str]:
    from bioner.io.streams import text_lines

    try:
        yield from (line.removesuffix("\n") for line in text_lines(sys.stdin.buffer))
    except BadInput as error:
        raise BionerError(f"standard input: {error}") from error
