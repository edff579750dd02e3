"""Read PubMed XML, JATS full texts, annotated corpora or your own text into a store. Only new files are read."""

import argparse
from typing import TYPE_CHECKING

from bioner.cli.options import add_s3_input_options, add_store_options, comma_separated, keywords_of, store_of
from bioner.cli.printing import print_failures, print_notes, say, sum_line
from bioner.formats.wording import counted

if TYPE_CHECKING:
    from bioner.ingest.ingest import IngestResult

HELP = "read files into a store's documents"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="a file, folder, glob, archive or s3:// address")
    add_store_options(parser)
    parser.add_argument("--text-files", action="store_true", default=None, help="read each .txt file as one document")
    parser.add_argument("--id-column", metavar="NAME", help="in a table of your own (default: doc_id, id, pmid)")
    parser.add_argument("--text-column", metavar="NAME", help="likewise (default: text, abstract)")
    parser.add_argument("--title-column", metavar="NAME", help="likewise (default: title)")
    add_s3_input_options(parser)
    parser.add_argument(
        "--license",
        type=comma_separated,
        action="extend",
        default=[],
        metavar="CODES",
        help='take only these from the PMC bucket, such as "CC BY,CC0", or "all"',
    )
    parser.add_argument(
        "--allow-removals",
        action="store_true",
        help="let PMC's inventory or --license remove over a tenth of the store",
    )


def run(arguments: argparse.Namespace) -> int:
    store = store_of(arguments)
    print_result(store.ingest(**keywords_of(arguments)), store.path)
    print_notes(store.notes)
    return 1 if store.left_undone else 0


def print_result(result: "IngestResult", store: str) -> None:
    files = result.files
    if not (files.read or files.failed or result.removed):
        say("Nothing new to ingest.")
    say(f"Files      {sum_line(files)}")
    if files.read or result.removed:
        say(f"Records    {sum_line(result.records)}")
        say(f"Deletions  {result.deletions:,} read; {counted(result.removed, 'document')} removed")
    if quarantined := result.records.quarantined + result.quarantined_by_update:
        say(f"Quarantine {counted(quarantined, 'new row')} in {store}/quarantine")
    say(f"Documents  {result.documents_in_store:,} in {store}/documents")
    print_failures(result.failures, files.failed, store)
