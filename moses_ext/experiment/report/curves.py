"""Tuning curves as SVG. The page sets the legend, so no name of the user's passes through matplotlib."""

import io
from collections.abc import Sequence

from moses_ext.experiment.report.document import Curve

# Told apart with the common kinds of colour blindness, on a light and on a dark page.
_COLOURS = ("#808890", "#0b7fc4", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#8c6bd9")
_DASHES = ("solid", "dashed", "dotted")
_AXES = "#808890"
_SETTLED_FROM, _SHORT_RUN = 2, 5


def line_style(number: int) -> tuple[str, str]:
    """A colour and a kind of line, in words that matplotlib and CSS share."""
    return _COLOURS[number % len(_COLOURS)], _DASHES[number // len(_COLOURS) % len(_DASHES)]


def draw(curves: Sequence[Curve], metric: str, name: str) -> str:
    """An <svg> element. `name` keeps its ids apart from those of other charts, and the same from run to run."""
    from matplotlib import style
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

    colours = dict.fromkeys(("axes.edgecolor", "axes.labelcolor", "xtick.color", "ytick.color"), _AXES)
    frame = {"axes.spines.top": False, "axes.spines.right": False}
    with style.context(["default", {"svg.hashsalt": name, "svg.fonttype": "none", **colours, **frame}]):
        figure = Figure(figsize=(8, 3.4), layout="constrained")
        axes = figure.subplots()
        for number, curve in enumerate(curves):
            colour, dashes = line_style(number)
            for run, kept in zip(curve.runs, curve.kept, strict=True):
                axes.plot(run, color=colour, linestyle=dashes, linewidth=1.4, marker="o", markevery=[kept])
        # A start from random weights lies so low that it would flatten all the rest.
        runs = [run for curve in curves for run in curve.runs]
        settled = [run[_SETTLED_FROM:] if len(run) > _SHORT_RUN else run for run in runs]
        low, high = min(map(min, settled)), max(map(max, runs))
        margin = max(high - low, 1.0)
        if min(map(min, runs)) < low - margin:
            axes.set_ylim(low - margin / 2, high + margin / 15)
        axes.set(xlabel="iteration", ylabel=metric)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.grid(axis="y", color=_AXES, alpha=0.2)
        svg = io.StringIO()
        unsigned = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(svg, format="svg", transparent=True, metadata=unsigned)
    return "<svg" + svg.getvalue().partition("<svg")[2].replace('<g id="', f'<g id="{name}-')
