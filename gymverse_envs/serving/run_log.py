"""What a training run has logged. It stands in for the episodes that the run has not kept."""

import math
from pathlib import Path
from statistics import fmean
from typing import Any

from gymverse_envs.core.errors import UsageError, describe
from gymverse_envs.core.storage import read_record
from gymverse_envs.rollout.episodes import METRICS_FILE, METRICS_FORMAT
from gymverse_envs.serving.tallies import Figures, Moment

Logs = dict[str, float]


class RunLog:
    def __init__(self, folder: Path) -> None:
        self._path = folder / METRICS_FILE
        self._seen: tuple[int, ...] = ()
        self.moments: dict[Moment, Logs] = {}
        self.envs: set[str] = set()
        self.problem = ""

    def catch_up(self) -> None:
        if (now := stamp_of(self._path)) == self._seen:
            return
        self._seen, self.moments, self.problem = now, {}, ""
        try:
            self.moments = _by_moment(read_record(self._path, METRICS_FORMAT)["history"]) if now else {}
        except (UsageError, LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
            self.problem = f"{METRICS_FILE} cannot be read. {describe(error)}"
        names = {name for logs in self.moments.values() for name in logs}
        self.envs = {name.removeprefix("env/").rpartition("/")[0] for name in names if name.startswith("env/")}

    def figures(self, moment: Moment, env: str) -> Figures | None:
        """Of one environment, or of all if `env` is empty."""
        logs = self.moments[moment]
        if env:
            success, level = logs.get(f"env/{env}/success"), logs.get(f"env/{env}/complexity")
            return None if success is level is None else Figures(success=success, level=level)
        levels = [value for name, value in logs.items() if name.endswith("/complexity")]
        return Figures(
            success=logs.get("success_rate"),
            reward=logs.get("reward"),
            turns=logs.get("turns"),
            level=fmean(levels) if levels else None,
            errors=math.ceil(logs.get("episodes/errors", 0)),
        )

    def head_losses(self) -> dict[str, list[tuple[int | None, float]]]:
        losses: dict[str, list[tuple[int | None, float]]] = {}
        for moment, logs in self.moments.items():
            for name, value in logs.items():
                if name.startswith("dynamics/") and name.endswith("_loss"):
                    losses.setdefault(name.removeprefix("dynamics/"), []).append((moment.rollout, value))
        return losses


def stamp_of(path: Path) -> tuple[int, ...]:
    """It changes when the file does, and is empty if there is none."""
    try:
        status = path.stat()
    except OSError:
        return ()
    return status.st_ino, status.st_size, status.st_mtime_ns


def _by_moment(history: list[dict[str, Any]]) -> dict[Moment, Logs]:
    moments = {Moment(int(logs["step"]), "training"): _numbers(logs) for logs in history if "time/rollout" in logs}
    evaluations = [(int(logs["step"]), _numbers(logs)) for logs in history if "eval_runtime" in logs]
    at_start = [logs for step, logs in evaluations if not step]
    stages = ("before", "warm-start") if len(at_start) == 2 else ("start",)
    moments |= {Moment(0, stage): logs for stage, logs in zip(stages, at_start[-len(stages) :], strict=False)}
    return moments | {Moment(step, "rl"): logs for step, logs in evaluations if step}


def _numbers(logs: dict[str, Any]) -> Logs:
    numbers = ((name, value) for name, value in logs.items() if isinstance(value, int | float))
    return {name.removeprefix("eval_"): value for name, value in numbers if math.isfinite(value)}
