"""Write one self-contained HTML page about a store: its last run, its mentions, and sample documents."""

import argparse
from pathlib import Path

from bioner.cli.options import add_label_option, add_store_options, comma_separated, open_reader

HELP = "write an HTML page about a store"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_store_options(parser)
    parser.add_argument("--out", required=True, metavar="FILE.html")
    parser.add_argument("--annotator", type=comma_separated, default=[], metavar="A[,B,C]", help="default: all")
    parser.add_argument("--gold", nargs="+", type=Path, metavar="FILE", help="add scores, curves and errors")
    add_label_option(parser)


def run(arguments: argparse.Namespace) -> int:
    from bioner.io.addresses import absolute, file_system
    from bioner.report.page import report_page
    from bioner.scoring.against_gold import Gold

    gold = Gold.load(arguments.gold, dict(arguments.label)) if arguments.gold else None
    out = absolute(arguments.out)
    with open_reader(arguments) as (store, engine):
        page = report_page(engine, store, arguments.annotator, gold)
    file_system(out, store.s3).write(out, page.encode())
    print(f"The report is in {out}")
    return 0
