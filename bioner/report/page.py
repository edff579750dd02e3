"""Gather the parts of the report, and fill its templates."""

import itertools
from collections.abc import Sequence
from datetime import UTC, datetime

import jinja2

import bioner
from bioner.engine.in_process import engine_for
from bioner.engine.interface import Engine
from bioner.errors import BionerError, UsageError
from bioner.formats.registries import concept_address
from bioner.formats.wording import counted
from bioner.io.folder import Folder
from bioner.report import bars, excerpts, wording
from bioner.report.against_gold import gold_part
from bioner.report.counting import CONFIDENCE_BINS, count_mentions
from bioner.report.marks import marks_of
from bioner.report.overview import concept_names, concepts_in, overview_of
from bioner.report.runs import recent_runs
from bioner.scoring.against_gold import Gold
from bioner.scoring.tables import left_out_lines
from bioner.store.layout import TABLES
from bioner.store.snapshot import Snapshot
from bioner.tasks.agreement import exact_agreement
from bioner.tasks.fetching import fetch, sets_named
from bioner.tasks.status import store_status


def check_target(folder: Folder, name: str, store: Folder) -> None:
    """Only an HTML page may be overwritten: any other file could be an input."""
    if not folder.exists(name):
        if f"{folder.root}/".startswith(tuple(f"{store.path(table)}/" for table in TABLES)):
            raise UsageError(
                f"{folder.path(name)}: that is inside one of the store's tables; write the report elsewhere"
            )
        return
    with folder.files.open(folder.path(name)) as file:
        if (head := file.read(100)) and not head.lower().startswith(b"<!doctype html>"):
            raise BionerError(f"{folder.path(name)}: that file exists and is not a report; give --out another name")


def report_page(engine: Engine, store: Snapshot, names: Sequence[str], gold: Gold | None) -> str:
    """From the element `contents-of-store` on, the page depends only on the store's rows and on the gold."""
    names = list(dict.fromkeys(names)) or sorted(store.manifest.sets, key=lambda name: (name != "bioner", name))
    for name in names:
        store.settings_of(name)
    scored = gold_part(engine, store, names, gold) if gold else None
    counts = count_mentions(engine_for(engine, sum(shard.size for shard in store.shards())), store, names)
    overviews = {name: overview_of(counts, name) for name in names}
    samples = fetch(engine, store, sets_named(names), counts.sample_ids)
    pairs = list(itertools.combinations(names, 2))
    agreement = exact_agreement(engine, store, pairs)

    mentions = [one for entry in samples.values() for own in entry.annotations.values() for one in own.mentions]
    mentions += scored.mentions_shown() if scored else []
    concept_ids = concepts_in(list(overviews.values())).union(*(mention.concept_ids for mention in mentions))
    entity_types = {mention.entity_type for mention in mentions}.union(
        *(own.types for own in overviews.values()), gold.entity_types if gold else ()
    )
    environment = _environment()
    environment.globals |= {"marks": marks_of(entity_types), "concept_names": concept_names(store, concept_ids)}
    page = environment.get_template("page.html").render(
        name=store.folder.root.rpartition("/")[2],
        made=datetime.now(UTC),
        version=bioner.__version__,
        status=store_status(store),
        runs=recent_runs(store.folder),
        overviews=overviews,
        agreement=[(*pair, agreement.get(pair)) for pair in pairs],
        gold=scored,
        samples=[samples[doc_id] for doc_id in counts.sample_ids],
    )
    # A file's name may have bytes that are not UTF-8.
    return page.encode(errors="replace").decode()


def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("bioner.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "number": "{:,}".format,
        "counted": counted,
        "percent": wording.percent,
        "duration": wording.duration,
        "moment": wording.moment,
        "path": wording.path,
    }
    environment.globals |= {
        "bars": bars.bars,
        "confidence_bins": range(CONFIDENCE_BINS),
        "concept_address": concept_address,
        "left_out_lines": left_out_lines,
        "sample": excerpts.sample,
    }
    return environment
