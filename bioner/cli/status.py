"""List a store's documents, its annotation sets with their coverage, and its quarantine, with no Spark."""

import argparse
import json

from bioner.cli.options import add_store_options, store_of
from bioner.cli.printing import counted

HELP = "say what a store holds"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_store_options(parser, on_spark=False)
    parser.add_argument("--json", action="store_true")


def run(arguments: argparse.Namespace) -> int:
    from bioner.tasks.status import store_status

    status = store_status(store_of(arguments))
    if arguments.json:
        print(json.dumps(status, indent=1))
        return 0
    if not status["finished"]:
        print("Unfinished: a run is under way, or was interrupted and should be run again.")
    print(f"Documents  {status['documents']:,} in {counted(status['shards'], 'shard')}")
    for own in status["annotators"]:
        coverage = f"{counted(own['documents'], 'document')} ({own['documents'] / max(status['documents'], 1):.1%})"
        found = f"{counted(own['mentions'], 'mention')} of {', '.join(own['entity_types'])}"
        print(f"Annotator  {own['name']} ({own['method']}): {coverage}, {found}")
    print(f"Quarantine {counted(status['quarantined'], 'row')}")
    for row in status["quarantine"]:
        print(f"  {row['source']}{'' if row['position'] is None else ':' + str(row['position'])}: {row['reason']}")
    return 0
