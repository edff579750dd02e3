"""Read PubMed XML, JATS full texts, annotated corpora or your own text into a store. Only new files are read."""

import argparse
import sys
from typing import TYPE_CHECKING, Any

from bioner.cli.options import add_store_options, comma_separated, open_writer, store_of

if TYPE_CHECKING:
    from bioner.pipeline.inputs import InputOptions, Listing
    from bioner.store.places import S3Options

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


def add_s3_input_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--unsigned", action="store_true", help="read s3:// inputs without credentials")
    parser.add_argument("--input-s3-endpoint", metavar="URL", help="for the inputs, if not the store's endpoint")


def s3_input_options(arguments: argparse.Namespace) -> "S3Options":
    from bioner.store.places import S3Options

    return S3Options(arguments.input_s3_endpoint or arguments.s3_endpoint, arguments.unsigned)


def run(arguments: argparse.Namespace) -> int:
    from bioner.pipeline.ingest import ingest

    listing, options = inputs_of(arguments)
    with open_writer(arguments, create=True) as writer:
        summary = ingest(writer, listing, options)
    return report(summary, writer.store.root)


def inputs_of(arguments: argparse.Namespace) -> tuple["Listing", "InputOptions"]:
    from bioner.formats.reading import ReadOptions
    from bioner.formats.rows import Columns
    from bioner.pipeline.inputs import InputOptions, list_inputs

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
        print(f"Deletions  {summary['deletions']:,} read; {summary['removed']:,} documents removed")
    if quarantined := summary["records"]["quarantined"] + summary["quarantined_by_update"]:
        print(f"Quarantine {quarantined:,} new rows in {store}/quarantine")
    print(f"Documents  {summary['documents_in_store']:,} in {store}/documents", flush=True)
    print_failures(summary["failures"])
    if more := files["failed"] - len(summary["failures"]):
        print(f"bioner: {more:,} more files failed; {store}/quarantine lists them", file=sys.stderr)
    return 1 if files["failed"] else 0


def print_failures(failures: list[dict[str, str]]) -> None:
    for failure in failures:
        print(f"bioner: {failure['source']}: {failure['reason']}", file=sys.stderr)


def sum_line(counts: dict[str, int]) -> str:
    whole, *parts = (f"{count:,} {name.replace('_', ' ')}" for name, count in counts.items())
    return f"{whole} = {' + '.join(parts)}"
