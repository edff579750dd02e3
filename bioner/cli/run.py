"""The main job: ingest the inputs, tag and link what is new, and bring every other set of the store up to date."""

import argparse

from bioner.cli import annotate, harmonise, ingest
from bioner.cli.options import keywords_of, store_of
from bioner.cli.printing import print_error, print_notes, say

HELP = "ingest, annotate, and keep every set current: the main job"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    ingest.add_arguments(parser)
    annotate.add_annotator_options(parser)


def run(arguments: argparse.Namespace) -> int:
    store = store_of(arguments)
    result = store.run(**keywords_of(arguments))
    ingest.print_result(result.ingest, store.path)
    annotate.print_result(result, store.path)
    for tagged in result.other_sets.tagged:
        say(f"Set        {tagged.annotator}")
        annotate.print_tagged(tagged)
    for harmonised in result.other_sets.harmonised:
        say(f"Set        {harmonised.annotator}")
        harmonise.print_counts(harmonised)
    print_notes(store.notes)
    for name, remedy in result.other_sets.left_behind.items():
        print_error(f"the set {name} is behind the documents: {remedy}")
    return 1 if store.left_undone else 0
