"""Bring a store's sets up to date with its documents, each by what the store remembers of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from graphlib import TopologicalSorter
from typing import TYPE_CHECKING

from bioner.engine.in_process import engine_for
from bioner.engine.interface import shard_groups
from bioner.store import changes, layout, quarantine
from bioner.store.shards import Shard
from bioner.store.staging import Outcome, Staging
from bioner.store.transaction import Transaction
from bioner.tasks.annotate import TagResult, tag_set
from bioner.tasks.link import LinkResult, link_set
from bioner.tasks.tagged_sets import SetPlan

if TYPE_CHECKING:
    from bioner.tasks.harmonise import HarmoniseResult


@dataclass
class OtherSets:
    tagged: list[TagResult] = field(default_factory=list)
    harmonised: "list[HarmoniseResult]" = field(default_factory=list)
    # Those that the store cannot continue, each with what to do about it.
    left_behind: dict[str, str] = field(default_factory=dict)


def update_set(
    change: Transaction, plan: SetPlan, device: str | None, precision: str
) -> tuple[TagResult | None, LinkResult | None]:
    settings = change.manifest.sets[plan.name]
    linked = None
    if plan.link_anew and not plan.tag_anew and change.store.entity_types(plan.name):
        linked = link_set(change, plan.name, change.store.shards(), plan.replace_ids)
    return tag_set(change, plan, device, precision) if settings.kind == "tagged" else None, linked


def update_other_sets(
    change: Transaction, done: str | None, device: str | None = None, precision: str = "auto"
) -> OtherSets:
    store, sets, result = change.store, change.manifest.sets, OtherSets()
    needs = {name: own.silver.sources if own.silver else () for name, own in sorted(sets.items())}
    for name in TopologicalSorter(needs).static_order():
        if name == done or name not in sets or not (behind := store.first_behind(name)):
            continue
        tagger, silver = sets[name].tagger, sets[name].silver
        if tagger:
            result.tagged.append(tag_set(change, SetPlan(name), device if tagger.model else None, precision))
        elif silver and behind == name and sets.keys() >= set(silver.sources):
            from bioner.tasks.harmonise import harmonise

            result.harmonised.append(harmonise(change, name))
        else:
            result.left_behind[name] = store.remedy_for(behind) if behind == name else f"it is made from {behind}"
    return result


def drop_deleted_sets(change: Transaction) -> None:
    """Take note of the sets whose folders the user has deleted. Any other damage to the store is an error."""
    remaining = change.store.without_deleted_sets().manifest
    for name in sorted(change.manifest.sets.keys() - remaining.sets.keys()):
        shards = [shard for shard in change.store.shards() if name in shard.sets]
        engine = engine_for(change.engine, sum(shard.keys.size for shard in shards))
        change.take(
            engine.map("dropping", partial(_list_removed, change.staging(), name), shard_groups(engine, shards))
        )
        forget_problems(change, name)
        del change.manifest.sets[name]
        change.notes.append(f"The folder of the set {name} has been deleted, so the store has dropped that set.")
    change.remove(change.before.manifest.files.keys() - remaining.files.keys())


def clear_replaced_sets(change: Transaction) -> None:
    """A set that has been replaced by one of another kind leaves nothing behind."""
    for name, settings in change.manifest.sets.items():
        if settings.kind != "harmonised":
            change.remove([f"{layout.set_folder(name)}/{layout.SET_STATISTICS}"])
        if settings.kind != "imported":
            forget_problems(change, name)


def forget_problems(change: Transaction, annotator: str) -> None:
    for file in quarantine.files_of(change.store, quarantine.set_owner(annotator)):
        change.remove([file.path, quarantine.public_path(file)])


def _list_removed(staging: Staging, annotator: str, shards: Sequence[Shard]) -> Outcome:
    """Which documents the set covered is no longer known, so the feed names all of its shards' documents."""
    rows = (
        (shard.name, changes.change_rows(shard.read_ids()["doc_id"], changes.REMOVED, annotator)) for shard in shards
    )
    return Outcome(parts=[part for shard, own in rows for part in changes.stage_changes(staging, shard, [own])])
