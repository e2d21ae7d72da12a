"""A study's picture: the arms' training curves and final figures, with their intervals."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from envrl_trl.study.results import WINDOW, estimate, smoothed, training_success
from gymverse_envs.core import save_plot


def plot_result(result: Mapping[str, Any], file: Path) -> None:
    figure = Figure(figsize=(10, 3.6), layout="constrained")
    curves, finals = figure.subplots(1, 2, width_ratios=(3, 2))
    for place, arm in enumerate(result["arms"].values()):
        colour = f"C{place}"
        if training_success(arm)[0]:
            steps, seeds = [step for step, _ in arm["training_curve"][0]], map(smoothed, training_success(arm))
            found: list[Any] = [estimate(values) for values in zip(*seeds, strict=True)]
            low, high = ([max(0, min(1, at["mean"] + side * (at["margin"] or 0))) for at in found] for side in (-1, 1))
            curves.fill_between(steps, low, high, color=colour, alpha=0.1, linewidth=0)
            curves.plot(steps, [at["mean"] for at in found], color=colour)
        final = arm["summary"]["success"]
        finals.errorbar(final["mean"], place, xerr=final["margin"], color=colour, marker="o", capsize=4)
        finals.plot(arm["success"], [place + 0.2] * len(arm["success"]), "|", color=colour)
    curves.set(title=f"Success in training, over the last {WINDOW} rollouts", xlabel="rollout")
    curves.xaxis.set_major_locator(MaxNLocator(integer=True))
    finals.set(title="Final evaluation", xlabel="mean, 95% interval, and each seed")
    finals.set_yticks(range(len(result["arms"])), result["arms"], parse_math=False)
    finals.set_ylim(len(result["arms"]) - 0.5, -0.5)
    for place, label in enumerate(finals.get_yticklabels()):
        label.set_color(f"C{place}")
    for axis in (curves.yaxis, finals.xaxis):
        axis.set_major_formatter(PercentFormatter(1, decimals=0))
    figure.suptitle(result["name"], parse_math=False)
    save_plot(figure, file, dpi=90)
