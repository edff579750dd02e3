"""Gather the parts of the report, and fill its template."""

from collections.abc import Sequence
from typing import Any

import jinja2

from bioner.engine.interface import Engine
from bioner.report import charts
from bioner.report.aggregates import aggregate, commonest
from bioner.report.excerpts import errors_in_context, segments
from bioner.scoring.against_gold import Gold, evaluate_against
from bioner.scoring.matching import Criterion
from bioner.store.annotation_sets import AnnotationSet
from bioner.store.layout import Store
from bioner.tasks import fetching
from bioner.tasks.evaluate import agreement_among
from bioner.tasks.status import store_status


def report_page(engine: Engine, store: Store, names: Sequence[str], gold: Gold | None) -> str:
    names = [AnnotationSet(store, name).required().name for name in names or store.annotators()]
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
        name=store.root.rpartition("/")[2],
        status=store_status(store),
        counts=found.counts,
        samples=found.samples,
        agreement=agreement_among(engine, store, names) if len(names) > 1 else None,
        gold=gold and _against_gold(engine, store, names, gold),
        charts=charts,
        commonest=commonest,
        segments=segments,
    )


def _against_gold(engine: Engine, store: Store, names: Sequence[str], gold: Gold) -> dict[str, Any]:
    compared = fetching.fetch(engine, store, names, gold.doc_ids)
    looked = {
        name
        for entry in compared.values()
        for name, annotation in entry.annotations.items()
        if not set(annotation.entity_types).isdisjoint(gold.entity_types)
    }
    evaluation = evaluate_against(gold, compared, [name for name in names if name in looked] or names, Criterion())
    errors = {
        name: errors_in_context(gold, compared, name, own["micro"]) for name, own in evaluation["annotators"].items()
    }
    return evaluation | {"errors": errors}
