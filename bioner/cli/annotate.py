"""Tag the documents of a store that this annotator has not tagged yet, and link mentions to concept ids."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bioner.cli.options import add_store_options, open_writer, typed_file
from bioner.cli.printing import counted
from bioner.errors import UsageError
from bioner.model.settings import PRECISIONS

if TYPE_CHECKING:
    from bioner.annotators.interface import PackedAnnotator
    from bioner.store.writer import Writer

HELP = "tag a store's documents with a model or with lexicons"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_store_options(parser)
    add_annotator_options(parser)


def add_annotator_options(parser: argparse.ArgumentParser) -> None:
    typed_files: dict[str, Any] = {
        "type": typed_file,
        "action": "extend",
        "nargs": "+",
        "default": [],
        "metavar": "TYPE=FILE",
    }
    method = parser.add_mutually_exclusive_group()
    method.add_argument("--model", type=Path, metavar="DIR", help="a model folder (default: the bundled model)")
    method.add_argument("--lexicon", **typed_files, help="find the names of these lexicons, with no model")
    parser.add_argument("--link", **typed_files, help="give mentions of these types the ids of these lexicons")
    parser.add_argument("--annotator", metavar="NAME", help="default: bioner, dictionary, or the model folder's name")
    parser.add_argument("--replace", action="store_true", help="discard what is under that name, and start anew")
    parser.add_argument("--heads", metavar="CORPUS", help="follow the guidelines of one of the model's corpora")
    parser.add_argument("--device", help="cpu, cuda or cuda:N (default: the GPU that Spark assigns, else the CPU)")
    parser.add_argument("--precision", choices=["auto", *PRECISIONS], default="auto")


def run(arguments: argparse.Namespace) -> int:
    with open_writer(arguments) as writer:
        Steps(arguments, writer).run()
    report(writer)
    return 0


class Steps:
    """Tagging and linking. Making it reads the model and lexicons and checks the name, before any long work."""

    def __init__(self, arguments: argparse.Namespace, writer: "Writer") -> None:
        from bioner.linking.linker import PackedLinker
        from bioner.store.annotation_sets import AnnotationSet
        from bioner.tasks.annotate import description_of

        self._arguments, self._writer = arguments, writer
        self._name = arguments.annotator or _default_name(arguments)
        self._linker = PackedLinker.read(arguments.link) if arguments.link else None
        names_a_method = arguments.model or arguments.lexicon or arguments.heads or arguments.replace
        self._annotator: PackedAnnotator | None = _annotator(arguments)
        existing = AnnotationSet(writer.store, self._name).description()
        is_another = existing is not None and existing.fingerprint != self._annotator.fingerprint
        # `annotate --link` alone links a set of any origin as it is. `run` must be able to tag what it ingests.
        if is_another and self._linker and not names_a_method and arguments.command == "annotate":
            self._annotator = None
        if self._annotator:
            writer.check_set(self._name, description_of(self._annotator), arguments.replace)

    def run(self) -> None:
        from bioner.tasks.annotate import annotate
        from bioner.tasks.link import link

        if self._annotator:
            annotate(self._writer, self._name, self._annotator, self._arguments.device, self._arguments.replace)
        if self._linker:
            link(self._writer, self._name, self._linker)


def report(writer: "Writer") -> None:
    from bioner.store.layout import set_folder

    if (tagged := writer.summary.get("annotate")) and tagged["shards"]["tagged"]:
        by_type = " + ".join(f"{count:,} {name}" for name, count in tagged["mentions_by_type"].items())
        devices = ", ".join(tagged["documents_by_device"])
        pace = f"in {tagged['seconds']:,.1f} s, {tagged['documents_per_second']:,.1f} a second"
        print(f"Tagged     {counted(tagged['documents'], 'document')} on {devices} {pace}")
        print(f"Mentions   {tagged['mentions']:,} = {by_type or 0}")
    elif tagged:
        print("Nothing new to tag.")
    if linked := writer.summary.get("link"):
        print(
            f"Linked     {linked['linked']:,} of {counted(linked['mentions'], 'mention')}"
            if linked["shards"]
            else "Nothing new to link."
        )
    print(f"Parquet    {writer.store.path(set_folder((tagged or linked or {})['annotator']))}")


def _default_name(arguments: argparse.Namespace) -> str:
    if arguments.model:
        return arguments.model.resolve().name
    return "dictionary" if arguments.lexicon else "bioner"


def _annotator(arguments: argparse.Namespace) -> "PackedAnnotator":
    if arguments.lexicon:
        from bioner.annotators.dictionary import PackedDictionary

        if arguments.heads or arguments.device not in (None, "cpu"):
            raise UsageError("--heads and --device are for a model; leave them out with --lexicon")
        return PackedDictionary.read(arguments.lexicon)

    from bioner.annotators.models import pack_model

    return pack_model(arguments.model, arguments.heads, arguments.precision)
