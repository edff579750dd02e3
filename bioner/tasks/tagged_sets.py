"""From the options of `annotate` and `run` to the settings that the store remembers for a set.

All that can be wrong with the options is found here, before any long work.
"""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from bioner.errors import BionerError, UsageError
from bioner.linking.sources import LinkSources
from bioner.model.folder import BUNDLED, find_model, read_settings
from bioner.store import layout
from bioner.store.manifest import Manifest
from bioner.store.resources import Copies, describe, keep
from bioner.store.settings import LinkSettings, SetSettings, TaggerSettings
from bioner.store.transaction import Transaction

if TYPE_CHECKING:
    from bioner.annotators.interface import PackedAnnotator

DEFAULT_ANNOTATOR, DICTIONARY = "bioner", "dictionary"
# The options of linking that a set can be told to forget.
FORGETTABLE = ("link", "corrections", "taxon")


@dataclass(frozen=True)
class SetRequest:
    """What was asked for. Whatever is left out stays as the set has it."""

    annotator: str | None = None
    model: Path | None = None
    heads: str | None = None
    lexicons: tuple[tuple[str, Path], ...] = ()
    link: LinkSources = field(default_factory=LinkSources)
    forget: Sequence[str] = ()
    replace: bool = False
    replace_ids: bool = False
    precision: str = "auto"

    @property
    def name(self) -> str:
        default = self.model.resolve().name if self.model else DICTIONARY if self.lexicons else DEFAULT_ANNOTATOR
        return self.annotator or default

    @property
    def names_a_tagger(self) -> bool:
        return bool(self.model or self.lexicons or self.heads)

    @property
    def is_about_ids(self) -> bool:
        return self.link != LinkSources() or bool(self.forget) or self.replace_ids


@dataclass(frozen=True)
class SetPlan:
    """What a set needs, beyond tagging the documents that it has not seen."""

    name: str
    tag_anew: bool = False
    link_anew: bool = False
    replace_ids: bool = False
    # The tagger, if it had to be read already.
    packed: "PackedAnnotator | None" = None


def plan_set(change: Transaction, request: SetRequest, must_tag: bool) -> SetPlan:
    """Puts the set's new settings into the transaction. Without `must_tag`, a set of any kind may be linked."""
    if must_tag:
        request = _continuing_the_last_run(change.manifest, request)
        if request.name != DEFAULT_ANNOTATOR and DEFAULT_ANNOTATOR not in change.manifest.sets:
            change.manifest.set_of_run = request.name
    name, old = request.name, change.manifest.sets.get(request.name)
    check_name(change, name)
    if old and old.kind != "tagged" and not request.names_a_tagger:
        if must_tag or not request.is_about_ids:
            raise _name_is_taken(change, name, "add --replace with the --model or --lexicon to make it anew")
        if request.link.corrections:
            raise UsageError(f"--corrections changes what a model or dictionary finds, but {name} is {old.kind}")
        settings, packed, tag_anew = old, None, False
    else:
        (settings, packed), tag_anew = _with_tagger(change, request, old), request.replace
    link = _link_settings(change, request, settings)
    has_runners_up = bool(old and old.has_runners_up and not tag_anew)
    change.manifest.sets[name] = replace(settings, link=link, has_runners_up=has_runners_up)
    if entity_types := packed.entity_types if packed else change.store.entity_types(name):
        request.link.check_types(entity_types)
    old_link = old.link if old else None
    # Corrections add and drop mentions, so other ones cannot be applied to what they have left.
    tag_anew |= (link and link.corrections) != (old_link and old_link.corrections)
    # On a set that no model made, `--link ... --replace` can only be meant for the ids.
    replace_ids = request.replace_ids or (request.replace and settings.kind != "tagged")
    return SetPlan(name, tag_anew, link != old_link or replace_ids, replace_ids, packed)


def pack_tagger(copies: Copies, tagger: TaggerSettings, precision: str) -> "PackedAnnotator":
    lexicons = tuple((entity_type, copies.path(resource)) for entity_type, resource in tagger.lexicons)
    return _pack(copies.path(tagger.model) if tagger.model else None, tagger.heads, lexicons, precision)


def check_name(change: Transaction, name: str) -> None:
    layout.set_folder(name)
    # Some file systems and SQL engines would take these for one name.
    if twins := [other for other in change.manifest.sets if other != name and other.lower() == name.lower()]:
        raise BionerError(
            f"{change.folder.root}: there is an annotator {twins[0]} already; spell it so, or choose another"
        )


