"""Whether a run has learnt: its curves, its evaluations, and those results by environment."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Any

from gymverse_envs.serving.run_log import RunLog
from gymverse_envs.serving.tallies import Figures, Moment, Part, Tallies, figures_of, unclear_envs

_MOST_POOLED_ROLLOUTS = 10


class RunSummary:
    """Of one environment, or of all if `env` is empty."""

    def __init__(self, tallies: Iterable[Tallies], log: RunLog, env: str) -> None:
        self._log, self._env = log, env
        self._parts: dict[Moment, list[Part]] = defaultdict(list)
        self._parts_by_env: dict[tuple[Moment, str], list[Part]] = defaultdict(list)
        for of_file in tallies:
            for (moment, name, level), tally in of_file.items():
                self._parts[moment].append(part := Part(name, level, tally))
                self._parts_by_env[moment, name].append(part)
        everything = [part for parts in self._parts.values() for part in parts]
        self._unclear = unclear_envs(everything)
        self._envs = sorted({part.env for part in everything} | log.envs)
        self._chosen = [part for part in everything if env in ("", part.env)]
        # The files say which stage an evaluation before RL belongs to, and the log does not.
        has_start = any(moment.rollout == 0 for moment in self._parts)
        logged = [moment for moment in log.moments if moment.rollout or not has_start]
        self._moments = sorted({*self._parts, *logged}, key=lambda moment: moment.order)

    def to_dict(self) -> dict[str, Any]:
        found = {moment: figures for moment in self._moments if (figures := self._at(moment, self._env))}
        training = [moment for moment in found if moment.stage == "training"]
        evaluations = [moment for moment in found if moment.stage != "training"]
        latest = {moment.stage: moment for moment in evaluations}.values()
        overall = figures_of(self._chosen, self._unclear) if self._chosen else Figures(episodes=0)
        return {
            "episodes": overall.episodes,
            "errors": overall.errors,
            "has_rate": overall.success is not None,
            "envs": self._envs,
            "rollouts": [moment._asdict() | found[moment]._asdict() for moment in training],
            "evaluations": [moment._asdict() | found[moment]._asdict() for moment in evaluations],
            "results": [self._result([moment]) for moment in latest],
            "training": [self._result(moments) for moments in _first_and_last(training)],
            "levels": self._levels(),
            "losses": self._log.head_losses(),
        }

    def _at(self, moment: Moment, env: str) -> Figures | None:
        if moment not in self._parts:
            return self._log.figures(moment, env)
        parts = self._parts_by_env.get((moment, env)) if env else self._parts[moment]
        if not parts:
            return None
        figures = figures_of(parts, self._unclear)
        # The episodes of a group play one instance, so an interval over a rollout would be too narrow.
        return figures._replace(interval=None) if moment.stage == "training" else figures

    def _result(self, moments: Sequence[Moment]) -> dict[str, Any]:
        def pooled(env: str) -> dict[str, Any]:
            found = [figures for moment in moments if (figures := self._at(moment, env))]
            return _mean_of(found)._asdict() if found else {}

        by_env = {env: figures for env in self._envs if self._env in ("", env) and (figures := pooled(env))}
        return {**moments[-1]._asdict(), "first": moments[0].rollout, **pooled(self._env), "by_env": by_env}

    def _levels(self) -> list[dict[str, Any]]:
        """Only of an evaluation that plays an environment at several levels."""
        parts = [part for part in self._parts.get(Moment(None, "evaluation"), ()) if self._env in ("", part.env)]
        if len({(part.env, part.level) for part in parts}) == len({part.env for part in parts}):
            return []
        levels = sorted({part.level for part in parts} - {0})
        return [figures_of([one for one in parts if one.level == level], self._unclear)._asdict() for level in levels]


def _first_and_last(rollouts: list[Moment]) -> list[list[Moment]]:
    """One rollout is noisy, so up to a quarter of the run is pooled at each end."""
    size = min(max(1, len(rollouts) // 4), _MOST_POOLED_ROLLOUTS)
    return [rollouts[:size], rollouts[-size:]][: len(rollouts)]


def _mean_of(found: Sequence[Figures]) -> Figures:
    def mean(name: str) -> float | None:
        values = [getattr(figures, name) for figures in found]
        return None if None in values else fmean(values)

    if len(found) == 1:
        return found[0]
    errors = sum(figures.errors for figures in found)
    return Figures(mean("success"), None, mean("reward"), mean("turns"), found[-1].level, None, errors)
