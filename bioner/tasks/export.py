"""Write an annotation set out in another format: one file for each shard, redone only where the shard has changed."""

from collections import Counter
from dataclasses import asdict, dataclass, replace

import numpy as np

from bioner.engine.in_process import engine_for
from bioner.engine.interface import Engine, in_groups, shard_groups
from bioner.errors import BionerError, UsageError
from bioner.fingerprints import fingerprint_of
from bioner.formats.table import EXPORT_FORMATS, FORMATS
from bioner.formats.wording import counted
from bioner.io.folder import Folder, concurrently
from bioner.store import layout
from bioner.store.shards import Shard
from bioner.store.snapshot import Snapshot
from bioner.tasks.export_changes import export_changes
from bioner.tasks.export_folder import ExportFolder, Receipt, heading_of
from bioner.tasks.export_parts import CONFIDENCE_BINS, ExportSettings, PartWriter

REMOVED_FILE = "_removed.txt"


@dataclass(frozen=True)
class ExportedShards:
    written: int
    already_done: int


@dataclass(frozen=True)
class ExportResult:
    annotator: str
    out: str
    # The last run that the export includes, for the next `--since`.
    run: str
    settings: ExportSettings
    shards: ExportedShards
    documents: int
    mentions: int
    # With `--since`, the ids in the side file.
    removed: int
    # What the format has no room for.
    left_out: dict[str, int]


def export(
    engine: Engine,
    store: Snapshot,
    annotator: str,
    folder: Folder,
    settings: ExportSettings,
    doc_ids: frozenset[str] | None = None,
) -> ExportResult:
    store.require_current(annotator)
    _check(store, annotator, settings)
    out = ExportFolder(folder)
    own_files = out.claim(store, annotator, settings.format, FORMATS[settings.format].suffix, bool(settings.since))
    shards = {shard.name: shard for shard in store.shards() if annotator in shard.sets}
    job = PartWriter(
        annotator,
        out,
        settings,
        None if doc_ids is None else engine.share(doc_ids),
        store.settings_of(annotator).has_runners_up,
    )
    if doc_ids is not None and not any(
        engine.map("counting", job.count_selected, shard_groups(engine, list(shards.values())))
    ):
        raise BionerError(
            f"--ids: {annotator} covers none of the {counted(len(doc_ids), 'id')} listed, "
            f"such as {min(doc_ids)!r}; check the list"
        )
    if settings.drop_share:
        job = replace(job, settings=replace(settings, min_confidence=_threshold(engine, job, list(shards.values()))))

    shared = fingerprint_of(annotator, job.settings, None if doc_ids is None else sorted(doc_ids))
    states = {
        name: fingerprint_of(shared, own.checksums(annotator), own.rows, own.facts(annotator))
        for name, own in shards.items()
    }
    earlier = out.receipts()
    done = _still_sound(
        engine, out, {name: own for name, own in earlier.items() if own and own.state == states.get(name)}, shards
    )
    planned = {name for shard in shards for name in job.file_names(shard)}
    if settings.since:
        planned.add(REMOVED_FILE)
    out.check_free(planned, own_files)
    heading = heading_of(store, annotator, asdict(job.settings))
    folder.delete(layout.SUCCESS)
    out.write_summary(heading, own_files | planned)
    concurrently(out.delete_receipt, earlier.keys() - done.keys())
    concurrently(folder.delete, own_files.intersection(folder.names()) - {receipt.file for receipt in done.values()})

    removed: list[str] = []  # each has the lines of many ids
    if settings.since:
        written, removed = export_changes(engine, store, job, shards)
        folder.write(REMOVED_FILE, "".join(removed).encode())
    else:
        written = engine.map(
            "exporting", job.write_whole, [(own, states[name]) for name, own in shards.items() if name not in done]
        )
    receipts = [*done.values(), *written]
    result = ExportResult(
        annotator,
        folder.root,
        store.manifest.run,
        job.settings,
        ExportedShards(len(written), len(done)),
        sum(receipt.documents for receipt in receipts),
        sum(receipt.mentions for receipt in receipts),
        sum(lines.count("\n") for lines in removed),
        dict(sum((Counter(receipt.left_out) for receipt in receipts), Counter())),
    )
    summary = {name: value for name, value in asdict(result).items() if name != "out"}
    out.write_summary(heading | summary, planned.intersection(folder.names()))
    return result


def _still_sound(
    engine: Engine, out: ExportFolder, receipts: dict[str, Receipt], shards: dict[str, Shard]
) -> dict[str, Receipt]:
    # Checking a part is far lighter than the work by which `engine_for` judges a job.
    engine = engine_for(engine, sum(shards[name].size for name in receipts) // 8)
    verdicts = engine.map("checking", out.is_sound, list(receipts.values()))
    return {name: receipt for (name, receipt), is_sound in zip(receipts.items(), verdicts, strict=True) if is_sound}


def _check(store: Snapshot, annotator: str, settings: ExportSettings) -> None:
    if settings.format == "delta":
        raise UsageError("Delta tables hold the whole set; leave out --ids")
    if settings.format != "parquet" and settings.format not in EXPORT_FORMATS:
        raise UsageError(f"unknown format {settings.format!r}: use parquet, delta, {', '.join(EXPORT_FORMATS)}")
    for option, share in (("--min-confidence", settings.min_confidence), ("--drop-share", settings.drop_share)):
        if share is not None and not 0 <= share <= 1:
            raise UsageError(f"{option} is {share}; give a number from 0 to 1, such as 0.1")
    if settings.gzip and settings.format == "parquet":
        raise UsageError("Parquet is compressed inside; leave out --gzip")
    if unknown := sorted(set(settings.entity_types) - set(entity_types := store.entity_types(annotator))):
        raise UsageError(f"{annotator} has no type {unknown[0]}; it has {', '.join(entity_types)}")
    if settings.since and settings.drop_share:
        raise UsageError("the threshold of --drop-share moves with every update; with --since, use --min-confidence")
    if settings.since and settings.since not in (store.manifest.run, *store.folder.names(layout.RUNS)):
        raise UsageError(
            f"--since {settings.since}: the store has no such run; "
            f"give the name of a folder in {store.folder.path(layout.RUNS)}"
        )
    if settings.since and settings.since < store.manifest.changes_since:
        raise BionerError(
            f"--since {settings.since}: the store's changes are known only since {store.manifest.changes_since}; "
            "export everything once"
        )


def _threshold(engine: Engine, job: PartWriter, shards: list[Shard]) -> float | None:
    """The confidence below which the share to drop lies. Mentions that tie with it are kept."""
    # Few groups, as each answers with a million bins.
    counts = np.sum(engine.map("counting", job.histogram, in_groups(shards, min(engine.cores, 16))), axis=0)
    if not counts.any():
        raise BionerError(f"{job.annotator} has no confidences here, so none are least; leave out --drop-share")
    dropped = round((job.settings.drop_share or 0) * counts.sum())
    return int(np.searchsorted(counts.cumsum(), dropped, side="right")) / CONFIDENCE_BINS
