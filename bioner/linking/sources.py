"""What a linker is made from, and how the values of `--link` name it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from bioner.errors import UsageError
from bioner.formats.labels import entity_type_of

LinkOption = str | Path | Iterable[str | Path] | Mapping[str, str | Path] | None


@dataclass(frozen=True)
class LinkSources:
    """Local paths. A worker opens them with `Linker.open`."""

    # A model folder. Its alias table and ranker are used if it has them.
    model: Path | None = None
    # What `bioner download terminologies` wrote.
    terminologies: Path | None = None
    # Each entity type here gets its ids from its lexicons alone.
    lexicons: tuple[tuple[str, Path], ...] = ()
    corrections: Path | None = None
    # The species of every gene, as a number of NCBI Taxonomy.
    taxon: int | None = None


def link_sources(
    link: LinkOption, corrections: str | Path | None = None, taxon: int | str | None = None, model: Path | None = None
) -> LinkSources:
    """`link` holds a folder of terminologies, values such as "disease=FILE", or both; or it maps types to files."""
    if isinstance(link, Mapping):
        values: list[str | Path] = [f"{label}={file}" for label, file in link.items()]
    else:
        values = [link] if isinstance(link, str | Path) else list(link or ())
    folders, lexicons = [], []
    for value in values:
        label, equals, file = str(value).partition("=")
        if equals and not isinstance(value, Path) and "/" not in label and not Path(value).is_dir():
            if not (label and file):
                raise UsageError(f"--link {value}: give a type and a file, as in --link disease=diseases.tsv")
            lexicons.append((entity_type_of(label, {}), Path(file).expanduser()))
        elif (path := Path(value).expanduser()).is_file():
            raise UsageError(f"--link {value}: say which type this lexicon is for, as in --link disease={value}")
        elif path not in folders:
            folders.append(path)
    if len(folders) > 1:
        raise UsageError(f"--link takes one folder of terminologies, not both {folders[0]} and {folders[1]}")
    return LinkSources(
        model,
        folders[0] if folders else None,
        tuple(lexicons),
        Path(corrections).expanduser() if corrections else None,
        None if taxon is None else taxon_number(taxon),
    )


def taxon_number(taxon: int | str) -> int:
    number = str(taxon).lower().removeprefix("ncbitaxon:")
    if not number.isdecimal() or not 0 < int(number) < 2**31:
        raise UsageError(f"--taxon {taxon}: give a number of NCBI Taxonomy, such as 9606 for humans or 10090 for mice")
    return int(number)
