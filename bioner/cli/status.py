"""List a store's documents, its annotation sets with their coverage, and its quarantine, with no Spark."""

import argparse
import json
from dataclasses import asdict

from bioner.cli.options import add_store_options, store_of
from bioner.cli.printing import say
from bioner.formats.wording import counted

HELP = "say what a store holds"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_store_options(parser, on_spark=False)
    parser.add_argument("--json", action="store_true")


def run(arguments: argparse.Namespace) -> int:
    status = store_of(arguments).status()
    if arguments.json:
        say(json.dumps(asdict(status), indent=1))
        return 0
    if not status.finished:
        say("Unfinished: a run is under way, or was interrupted and should be run again.")
    say(f"Documents  {status.documents:,} in {counted(status.shards, 'shard')}")
    for own in status.annotators:
        coverage = f"{counted(own.documents, 'document')} ({own.documents / max(status.documents, 1):.1%})"
        found = f"{counted(own.mentions, 'mention')} of {', '.join(own.entity_types)}"
        say(f"Annotator  {own.name} ({own.method}): {coverage}, {found}")
        if own.behind:
            say(f"  It is behind the documents; {own.behind}.")
    say(f"Quarantine {counted(status.quarantined, 'row')}")
    for row in status.quarantine:
        say(f"  {row.source}{'' if row.position is None else f':{row.position}'}: {row.reason}")
    for last in status.recent_runs[:1]:
        say(f"Last run   {last.run} ({last.command}): {last.outcome}" + f"; {last.error}" * bool(last.error))
    return 0
