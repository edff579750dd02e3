"""Import another system's annotations, or gold, as an annotation set. Spans are realigned to the store's text."""

import argparse

from bioner.cli.options import (
    add_label_option,
    add_s3_input_options,
    add_store_options,
    comma_separated,
    open_writer,
    s3_input_options,
    store_of,
)
from bioner.cli.printing import print_error, print_failures, sum_line

HELP = "import another system's annotations, or gold"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="PubTator, BioC, brat, IeXML, JSON Lines or Parquet")
    add_store_options(parser)
    parser.add_argument("--annotator", required=True, metavar="NAME")
    parser.add_argument("--replace", action="store_true", help="discard what is under that name first")
    parser.add_argument(
        "--types", type=comma_separated, default=[], help="those it looked for (default: all it mentions)"
    )
    add_label_option(parser)
    add_s3_input_options(parser)


def run(arguments: argparse.Namespace) -> int:
    from bioner.ingest.listing import InputOptions, list_inputs
    from bioner.tasks.import_ import import_annotations

    options = InputOptions(s3=s3_input_options(arguments))
    listing = list_inputs(arguments.files, options, store_of(arguments))
    with open_writer(arguments) as writer:
        summary = import_annotations(
            writer, arguments.annotator, listing, options, dict(arguments.label), arguments.types, arguments.replace
        )
    print(f"Files      {len(listing.inputs):,} opened, {listing.skipped:,} skipped by their names")
    print(f"Documents  {sum_line(summary['documents'])}")
    print(f"Mentions   {sum_line(summary['mentions'])}")
    if summary["mentions"]["read"] > summary["mentions"]["imported"]:
        print(f"Quarantine {writer.store.root}/quarantine says why")
    print_failures(summary["failures"])
    if not summary["documents"]["in_store"] and not summary["failures"]:
        print_error(f"{arguments.files[0]}: none of its documents is in the store; ingest them first")
    return 1 if summary["failures"] or not summary["documents"]["in_store"] else 0
