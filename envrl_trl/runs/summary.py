"""What `gymverse train` shows: a line for each rollout, then a table and a plot."""

import io
import json
import shlex
import sys
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from tqdm import tqdm
from transformers import TrainerCallback, TrainerControl, TrainerState

from envrl_trl.config import EnvRLConfig
from envrl_trl.runs.checkpoints import PLOT_FILE, SUMMARY_FILE
from envrl_trl.runs.folder import OutputFolder
from envrl_trl.runs.state import Evaluation
from gymverse_envs.evaluation import interval, percent, setup_lines, table

_FORMAT = 1
_STAGES = {"before": "before training", "warm start": "after warm start", "rl": "after RL"}
_MOST_LEGEND_ENTRIES = 8


class Progress(TrainerCallback):
    def on_train_begin(self, *_: Any, **__: Any) -> None:
        self._began = time.monotonic()

    def on_log(
        self, args: EnvRLConfig, state: TrainerState, control: TrainerControl, logs: dict[str, float], **_: Any
    ) -> None:
        prefix = "eval_" if "eval_runtime" in logs else ""
        if not prefix and "time/rollout" not in logs:
            return
        invalid = logs.get(f"{prefix}invalid_action_rate")
        parts = [
            f"[{tqdm.format_interval(time.monotonic() - self._began)}]",
            "evaluation:" if prefix else f"rollout {state.global_step}/{state.max_steps}:",
            f"{_success(logs, prefix)},",
            f"valid {percent(None if invalid is None else 1 - invalid)}",
        ]
        line = " ".join(parts)
        line += "".join(f", {name[9:].replace('_', ' ')} {logs[name]:.2f}" for name in _head_losses([logs]))
        if levels := [f"{value:g}" for name, value in logs.items() if name.endswith("/complexity")]:
            line += f", levels {' '.join(levels)}"
        if errors := logs.get(f"{prefix}episodes/errors"):
            line += f", errors {errors:g}"
        tqdm.write(line, file=sys.stderr)


@dataclass
class Summary:
    output_dir: str
    evaluations: Sequence[Evaluation]
    history: Sequence[dict[str, Any]]
    setup: dict[str, Any]
    next_commands: Sequence[Sequence[str]] = ()
    plot: str = ""

    def to_dict(self) -> dict[str, Any]:
        return {
            "model": self.output_dir,
            "plot": self.plot,
            "setup": self.setup,
            "evaluations": [asdict(evaluation) for evaluation in self.evaluations],
        }

    def __str__(self) -> str:
        latest = {evaluation.stage: evaluation for evaluation in self.evaluations}
        rows = [
            (
                _STAGES[stage],
                str(item.score.episodes),
                percent(item.score.success_rate),
                interval(item.score),
                "" if item.score.mean_reward is None else f"{item.score.mean_reward:.3g}",
                percent(item.score.valid_rate),
                percent(item.seen_in_training),
            )
            for stage, item in latest.items()
        ]
        header = ("", "episodes", "success", "95% interval", "reward", "valid actions", "instances seen in training")
        lost = sum(item.score.errors for item in latest.values())
        notes = [f"Episodes lost to errors: {lost}. Where one is lost, there is no rate."] if lost else []
        lines = [table([header, *rows]), "", *setup_lines(self.setup), *notes] if rows else []
        lines += [f"Model: {self.output_dir}", f"Plot:  {self.plot}"]
        return "\n".join([*lines, *(f"Next:  {shlex.join(command)}" for command in self.next_commands)])

    def save(self, folder: OutputFolder) -> None:
        self.plot = str(folder.write(PLOT_FILE, self._picture()))
        folder.write(SUMMARY_FILE, json.dumps({"format": _FORMAT, **self.to_dict()}, indent=2) + "\n")

    def _picture(self) -> bytes:
        heads = _head_losses(self.history)
        levels = [*dict.fromkeys(name for logs in self.history for name in logs if name.endswith("/complexity"))]
        moved = any(len({logs[name] for logs in self.history if name in logs}) > 1 for name in levels)
        titles = ["Success rate", "Share of invalid actions"]
        titles += ["Loss of the dynamics heads"] * bool(heads) + ["Level"] * moved
        lines = (len(titles) + 1) // 2
        figure = Figure(figsize=(11, 3.5 * lines + 0.5), layout="constrained")
        success, invalid, *others = (figure.add_subplot(lines, 2, place + 1) for place in range(len(titles)))
        has_wins = any(name.endswith("success_rate") for logs in self.history for name in logs)
        titles[0] = titles[0] if has_wins else "Reward"
        for axes, name in ((success, "success_rate" if has_wins else "reward"), (invalid, "invalid_action_rate")):
            self._draw(axes, name, "training", marker=".")
            self._draw(axes, f"eval_{name}", "evaluation", marker="o", linestyle="none")
            axes.set_ylim(*(None, None) if name == "reward" else (-0.03, 1.03))
            at_start = [
                logs.get(f"eval_{name}") for logs in self.history if "eval_runtime" in logs and not logs["step"]
            ]
            for evaluation, value in zip(self.evaluations, at_start, strict=False):
                if value is not None:
                    axes.annotate(_STAGES[evaluation.stage], (0, value), (8, -3), textcoords="offset points")
        for name in heads:
            self._draw(others[0], name, name.removeprefix("dynamics/"), marker=".")
        for name in levels if moved else ():
            self._draw(others[-1], name, name[4:].removesuffix("/complexity"), marker=".", drawstyle="steps-post")
            others[-1].yaxis.set_major_locator(MaxNLocator(integer=True))
        for axes, title in zip(figure.axes, titles, strict=True):
            axes.set(title=title, xlabel="rollout")
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
            if 0 < len(axes.lines) <= _MOST_LEGEND_ENTRIES:
                for text in axes.legend().get_texts():
                    text.set_parse_math(False)
        figure.savefig(picture := io.BytesIO(), format="png", dpi=110)
        return picture.getvalue()

    def _draw(self, axes: Axes, name: str, label: str, **style: Any) -> None:
        if points := [(logs["step"], logs[name]) for logs in self.history if name in logs]:
            axes.plot(*zip(*points, strict=True), label=label, **style)


def _success(logs: dict[str, float], prefix: str) -> str:
    rate, least, most = (logs.get(f"{prefix}success_rate{ending}") for ending in ("", "_at_least", "_at_most"))
    if least is not None:
        return f"success {percent(least)} to {percent(most)}"
    return f"reward {logs.get(f'{prefix}reward', 0):.3g}" if rate is None else f"success {percent(rate)}"


def _head_losses(history: Sequence[dict[str, Any]]) -> list[str]:
    return sorted(
        {name for logs in history for name in logs if name.startswith("dynamics/") and name.endswith("_loss")}
    )
