"""The main job: ingest the inputs, then tag whatever is new. Run it again to resume, or to apply updates."""

import argparse

from bioner.cli import annotate, ingest
from bioner.cli.options import open_writer

HELP = "ingest, then annotate: the main job"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    ingest.add_arguments(parser)
    annotate.add_annotator_options(parser)


def run(arguments: argparse.Namespace) -> int:
    from bioner.ingest.ingest import ingest as ingest_inputs

    listing, options = ingest.inputs_of(arguments)
    with open_writer(arguments, create=True) as writer:
        steps = annotate.Steps(arguments, writer)
        summary = ingest_inputs(writer, listing, options)
        steps.run()
    status = ingest.report(summary, writer.store.root)
    annotate.report(writer)
    return status
