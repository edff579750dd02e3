"""What a linker is made from, and how the values of `--link` name it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from bioner.errors import BionerError, UsageError
from bioner.io.addresses import local_path

# A run with nothing new imports this module, so it imports no heavy library.
MODEL_FILES = ALIASES_FILE, CONCEPTS_FILE, RANKER_FILE = ("aliases.parquet", "concepts.parquet", "ranker.json")
INDEX_FOLDER, MANIFEST, INDEX_TABLES = "index", "manifest.json", ("concepts.arrow", "keys.arrow", "entries.arrow")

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

    def files(self) -> list[Path]:
        """All that decides the links, apart from `taxon` and the bundled model, which stands in for a missing one."""
        own = [self.model / name for name in MODEL_FILES] if self.model and has_linker(self.model) else []
        index = index_files(self.terminologies) if self.terminologies else []
        return [*own, *index, *(path for _, path in self.lexicons), *filter(None, [self.corrections])]

    def with_paths(self, moved: Callable[[Path], Path]) -> "LinkSources":
        model, terminologies, corrections = (
            path and moved(path) for path in (self.model, self.terminologies, self.corrections)
        )
        lexicons = tuple((entity_type, moved(path)) for entity_type, path in self.lexicons)
        return LinkSources(model, terminologies, lexicons, corrections, self.taxon)

    def check_types(self, tagged: Sequence[str]) -> None:
        """A lexicon for a type that the annotator lacks would silently do nothing, unless corrections add that type."""
        for entity_type, path in self.lexicons:
            if entity_type not in tagged and not self.corrections:
                raise BionerError(f"{path}: the model has no type {entity_type} to link; it has {', '.join(tagged)}")


def index_files(folder: Path) -> list[Path]:
    return [folder / INDEX_FOLDER / name for name in (MANIFEST, *INDEX_TABLES)]


def has_linker(model: Path) -> bool:
    return any((model / name).exists() for name in MODEL_FILES)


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
            from bioner.formats.labels import entity_type_of

            lexicons.append((entity_type_of(label, {}), local_path(file)))
        elif (path := local_path(value)).is_file():
            raise UsageError(f"--link {value}: say which type this lexicon is for, as in --link disease={value}")
        elif path not in folders:
            folders.append(path)
    if len(folders) > 1:
        raise UsageError(f"--link takes one folder of terminologies, not both {folders[0]} and {folders[1]}")
    return LinkSources(
        model,
        folders[0] if folders else None,
        tuple(lexicons),
        local_path(corrections) if corrections else None,
        None if taxon is None else taxon_number(taxon),
    )


def taxon_number(taxon: int | str) -> int:
    number = str(taxon).lower().removeprefix("ncbitaxon:")
    if not number.isdecimal() or not 0 < int(number) < 2**31:
        raise UsageError(f"--taxon {taxon}: give a number of NCBI Taxonomy, such as 9606 for humans or 10090 for mice")
    return int(number)
