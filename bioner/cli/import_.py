"""Import another system's annotations, or gold, as an annotation set. Spans are realigned to the store's text."""

import argparse

from bioner.cli.options import (
    add_label_option,
    add_s3_input_options,
    add_store_options,
    comma_separated,
    keywords_of,
    store_of,
)
from bioner.cli.printing import print_failures, print_notes, say, sum_line
from bioner.formats.wording import counted

HELP = "import another system's annotations, or gold"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="PubTator, BioC, brat, IeXML, JSON Lines or Parquet")
    add_store_options(parser)
    parser.add_argument("--annotator", required=True, metavar="NAME")
    parser.add_argument("--replace", action="store_true", help="let these files replace all that is under that name")
    parser.add_argument(
        "--types", type=comma_separated, default=[], help="those it looked for (default: all it mentions)"
    )
    add_label_option(parser)
    add_s3_input_options(parser)


def run(arguments: argparse.Namespace) -> int:
    store = store_of(arguments)
    result = store.import_(**keywords_of(arguments))
    say(f"Files      {result.files_opened:,} opened, {result.files_skipped:,} skipped by their names")
    say(f"Documents  {sum_line(result.documents)}")
    say(f"Mentions   {sum_line(result.mentions)}")
    if result.mentions_with_unknown_ids:
        say(f"Ids        not understood for {counted(result.mentions_with_unknown_ids, 'mention')}")
    if result.mentions.read > result.mentions.imported:
        say(f"Quarantine {store.path}/quarantine says why")
    print_notes(store.notes)
    print_failures(result.failures, result.files_failed, store.path)
    return 1 if store.left_undone else 0
