"""Gather the parts of the report, and fill its template."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import jinja2

from bioner.engine.interface import Engine
from bioner.errors import BionerError, UsageError
from bioner.io.folder import Folder
from bioner.report import charts
from bioner.report.aggregates import aggregate, commonest
from bioner.report.excerpts import errors_in_context, segments
from bioner.scoring.against_gold import Gold, score_annotators
from bioner.scoring.matching import Criterion
from bioner.store.layout import TABLES
from bioner.store.snapshot import Snapshot
from bioner.tasks.evaluate import agreement_among, gold_documents
from bioner.tasks.status import store_status


def check_target(folder: Folder, name: str, store: Folder) -> None:
    """Only an earlier page may be overwritten: any other file could be an input."""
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
    names = names or sorted(store.manifest.sets)
    for name in names:
        store.settings_of(name)
    found = aggregate(engine, store, names)
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("bioner.report", "."), autoescape=True, undefined=jinja2.StrictUndefined
    )
    environment.filters |= {
        "number": "{:,.0f}".format,
        "rate": "{:,.1f}".format,
        "percent": lambda share: f"{100 * share:.1f}",
    }
    return environment.get_template("page.html").render(
        name=store.folder.root.rpartition("/")[2],
        status=asdict(store_status(store)),
        counts=found.counts,
        samples=found.samples,
        agreement=agreement_among(engine, store, names) if len(names) > 1 else None,
        gold=gold and _against_gold(engine, store, names, gold),
        charts=charts,
        commonest=commonest,
        segments=segments,
    )


def _against_gold(engine: Engine, store: Snapshot, names: Sequence[str], gold: Gold) -> dict[str, Any]:
    compared = gold_documents(engine, store, names, gold)
    looked = {
        name
        for entry in compared.values()
        for name, annotation in entry.annotations.items()
        if not set(annotation.entity_types).isdisjoint(gold.entity_types)
    }
    evaluation = score_annotators(
        gold, compared, [name for name in names if name in looked] or names, Criterion()
    ).as_json()
    errors = {
        name: errors_in_context(gold, compared, name, own["micro"]) for name, own in evaluation["annotators"].items()
    }
    return evaluation | {"errors": errors}
