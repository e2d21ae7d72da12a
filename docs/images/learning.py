"""Draw the README's picture from a run of the quick start.

make train ARGS="--seed 11"
python docs/images/learning.py runs/quickstart
"""

import json
import sys
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

EVALUATED, TRAINED = "#1f5fa8", "#9a9a9a"


def draw(run: Path) -> Figure:
    history = json.loads((run / "metrics.json").read_text())["history"]
    training = {logs["step"]: logs["success_rate"] for logs in history if "success_rate" in logs}
    # Rollout 0 is evaluated before and after the warm start, and the later one is kept.
    evaluation = {logs["step"]: logs["eval_success_rate"] for logs in history if "eval_success_rate" in logs}

    figure = Figure(figsize=(7.5, 2.8), layout="constrained")
    axes = figure.add_subplot()
    axes.plot(list(evaluation), list(evaluation.values()), "o-", color=EVALUATED, label="unseen puzzles", zorder=3)
    axes.plot(list(training), list(training.values()), color=TRAINED, linewidth=1.2, label="training puzzles")
    for rollout in (min(evaluation), max(evaluation)):
        point = rollout, evaluation[rollout]
        axes.annotate(f"{point[1]:.1%}", point, (0, 8), textcoords="offset points", ha="center", color=EVALUATED)
    axes.set(xlabel="rollouts of RL", ylabel="puzzles solved", ylim=(0, 1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", alpha=0.25)
    axes.legend(frameon=False, loc="lower right")
    return figure


if __name__ == "__main__":
    draw(Path(sys.argv[1])).savefig(Path(__file__).with_suffix(".png"), dpi=130)
