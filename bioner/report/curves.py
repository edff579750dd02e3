"""Curves need real axes, so matplotlib draws them, as images in data addresses, where no text can act as markup."""

import base64
import io
import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

Points = Sequence[tuple[float, float]]

_LINE_COLOURS = ("#1f8ad1", "#d55e00", "#009e73", "#cc79a7", "#e69f00")
_LINE_MARKERS = "os^Dvx+*"
_TEXT_COLOURS = {"light": "#1b1f24", "dark": "#e4e7eb"}


def curves(lines: Mapping[str, Points], across: str, diagonal: bool = False) -> dict[str, str] | None:
    """Each annotator's precision against something else: an image for the light theme, and one for the dark."""
    if not any(lines.values()):
        return None
    return {theme: _curves(lines, across, diagonal, colour) for theme, colour in _TEXT_COLOURS.items()}


def _curves(lines: Mapping[str, Points], across: str, diagonal: bool, text_colour: str) -> str:
    style: Any = {
        "svg.fonttype": "none",
        "svg.hashsalt": "bioner",  # or the ids inside the image would be random
        "text.parse_math": False,
        "font.size": 10,
        "axes.spines.top": False,
        "axes.spines.right": False,
        **dict.fromkeys(("text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color"), text_colour),
    }
    with matplotlib.rc_context(style):
        figure = Figure(figsize=(4, 2.7 + 0.1 * len(lines)), layout="constrained")
        axes = figure.add_subplot(xlabel=across, ylabel="Precision")
        looks = zip(itertools.cycle(_LINE_COLOURS), itertools.cycle(_LINE_MARKERS))
        for (name, points), (colour, marker) in zip(lines.items(), looks, strict=False):
            if points:
                axes.plot(*zip(*points, strict=True), color=colour, marker=marker, markersize=4, label=name)
        if diagonal:
            axes.plot([0, 1], [0, 1], ":", color=text_colour)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(PercentFormatter(1))
        figure.legend(loc="outside lower center", ncols=2, frameon=False)
        figure.savefig(svg := io.BytesIO(), format="svg", transparent=True, metadata={"Date": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"
