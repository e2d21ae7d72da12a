"""Success rates with confidence intervals. An episode that ended in an error is counted apart, never as a defeat."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from statistics import NormalDist, fmean
from typing import Any, Self

from gymverse_envs.rollout.episodes import Episode

_PAPERS_ORDER = ("pick", "look", "clean", "heat", "cool", "pick2")
_Z = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True, kw_only=True)
class Score:
    """Figures over some episodes. The rates and means are None where there is nothing to take them over."""

    episodes: int
    errors: int
    successes: int
    success_rate: float | None
    confidence_interval: tuple[float, float]
    """Wilson's interval for the success rate, at 95%."""
    valid_rate: float | None
    mean_turns: float | None
    mean_reward: float | None
    mean_score: float | None = None
    """Of a benchmark that gives partial credit."""

    @classmethod
    def of(cls, episodes: Sequence[Episode]) -> Self:
        played = [episode for episode in episodes if episode.error is None]
        successes = sum(episode.success for episode in played)
        return cls(
            episodes=len(played),
            errors=len(episodes) - len(played),
            successes=successes,
            success_rate=_mean([episode.success for episode in played]),
            confidence_interval=wilson(successes, len(played)),
            valid_rate=_mean([step.valid for episode in played for step in episode.steps]),
            mean_turns=_mean([len(episode.steps) for episode in played]),
            mean_reward=_mean([episode.total_reward for episode in played]),
            mean_score=_mean(episode.score for episode in played if episode.score is not None),
        )


@dataclass
class Report:
    episodes: list[Episode] = field(repr=False)
    notes: list[str] = field(default_factory=list)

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
        return {"results": results, "overall": asdict(self.overall), "notes": self.notes}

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
            )
            for name, level, score in labelled
        ]
        header = ("environment", "level", "episodes", "success", "95% interval", "valid", "turns", "errors")
        return "\n".join(["\n\n".join([table([header, *rows]), *self._papers_tables()]), *self.notes])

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


def wilson(successes: int, trials: int) -> tuple[float, float]:
    if not trials:
        return 0.0, 1.0
    centre = (successes + _Z**2 / 2) / (trials + _Z**2)
    reach = _Z * math.sqrt(successes * (trials - successes) / trials + _Z**2 / 4) / (trials + _Z**2)
    return centre - reach if successes else 0.0, centre + reach if successes < trials else 1.0


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def interval(score: Score) -> str:
    return " to ".join(f"{bound:.0%}" for bound in score.confidence_interval) if score.episodes else "-"


def table(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _mean_rate(scores: Iterable[Score]) -> float | None:
    return _mean(score.success_rate for score in scores if score.success_rate is not None)


def _mean(values: Iterable[float]) -> float | None:
    listed = list(values)
    return fmean(listed) if listed else None
