"""Success rates with confidence intervals. A rate is the true one, or there is none."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from statistics import NormalDist, fmean
from typing import Any, Self

from gymverse_envs.core.outcome import is_off_scale
from gymverse_envs.evaluation.notes import setup_lines
from gymverse_envs.rollout.episodes import Episode

_PAPERS_ORDER = ("pick", "look", "clean", "heat", "cool", "pick2")
_Z = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True, kw_only=True)
class Score:
    """Figures over some episodes. The rates and means are None where they are not known.

    That is so if any episode ended in an error: those are often the long ones, so the rest are no fair sample.
    """

    episodes: int
    errors: int
    successes: int
    success_rate: float | None
    confidence_interval: tuple[float, float]
    """Wilson's interval for the success rate, at 95%, widened to allow for any outcome of the errors."""
    valid_rate: float | None
    mean_turns: float | None
    mean_reward: float | None
    mean_score: float | None = None
    """Of a benchmark that gives partial credit."""

    @classmethod
    def of(cls, episodes: Sequence[Episode]) -> Self:
        played = [episode for episode in episodes if episode.error is None]
        successes, errors = sum(episode.success for episode in played), len(episodes) - len(played)
        whole, can_be_told = [] if errors else played, _wins_can_be_told(played)
        bounds = wilson(successes, len(episodes))[0], wilson(successes + errors, len(episodes))[1]
        return cls(
            episodes=len(played),
            errors=errors,
            successes=successes,
            success_rate=_mean(episode.success for episode in whole) if can_be_told else None,
            confidence_interval=bounds if can_be_told else (0.0, 1.0),
            valid_rate=_mean(step.valid for episode in whole for step in episode.steps),
            mean_turns=_mean(len(episode.steps) for episode in whole),
            mean_reward=_mean(episode.total_reward for episode in whole),
            mean_score=_mean(one.score or 0.0 for one in whole)
            if all(one.score is not None for one in whole)
            else None,
        )


@dataclass
class Report:
    episodes: list[Episode] = field(repr=False)
    notes: list[str] = field(default_factory=list)
    setup: dict[str, Any] = field(default_factory=dict)
    """The agent, the prompt, each environment's split and scoring, and how many stored episodes were reused."""

    @property
    def overall(self) -> Score:
        return Score.of(self.episodes)

    @property
    def scores(self) -> dict[tuple[str, int], Score]:
        """By environment and level."""
        groups = defaultdict(list)
        for episode in self.episodes:
            groups[episode.name, episode.complexity].append(episode)
        return {key: Score.of(groups[key]) for key in sorted(groups)}

    @property
    def scores_by_type(self) -> dict[tuple[str, int], dict[str, Score]]:
        """By environment and level, then by ALFWorld's task type or search QA's data set."""
        groups: dict[tuple[str, int], dict[str, list[Episode]]] = defaultdict(lambda: defaultdict(list))
        for episode in self.episodes:
            if episode.task_type:
                groups[episode.name, episode.complexity][episode.task_type].append(episode)
        return {
            key: {kind: Score.of(kinds[kind]) for kind in dict.fromkeys((*_PAPERS_ORDER, *kinds)) if kind in kinds}
            for key, kinds in sorted(groups.items())
        }

    def to_dict(self) -> dict[str, Any]:
        results, by_type = [], self.scores_by_type
        for (name, level), score in self.scores.items():
            results.append({"env": name, "complexity": level, **asdict(score)})
            if kinds := by_type.get((name, level)):
                results[-1]["by_type"] = {kind: asdict(part) for kind, part in kinds.items()}
                results[-1]["mean_over_types"] = _mean_rate(kinds.values())
        return {"setup": self.setup, "results": results, "overall": asdict(self.overall), "notes": self.notes}

    def __str__(self) -> str:
        labelled = [(name, str(level or "-"), score) for (name, level), score in self.scores.items()]
        labelled += [("all", "", self.overall)] if len(labelled) > 1 else []
        rows = [
            (
                name,
                level,
                str(score.episodes),
                percent(score.success_rate),
                interval(score),
                percent(score.valid_rate),
                "-" if score.mean_turns is None else f"{score.mean_turns:.1f}",
                str(score.errors),
                "-" if score.mean_reward is None else f"{score.mean_reward:.3g}",
            )
            for name, level, score in labelled
        ]
        header = ("environment", "level", "episodes", "success", "95% interval", "valid", "turns", "errors", "reward")
        remarks = "\n".join([*setup_lines(self.setup), *self.notes])
        return "\n\n".join(filter(None, [table([header, *rows]), *self._papers_tables(), remarks]))

    def _papers_tables(self) -> Iterator[str]:
        by_type = self.scores_by_type
        for (name, level), score in self.scores.items():
            title = f"{name}, level {level}" if level else name
            if kinds := by_type.get((name, level)):
                parts = [*kinds.values(), score]
                rates = [*(part.success_rate for part in parts), _mean_rate(kinds.values())]
                counts = [str(part.episodes) for part in parts]
                yield table(
                    [(title, *kinds, "all", "mean"), ("success", *map(percent, rates)), ("episodes", *counts, "")]
                )
            if score.mean_score is not None:
                yield table(
                    [(title, "score", "success"), ("", f"{100 * score.mean_score:.1f}", percent(score.success_rate))]
                )


def _wins_can_be_told(episodes: Sequence[Episode]) -> bool:
    """Without info["success"], a reward of 1 must have been seen, and nothing that suggests another scale."""
    by_env = defaultdict(list)
    for episode in episodes:
        if episode.success_is_inferred:
            by_env[episode.name].append(episode)
    for own in by_env.values():
        rewards = [[step.reward for step in episode.steps] for episode in own]
        if any(map(is_off_scale, rewards)) or (any(map(any, rewards)) and not any(one.success for one in own)):
            return False
    return True


def wilson(successes: int, trials: int) -> tuple[float, float]:
    if not trials:
        return 0.0, 1.0
    centre = (successes + _Z**2 / 2) / (trials + _Z**2)
    reach = _Z * math.sqrt(successes * (trials - successes) / trials + _Z**2 / 4) / (trials + _Z**2)
    return centre - reach if successes else 0.0, centre + reach if successes < trials else 1.0


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def interval(score: Score) -> str:
    return "-" if score.confidence_interval == (0, 1) else " to ".join(f"{b:.0%}" for b in score.confidence_interval)


def table(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _mean_rate(scores: Iterable[Score]) -> float | None:
    rates = [score.success_rate for score in scores]
    return None if None in rates else _mean(rate or 0.0 for rate in rates)


def _mean(values: Iterable[float]) -> float | None:
    listed = list(values)
    return fmean(listed) if listed else None
