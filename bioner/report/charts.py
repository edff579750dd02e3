"""The report's charts, each as an SVG image in a data address, where no text of it can act as markup."""

import base64
import io
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from bioner.report.aggregates import CONFIDENCE_BINS, NO_YEAR

COLOURS = {"chemical": "#0072b2", "disease": "#d55e00", "gene": "#009e73", "species": "#e69f00", "cell_line": "#cc79a7"}
OTHER_COLOUR = "#666666"
_STYLE: Any = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


def by_year(counts: Mapping[str, Counter[int]]) -> str | None:
    years = sorted({year for own in counts.values() for year in own} - {NO_YEAR})
    if not years:
        return None
    with _chart("Year, where known", "Mentions") as (axes, image):
        _stacked(axes, counts, years, years, width=0.9)
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    return image[0]


def by_confidence(counts: Mapping[str, Counter[int]]) -> str | None:
    if not counts:
        return None
    with _chart("Confidence", "Mentions") as (axes, image):
        middles = (np.arange(CONFIDENCE_BINS) + 0.5) / CONFIDENCE_BINS
        _stacked(axes, counts, list(range(CONFIDENCE_BINS)), middles, width=0.9 / CONFIDENCE_BINS)
    return image[0]


def curves(results: Mapping[str, Any], key: str, across: str) -> str | None:
    """Each annotator's precision against its recall or its confidence."""
    lines = {name: own["micro"][key] for name, own in results.items() if own["micro"][key]}
    if not lines:
        return None
    with _chart(across.capitalize(), "Precision") as (axes, image):
        for name, points in lines.items():
            axes.plot([point[across] for point in points], [point["precision"] for point in points], ".-", label=name)
        if across == "confidence":
            axes.plot([0, 1], [0, 1], ":", color=OTHER_COLOUR)
    return image[0]


def _stacked(axes: Axes, counts: Mapping[str, Counter[int]], keys: list[int], places: Any, width: float) -> None:
    bottom = np.zeros(len(keys))
    for entity_type in sorted(counts):
        heights = [counts[entity_type][key] for key in keys]
        axes.bar(places, heights, width, bottom=bottom, label=entity_type, color=COLOURS.get(entity_type, OTHER_COLOUR))
        bottom += heights
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))


@contextmanager
def _chart(across: str, up: str) -> Iterator[tuple[Axes, list[str]]]:
    """The list holds the image once the block has ended."""
    image: list[str] = []
    with matplotlib.rc_context(_STYLE):
        figure = Figure(figsize=(5.6, 2.4), layout="constrained")
        axes = figure.add_subplot(xlabel=across, ylabel=up)
        yield axes, image
        figure.legend(loc="outside right upper", frameon=False)
        figure.savefig(svg := io.BytesIO(), format="svg", metadata={"Date": None})
    image.append(f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}")
