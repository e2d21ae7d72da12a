"""An agent's success at each level, and how closely it follows the level."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import groupby
from statistics import StatisticsError, correlation
from typing import Any

from gymverse_envs import Report, Score
from gymverse_envs.evaluation import table


@dataclass(frozen=True)
class Curve:
    env: str
    scores: dict[int, Score]
    """By level."""

    @property
    def rates(self) -> dict[int, float]:
        return {level: score.success_rate for level, score in self.scores.items() if score.success_rate is not None}

    @property
    def rank_correlation(self) -> float | None:
        """Spearman's. It is -1 if success falls with every level, and None if success never changes."""
        try:
            return correlation(_ranks(list(self.rates)), _ranks(list(self.rates.values())))
        except StatisticsError:
            return None

    def to_dict(self) -> dict[str, Any]:
        levels = [{"complexity": level, **asdict(score)} for level, score in self.scores.items()]
        return {"env": self.env, "rank_correlation": self.rank_correlation, "levels": levels}


def curves_of(report: Report) -> list[Curve]:
    by_env = groupby(report.scores.items(), key=lambda item: item[0][0])
    return [Curve(env, {level: score for (_, level), score in scores}) for env, scores in by_env]


def tabulate(curves: Sequence[Curve]) -> str:
    levels = sorted({level for curve in curves for level in curve.scores})
    rows = [("success at level", *(str(level or "none") for level in levels), "rank correlation")]
    for curve in curves:
        rates = (f"{curve.rates[level]:.0%}" if level in curve.rates else "-" for level in levels)
        rows.append((curve.env, *rates, "-" if curve.rank_correlation is None else f"{curve.rank_correlation:.2f}"))
    return table(rows)


def _ranks(values: Sequence[float]) -> list[float]:
    """Equal values share the mean of their ranks."""
    return [sum(other < value for other in values) + values.count(value) / 2 for value in values]
