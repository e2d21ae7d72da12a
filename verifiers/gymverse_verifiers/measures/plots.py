"""The pictures of the two measures."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from gymverse_envs.core import save_plot
from gymverse_verifiers.measures.difficulty import Curve

_SIDES = (
    ((0, 4), "center", "bottom"),
    ((5, 0), "left", "center"),
    ((-5, 0), "right", "center"),
    ((0, -5), "center", "top"),
)


def plot_difficulty(curves: Sequence[Curve], agent: str, file: Path) -> None:
    from matplotlib.figure import Figure

    columns = min(len(curves), max(4, math.ceil(math.sqrt(len(curves)))))
    rows = math.ceil(len(curves) / columns)
    figure = Figure(figsize=(max(5, 2.8 * columns), 0.8 + 2.2 * rows), layout="constrained")
    for number, curve in enumerate(curves, 1):
        axes = figure.add_subplot(rows, columns, number, ylim=(-3, 103), xticks=list(curve.scores))
        levels = list(curve.rates)
        low, high = ([100 * curve.scores[level].confidence_interval[end] for level in levels] for end in (0, 1))
        axes.fill_between(levels, low, high, alpha=0.2)
        axes.plot(levels, [100 * rate for rate in curve.rates.values()], marker="o", markersize=4)
        axes.set_title(curve.env, fontsize=9, parse_math=False)
    figure.suptitle(f"Success of {agent}, with 95% intervals", parse_math=False)
    figure.supxlabel("level")
    figure.supylabel("success (%)")
    save_plot(figure, file, dpi=120)


def plot_diversity(environments: Sequence[Mapping[str, Any]], file: Path) -> None:
    from matplotlib.figure import Figure

    side = 5 + math.sqrt(len(environments))
    figure = Figure(figsize=(side, 0.75 * side), layout="constrained")
    axes = figure.add_subplot(xticks=[], yticks=[], title="Code and behaviour: the first two principal coordinates")
    for domain in sorted({item["domain"] for item in environments}):
        axes.scatter(
            *zip(*(item["map"] for item in environments if item["domain"] == domain), strict=True), label=domain
        )
    axes.margins(0.1)
    figure.legend(loc="outside lower center", ncols=5, frameon=False)
    figure.draw_without_rendering()
    _name_points(axes, environments)
    save_plot(figure, file, dpi=120)


def _name_points(axes: Any, environments: Sequence[Mapping[str, Any]]) -> None:
    """Each name takes the side of its point where it covers the fewest names and points."""
    from matplotlib.transforms import Bbox

    taken = [Bbox([point, point]).padded(3) for point in axes.transData.transform([one["map"] for one in environments])]
    for item in environments:
        name = item["env"].rpartition("/")[2].removesuffix("-v0")
        style = {"textcoords": "offset points", "fontsize": 8, "parse_math": False}
        labels = [axes.annotate(name, item["map"], offset, ha=ha, va=va, **style) for offset, ha, va in _SIDES]
        labels.sort(key=lambda label: label.get_window_extent().count_overlaps(taken))
        taken.append(labels[0].get_window_extent())
        for label in labels[1:]:
            label.remove()
