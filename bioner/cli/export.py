"""Export an annotation set, one file for each shard. Run it again to bring the export up to date."""

import argparse

from bioner.cli.options import add_store_options, comma_separated, keywords_of, store_of
from bioner.cli.printing import say
from bioner.formats.table import EXPORT_FORMATS
from bioner.formats.wording import counted

HELP = "write an annotation set in another format"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_store_options(parser)
    parser.add_argument("--annotator", default="bioner", metavar="NAME", help="default: %(default)s")
    parser.add_argument("--format", required=True, choices=["parquet", "delta", *EXPORT_FORMATS])
    parser.add_argument("--out", required=True, metavar="DIR", help="a folder, or s3://BUCKET/PREFIX")
    parser.add_argument("--since", metavar="RUN", help="only the documents that have changed after this run")
    parser.add_argument("--gzip", action="store_true")
    parser.add_argument("--types", type=comma_separated, default=[], help="only these entity types")
    parser.add_argument("--min-confidence", type=float, metavar="P", help="leave out mentions below this")
    parser.add_argument(
        "--drop-share", type=float, metavar="P", help="leave out the least confident share, such as 0.1"
    )
    parser.add_argument("--ids", metavar="FILE", help="only these documents, one id a line")


def run(arguments: argparse.Namespace) -> int:
    result = store_of(arguments).export(**keywords_of(arguments))
    say(f"Exported   {counted(result.documents, 'document')} and {counted(result.mentions, 'mention')} to {result.out}")
    if arguments.since:
        say(f"Removed    {counted(result.removed, 'document')}, listed in {result.out}/_removed.txt")
    for what, count in result.left_out.items():
        say(f"Left out   {count:,} {what}")
    say(f"As of run  {result.run}")
    return 0