def check_replaceable(change: Transaction, name: str, fingerprint: str, replace: bool) -> None:
    """Refuse a name that stands for something else."""
    old = change.manifest.sets.get(name)
    if old and old.fingerprint != fingerprint and not replace:
        raise _name_is_taken(change, name, "add --replace to make it anew")


def note_newer_model(change: Transaction) -> None:
    taggers = {name: own.tagger for name, own in change.manifest.sets.items() if own.tagger and own.tagger.is_bundled}
    bundled = describe(BUNDLED)[0].digest if taggers else None
    change.notes += [
        f"This release bundles a newer model than the one that {name} continues with. To tag everything with it, run "
        f"`bioner annotate {change.folder.as_store_options} --annotator {name} --replace`."
        for name, tagger in taggers.items()
        if tagger.model and tagger.model.digest != bundled
    ]


def _continuing_the_last_run(manifest: Manifest, request: SetRequest) -> SetRequest:
    """Or the nightly line of a store with a model of its own would tag everything again with the bundled one."""
    tagged = {name for name, settings in manifest.sets.items() if settings.kind == "tagged"}
    if request.annotator or request.names_a_tagger or DEFAULT_ANNOTATOR in tagged or manifest.set_of_run not in tagged:
        return request
    return dataclasses.replace(request, annotator=manifest.set_of_run)


def _with_tagger(
    change: Transaction, request: SetRequest, old: SetSettings | None
) -> tuple[SetSettings, "PackedAnnotator | None"]:
    own = old.tagger if old else None
    takes_new_bundled_model = request.replace and own and own.is_bundled
    if old and own and not request.names_a_tagger and not takes_new_bundled_model:
        return old, None
    model, heads = None, None
    if not request.lexicons:
        if own and own.model and not request.model and not takes_new_bundled_model:
            model = Copies.of(change.store).path(own.model)
        else:
            model = find_model(request.model)
        heads = request.heads or (own.heads if own and not (request.replace and request.model) else None)
        read_settings(model)
        if old and own and own.model and (own.model.digest, own.heads) == (describe(model)[0].digest, heads):
            return old, None
    if not old or request.replace:
        change.engine.warm_up()
    packed = _pack(model, heads, request.lexicons, request.precision)
    change.notes += getattr(packed, "notes", ())  # what each of a dictionary's files gave
    if old and not (own or request.names_a_tagger or request.replace) and old.fingerprint != packed.fingerprint:
        # A set from format 1 that another model made. It is refused only once it has documents to tag.
        return old, None
    check_replaceable(change, request.name, packed.fingerprint, request.replace)
    lexicons = tuple((entity_type, keep(change, path)) for entity_type, path in request.lexicons)
    tagger = TaggerSettings(keep(change, model) if model else None, heads, model == BUNDLED, lexicons)
    link = old.link if old and old.kind == "tagged" else None
    return SetSettings("tagged", packed.fingerprint, tagger, link=link), packed


def _pack(
    model: Path | None, heads: str | None, lexicons: tuple[tuple[str, Path], ...], precision: str
) -> "PackedAnnotator":
    if lexicons:
        from bioner.annotators.dictionary import PackedDictionary

        return PackedDictionary.read(lexicons)

    from bioner.annotators.models import pack_model

    return pack_model(model, heads, precision)


def _link_settings(change: Transaction, request: SetRequest, settings: SetSettings) -> LinkSettings | None:
    link, given = settings.link or LinkSettings(), request.link
    if "link" in request.forget:
        link = replace(link, terminologies=None, lexicons={})
    link = replace(link, **{name: None for name in ("corrections", "taxon") if name in request.forget})
    if request.is_about_ids:
        from bioner.linking.linker import Linker

        # From the user's own paths, so that a fault is reported under the name that they know.
        change.notes += Linker.open(given).notes
    lexicons = {
        entity_type: tuple(keep(change, path) for own, path in given.lexicons if own == entity_type)
        for entity_type, _ in given.lexicons
    }
    terminologies = link.terminologies
    if given.terminologies:
        terminologies = keep(change, given.terminologies, LinkSources(terminologies=given.terminologies).files())
    aliases = settings.tagger.model if settings.tagger else None
    link = LinkSettings(
        aliases or (terminologies and (link.aliases or keep(change, BUNDLED))),
        terminologies,
        link.lexicons | lexicons,
        keep(change, given.corrections) if given.corrections else link.corrections,
        given.taxon or link.taxon,
        settings.kind == "tagged" and (link.replace_ids or request.replace_ids),
    )
    return link if link.resources() else None


def _name_is_taken(change: Transaction, name: str, remedy: str) -> BionerError:
    return BionerError(
        f"{change.folder.root}: the annotator {name} was made by another model, lexicon or method; "
        f"{remedy}, or choose another name with --annotator"
    )
