"""Export an annotation set, one file for each shard. Run it again to bring the export up to date."""

import argparse
from pathlib import Path

from bioner.cli.options import add_store_options, comma_separated, open_reader, proportion
from bioner.cli.printing import counted
from bioner.formats.names import EXPORT_SUFFIXES

HELP = "write an annotation set in another format"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_store_options(parser)
    parser.add_argument("--annotator", default="bioner", metavar="NAME", help="default: %(default)s")
    parser.add_argument("--format", required=True, choices=list(EXPORT_SUFFIXES))
    parser.add_argument("--out", required=True, metavar="DIR", help="a folder, or s3://BUCKET/PREFIX")
    parser.add_argument("--gzip", action="store_true")
    parser.add_argument("--types", type=comma_separated, default=[], help="only these entity types")
    parser.add_argument("--min-confidence", type=proportion, metavar="P", help="leave out mentions below this")
    parser.add_argument(
        "--drop-share", type=proportion, metavar="P", help="leave out the least confident share, such as 0.1"
    )
    parser.add_argument("--ids", type=Path, metavar="FILE", help="only these documents, one id a line")


def run(arguments: argparse.Namespace) -> int:
    from bioner.formats.id_lists import read_ids
    from bioner.io.addresses import absolute
    from bioner.store.annotation_sets import AnnotationSet
    from bioner.store.layout import Store
    from bioner.tasks.export import ExportSettings, export

    settings = ExportSettings(
        arguments.format, arguments.gzip, arguments.types, arguments.min_confidence, arguments.drop_share
    )
    doc_ids = read_ids(arguments.ids) if arguments.ids else None
    with open_reader(arguments) as (store, engine):
        out = Store(absolute(arguments.out), store.s3)
        summary = export(engine, AnnotationSet(store, arguments.annotator), out, settings, doc_ids)
    among = f" of the {len(doc_ids):,} listed" if doc_ids else ""
    documents, mentions = counted(summary["documents"], "document"), counted(summary["mentions"], "mention")
    print(f"Exported   {documents}{among} and {mentions} to {out.root}")
    for what, count in summary["left_out"].items():
        print(f"Left out   {count:,} {what}")
    return 0
