"""What a store remembers of how it was built, so that a command without options continues it."""

from typing import Literal

from msgspec import Struct


class InputSettings(Struct, frozen=True, omit_defaults=True):
    """How an input is read. None means that the option was never given."""

    id_column: str | None = None
    text_column: str | None = None
    title_column: str | None = None
    text_files: bool | None = None
    licenses: tuple[str, ...] | None = None
    unsigned: bool | None = None
    s3_endpoint: str | None = None

    def updated(self, given: "InputSettings") -> "InputSettings":
        pairs = ((getattr(given, name), getattr(self, name)) for name in self.__struct_fields__)
        return InputSettings(*(old if new is None else new for new, old in pairs))


class Resource(Struct, frozen=True):
    """The store's own copy of a file or folder that a set needs."""

    digest: str
    name: str
    # Where it was copied from. Only a repair looks there again.
    origin: str


class LinkSettings(Struct, frozen=True, omit_defaults=True):
    # The model folder whose alias table gives ids.
    aliases: Resource | None = None
    terminologies: Resource | None = None
    lexicons: dict[str, tuple[Resource, ...]] = {}
    corrections: Resource | None = None
    taxon: int | None = None
    # Whether ids that the annotator gave itself are overwritten.
    replace_ids: bool = False

    def resources(self) -> list[Resource]:
        lexicons = [resource for own in self.lexicons.values() for resource in own]
        return list(filter(None, [self.aliases, self.terminologies, *lexicons, self.corrections]))


class TaggerSettings(Struct, frozen=True, omit_defaults=True):
    """Either a model or lexicons."""

    model: Resource | None = None
    heads: str | None = None
    is_bundled: bool = False
    lexicons: tuple[tuple[str, Resource], ...] = ()

    def resources(self) -> list[Resource]:
        return [self.model] if self.model else [resource for _, resource in self.lexicons]


class ImportSettings(Struct, frozen=True, omit_defaults=True):
    """One `import` command, which a repair repeats."""

    files: tuple[str, ...]
    labels: dict[str, str] = {}
    types: tuple[str, ...] = ()
    reading: InputSettings = InputSettings()


class SilverSettings(Struct, frozen=True, omit_defaults=True):
    sources: tuple[str, ...]
    method: str
    votes: int | None = None
    boundary_votes: int | None = None


class SetSettings(Struct, frozen=True, omit_defaults=True):
    kind: Literal["tagged", "imported", "harmonised"]
    # A digest of the model, lexicons or method.
    fingerprint: str
    # None for a tagged set from format 1, until its model or lexicons have been given once more.
    tagger: TaggerSettings | None = None
    imports: tuple[ImportSettings, ...] = ()
    silver: SilverSettings | None = None
    link: LinkSettings | None = None
    # The store's generation when a table of mentions without text was last imported, or 0 if none was.
    mentions_only_as_of: int = 0
    # Imported ids came with confidences, so they cannot be told from those that linking gave.
    has_own_concept_confidences: bool = False
    # In format 1, a mention's further ids were candidates, and not other concepts that it denotes as well.
    has_runners_up: bool = False

    def resources(self) -> list[Resource]:
        return [resource for part in (self.tagger, self.link) if part for resource in part.resources()]
