"""Paired differences between evaluations that played the same instances."""

import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import fmean
from typing import Any, Self

from gymverse_envs.core.errors import UsageError
from gymverse_envs.core.plots import save_plot
from gymverse_envs.evaluation.folder import EvaluationFolder
from gymverse_envs.evaluation.report import Z_95, Instance, Score, by_instance, percent, table
from gymverse_envs.rollout.episodes import Episode, read_episodes

_STAGES = ("before", "warm-start", "rl")
_STAGE_FILE = re.compile(rf"(?:gymverse-)*({'|'.join(_STAGES)})-([0-9]+)\.jsonl")


@dataclass(frozen=True)
class Results:
    """One side of a comparison."""

    label: str
    played: Mapping[Instance, Sequence[Episode]]
    settings: Mapping[str, Any]
    """Those of an evaluation's folder. A run's evaluations have none."""

    @classmethod
    def read(cls, given: str) -> Self:
        """An evaluation's folder, an episode file, or a run's folder, which stands for its last evaluation."""
        path = Path(given)
        stages = {
            (_STAGES.index(found[1]), int(found[2])): file
            for file in path.glob("evaluations/*.jsonl")
            if (found := _STAGE_FILE.fullmatch(file.name))
        }
        is_evaluation = path.is_dir() and not stages
        file = stages[max(stages)] if stages else path / "episodes.jsonl" if is_evaluation else path
        if not file.is_file():
            raise UsageError(f"{given} is no evaluation's folder, no run that has been evaluated, and no episode file.")
        latest = {(one.name, one.seed, one.complexity, one.repeat): one for one in read_episodes(file)}
        episodes = list(latest.values())
        if (score := Score.of(episodes)).success_rate is None:
            cause = "it has episodes that were lost to errors" if score.errors else "its wins are not known"
            raise UsageError(f"{given} has no success rate to compare: {cause}.")
        return cls(given, by_instance(episodes), EvaluationFolder(path).stored if is_evaluation else {})

    def rate(self, instance: Instance) -> float:
        return fmean(episode.success for episode in self.played[instance])


@dataclass(frozen=True, kw_only=True)
class Difference:
    results: str
    env: str
    complexity: int | None
    """None, with the env "all", for all instances together."""
    instances: int
    baseline_rate: float
    success_rate: float
    difference: float
    confidence_interval: tuple[float, float]


@dataclass(frozen=True)
class Comparison:
    baseline: str
    differences: Sequence[Difference]

    @classmethod
    def of(cls, baseline: Results, others: Sequence[Results]) -> Self:
        groups: dict[tuple[str, int | None], list[Instance]] = defaultdict(list)
        for instance in sorted(baseline.played):
            groups[instance.name, instance.complexity].append(instance)
        if len(groups) > 1:
            groups["all", None] = list(baseline.played)
        differences = []
        for other in others:
            _require_comparable(baseline, other)
            for (name, level), instances in groups.items():
                gains = [other.rate(one) - baseline.rate(one) for one in instances]
                difference = Difference(
                    results=other.label,
                    env=name,
                    complexity=level,
                    instances=len(instances),
                    baseline_rate=fmean(map(baseline.rate, instances)),
                    success_rate=fmean(map(other.rate, instances)),
                    difference=fmean(gains),
                    confidence_interval=paired_interval(gains),
                )
                differences.append(difference)
        return cls(baseline.label, differences)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        header = ("", "environment", "level", "instances", "baseline", "success", "difference", "95% interval")
        rows = [
            (
                *(one.results, one.env, str(one.complexity or "-"), str(one.instances)),
                *(percent(one.baseline_rate), percent(one.success_rate), f"{100 * one.difference:+.1f}"),
                " to ".join(f"{100 * end:+.1f}" for end in one.confidence_interval),
            )
            for one in self.differences
        ]
        return f"{table([header, *rows])}\n\nThe baseline is {self.baseline}. Differences are in points."

    def plot(self, file: Path) -> None:
        from matplotlib.figure import Figure

        figure = Figure(figsize=(9, 1.2 + 0.3 * len(self.differences)), layout="constrained")
        axes, labels = figure.add_subplot(), []
        for place, one in enumerate(self.differences):
            axes.plot([100 * end for end in one.confidence_interval], [place, place], color="C0")
            axes.plot(100 * one.difference, place, "o", color="C0")
            labels.append(f"{one.results}: {one.env}" + (f", level {one.complexity}" if one.complexity else ""))
        axes.axvline(0, color="grey", linewidth=1)
        axes.set_yticks(range(len(labels)), labels, parse_math=False)
        axes.set_ylim(len(labels) - 0.5, -0.5)
        axes.set_xlabel(f"points of success over {self.baseline}, with 95% intervals", parse_math=False)
        save_plot(figure, file, dpi=110)


def paired_interval(gains: Sequence[float]) -> tuple[float, float]:
    """Bonett and Price's, which adds one gain and one loss, so that a few agreeing pairs give no certainty."""
    padded = [*gains, 1.0, -1.0]
    centre = fmean(padded)
    reach = Z_95 * math.sqrt(fmean((gain - centre) ** 2 for gain in padded) / len(padded))
    return max(-1.0, centre - reach), min(1.0, centre + reach)


def _require_comparable(baseline: Results, other: Results) -> None:
    """The instances that both have would be no fair sample, since an unfinished evaluation lacks the long episodes."""
    both = f"{baseline.label} and {other.label} cannot be compared"
    if apart := sorted(baseline.played.keys() ^ other.played.keys()):
        raise UsageError(
            f"{both}: only one of them played {len(apart)} instances, such as seed {apart[0].seed} of {apart[0].name}. "
            "Finish both, with the same environments, levels, --episodes and --seed."
        )
    limits = [one.settings["max_turns"] for one in (baseline, other) if one.settings]
    if len(set(limits)) > 1:
        raise UsageError(f"{both}: their max_turns are {limits[0]} and {limits[1]}.")
    for instance, (ours, *_) in baseline.played.items():
        theirs = other.played[instance][0]
        if _rules(ours) != _rules(theirs):
            raise UsageError(f"{both}: {ours.name} had the arguments {ours.env_args} and {theirs.env_args}.")
        if len(revisions := sorted({ours.revision or 1, theirs.revision or 1})) > 1:
            raise UsageError(f"{both}: they played revisions {revisions[0]} and {revisions[1]} of {ours.name}.")
        if ours.instance != theirs.instance:
            raise UsageError(f"{both}: seed {ours.seed} of {ours.name} gave them different instances.")


def _rules(episode: Episode) -> dict[str, Any]:
    """The level and the data are known from the instance itself."""
    return {name: value for name, value in episode.env_args.items() if name not in ("complexity", "data_dir")}
