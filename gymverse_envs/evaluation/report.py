"""Success rates with confidence intervals. A rate is the true one, or there is none."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from statistics import NormalDist, fmean
from typing import Any, NamedTuple, Self

from gymverse_envs.core.outcome import is_off_scale
from gymverse_envs.core.packs import installed
from gymverse_envs.evaluation.notes import setup_lines
from gymverse_envs.rollout.episodes import Episode

_PAPERS_ORDER = ("pick", "look", "clean", "heat", "cool", "pick2")
Z_95 = NormalDist().inv_cdf(0.975)


class Instance(NamedTuple):
    name: str
    complexity: int
    seed: int


def by_instance(episodes: Iterable[Episode]) -> dict[Instance, list[Episode]]:
    groups = defaultdict(list)
    for episode in episodes:
        groups[Instance(episode.name, episode.complexity, episode.seed)].append(episode)
    return dict(groups)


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
        # The repeats of an instance are not independent, so together they count as one trial.
        repeats = 1 + max((episode.repeat or 0 for episode in episodes), default=0)
        trials = len(episodes) / repeats
        bounds = wilson(successes / repeats, trials)[0], wilson((successes + errors) / repeats, trials)[1]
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
        return {key: Score.of(group) for key, group in self._groups().items()}

    @property
    def subtotals(self) -> dict[str, dict[str, Score]]:
        """Of installed environments, by "domain" and by "split", where there are several of either."""
        return {kind: {name: Score.of(part) for name, part in parts.items()} for kind, parts in self._parts().items()}

    @property
    def tokens(self) -> dict[str, int]:
        """As far as the agent counts them."""
        steps = [step for episode in self.episodes for step in episode.steps]
        return {name: sum(getattr(step, name) for step in steps) for name in ("prompt_tokens", "completion_tokens")}

    @property
    def passes(self) -> dict[str, float | None]:
        """With K repeats: pass@K is the share of instances won at least once, and pass^K of those won every time."""
        return _passes(self.episodes)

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
        for (name, level), group in self._groups().items():
            results.append({"env": name, "complexity": level, **_figures(group)})
            if kinds := by_type.get((name, level)):
                results[-1]["by_type"] = {kind: asdict(part) for kind, part in kinds.items()}
                results[-1]["mean_over_types"] = _mean_rate(kinds.values())
        parts = {
            f"by_{kind}": {name: _figures(part) for name, part in own.items()} for kind, own in self._parts().items()
        }
        overall = _figures(self.episodes) | self.tokens
        return {"setup": self.setup, "results": results, **parts, "overall": overall, "notes": self.notes}

    def __str__(self) -> str:
        groups = [(name, str(level or "-"), group) for (name, level), group in self._groups().items()]
        if len(groups) > 1:
            groups += [(f"{kind} {name}", "", own[name]) for kind, own in self._parts().items() for name in own]
            groups.append(("all", "", self.episodes))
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
                *map(percent, _passes(group).values()),
            )
            for name, level, group in groups
            for score in [Score.of(group)]
        ]
        header = ("environment", "level", "episodes", "success", "95% interval", "valid", "turns", "errors", "reward")
        read, written = self.tokens.values()
        spent = [f"Tokens: {read:,} in prompts and {written:,} in replies."] if read or written else []
        remarks = "\n".join([*setup_lines(self.setup), *spent, *self.notes])
        return "\n\n".join(filter(None, [table([(*header, *self.passes), *rows]), *self._papers_tables(), remarks]))

    def _groups(self) -> dict[tuple[str, int], list[Episode]]:
        groups = defaultdict(list)
        for episode in self.episodes:
            groups[episode.name, episode.complexity].append(episode)
        return dict(sorted(groups.items()))

    def _parts(self) -> dict[str, dict[str, list[Episode]]]:
        parts: dict[str, dict[str, list[Episode]]] = {"domain": defaultdict(list), "split": defaultdict(list)}
        for episode in self.episodes:
            for kind in parts if episode.env_id in installed() else ():
                parts[kind][getattr(installed()[episode.env_id], kind)].append(episode)
        return {kind: dict(sorted(own.items())) for kind, own in parts.items() if len(own) > 1}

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


def _figures(episodes: Sequence[Episode]) -> dict[str, Any]:
    return asdict(Score.of(episodes)) | _passes(episodes)


def _passes(episodes: Sequence[Episode]) -> dict[str, float | None]:
    if not (last := max((episode.repeat or 0 for episode in episodes), default=0)):
        return {}
    groups = by_instance(episodes).values() if Score.of(episodes).success_rate is not None else ()
    wins = [[episode.success for episode in group] for group in groups]
    return {f"pass@{last + 1}": _mean(map(any, wins)), f"pass^{last + 1}": _mean(map(all, wins))}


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


def wilson(successes: float, trials: float) -> tuple[float, float]:
    if not trials:
        return 0.0, 1.0
    centre = (successes + Z_95**2 / 2) / (trials + Z_95**2)
    reach = Z_95 * math.sqrt(successes * (trials - successes) / trials + Z_95**2 / 4) / (trials + Z_95**2)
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
