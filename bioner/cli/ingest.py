"""Read PubMed XML, JATS full texts, annotated corpora or your own text into a store. Only new files are read."""

import argparse
from typing import TYPE_CHECKING, Any

from bioner.cli.options import (
    add_s3_input_options,
    add_store_options,
    comma_separated,
    open_writer,
    s3_input_options,
    store_of,
)
from bioner.cli.printing import counted, print_error, print_failures, sum_line

if TYPE_CHECKING:
    from bioner.ingest.listing import InputOptions, Listing

HELP = "read files into a store's documents"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="a file, folder, glob, archive or s3:// address")
    add_store_options(parser)
    parser.add_argument("--text-files", action="store_true", help="read each .txt file as one document")
    parser.add_argument(
        "--id-column", metavar="NAME", help="in JSON Lines, CSV and Parquet (default: doc_id, id, pmid)"
    )
    parser.add_argument("--text-column", metavar="NAME", help="likewise (default: text, abstract)")
    add_s3_input_options(parser)
    parser.add_argument(
        "--license",
        type=comma_separated,
        action="extend",
        default=[],
        metavar="CODES",
        help='take only these from the PMC bucket, such as "CC BY,CC0"',
    )


def run(arguments: argparse.Namespace) -> int:
    from bioner.ingest.ingest import ingest

    listing, options = inputs_of(arguments)
    with open_writer(arguments, create=True) as writer:
        summary = ingest(writer, listing, options)
    return report(summary, writer.store.root)


def inputs_of(arguments: argparse.Namespace) -> tuple["Listing", "InputOptions"]:
    from bioner.formats.documents.own_tables import Columns
    from bioner.formats.reading import ReadOptions
    from bioner.ingest.listing import InputOptions, list_inputs

    reading = ReadOptions(Columns(arguments.id_column, arguments.text_column), arguments.text_files)
    options = InputOptions(reading, s3_input_options(arguments), tuple(arguments.license))
    return list_inputs(arguments.inputs, options, store_of(arguments)), options


def report(summary: dict[str, Any], store: str) -> int:
    """Print the counts and the files that failed. Returns the exit status."""
    files = summary["files"]
    if not (files["read"] or files["failed"] or summary["removed"]):
        print("Nothing new to ingest.")
    print(f"Files      {sum_line(files)}")
    if files["read"] or summary["removed"]:
        print(f"Records    {sum_line(summary['records'])}")
        print(f"Deletions  {summary['deletions']:,} read; {counted(summary['removed'], 'document')} removed")
    if quarantined := summary["records"]["quarantined"] + summary["quarantined_by_update"]:
        print(f"Quarantine {counted(quarantined, 'new row')} in {store}/quarantine")
    print(f"Documents  {summary['documents_in_store']:,} in {store}/documents", flush=True)
    print_failures(summary["failures"])
    if more := files["failed"] - len(summary["failures"]):
        print_error(f"{counted(more, 'more file')} failed; {store}/quarantine lists them")
    return 1 if files["failed"] else 0
