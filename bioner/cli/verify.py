"""Hold every file of a store against its manifest. The exit status is 1 if one differs."""

import argparse

from bioner.cli.options import add_store_options, keywords_of, store_of
from bioner.cli.printing import print_error, print_notes, say
from bioner.formats.wording import counted

HELP = "check a store's files, and repair them"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_store_options(parser)
    parser.add_argument("--repair", action="store_true", help="rebuild damaged files from the store's inputs")
    parser.add_argument("--allow-removals", action="store_true", help="give up what cannot be rebuilt")


def run(arguments: argparse.Namespace) -> int:
    store = store_of(arguments)
    result = store.verify(**keywords_of(arguments))
    for path in result.repaired:
        say(f"Repaired   {path}")
    for path, cause in result.given_up.items():
        say(f"Given up   {path}: {cause}")
    print_notes(store.notes)
    for path, cause in result.faults.items():
        print_error(f"{store.path}/{path}: {cause}")
    if result.is_whole:
        say(f"The store is whole: {counted(result.files, 'file')}.")
    elif not arguments.repair:
        print_error(f"{counted(len(result.faults), 'file')} at fault; add --repair to rebuild what can be rebuilt")
    return 0 if result.is_whole else 1
