"""Take the options of `Store`'s methods in the forms that Python programs have them."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from bioner.errors import UsageError
from bioner.io.addresses import local_path
from bioner.model.device_names import check_device_name
from bioner.model.settings import PRECISIONS

if TYPE_CHECKING:
    from bioner.scoring.against_gold import Gold

PathLike = str | Path
Paths = PathLike | Iterable[PathLike]
# Several names, or one string with commas between them.
Names = str | Iterable[str]
# By type, or as on the command line, "disease=FILE".
TypedFiles = str | Mapping[str, PathLike] | Iterable[str | tuple[str, PathLike]]
Labels = Mapping[str, str] | None


def paths_of(paths: Paths | None) -> list[str]:
    return [str(paths)] if isinstance(paths, str | Path) else list(map(str, paths or ()))


def names_of(names: Names | None) -> list[str]:
    pieces = names.split(",") if isinstance(names, str) else names or ()
    return [piece.strip() for piece in pieces if piece.strip()]


def typed_files_of(files: TypedFiles | None) -> tuple[tuple[str, Path], ...]:
    found = []
    for item in [files] if isinstance(files, str) else files.items() if isinstance(files, Mapping) else files or ():
        entity_type, file = item.partition("=")[::2] if isinstance(item, str) else item
        if not (entity_type and file):
            raise UsageError(f"{item!r} has no = between a type and a file, as in disease=diseases.tsv")
        found.append((entity_type, local_path(file)))
    return tuple(found)


def check_device(device: str | None, precision: str) -> None:
    """Without PyTorch, which a run with nothing to do never loads."""
    check_device_name(device or "cpu")
    if precision not in ("auto", *PRECISIONS):
        raise UsageError(f"unknown precision {precision!r}: use auto, {', '.join(PRECISIONS)}")


def gold_of(files: Paths, label: Labels, types: Names = (), alternatives: Paths = (), trained_on: Paths = ()) -> "Gold":
    from dataclasses import replace

    from bioner.formats.corpora import load_corpus
    from bioner.scoring.against_gold import Gold, seen_in

    labels, entity_types = dict(label or {}), names_of(types)
    gold = Gold.load(list(map(local_path, paths_of(files))), labels)
    if unknown := sorted(set(entity_types) - set(gold.entity_types)):
        raise UsageError(f"{gold.name}: it has no {unknown[0]} mentions, only {', '.join(gold.entity_types)}")
    training = [
        annotated for path in paths_of(trained_on) for annotated in load_corpus([local_path(path)], labels).documents
    ]
    others = load_corpus(map(local_path, paths_of(alternatives)), labels)
    return replace(
        gold, entity_types=entity_types or gold.entity_types, alternatives=others, seen=seen_in(training) or None
    )
