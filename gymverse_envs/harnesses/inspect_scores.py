"""Inspect's scorer for an episode, and the figures of `gymverse eval` as its metrics."""

import math
from typing import Any

from inspect_ai.scorer import Metric, SampleScore, Scorer, Target, metric, scorer
from inspect_ai.scorer import Score as Verdict
from inspect_ai.solver import TaskState

from gymverse_envs.evaluation.report import Score
from gymverse_envs.rollout.episodes import Episode, Step

_OUTCOME = "gymverse:outcome"
_FIELDS = ("env_id", "name", "seed", "success", "success_is_inferred", "error")


def record_outcome(state: TaskState, episode: Episode) -> None:
    outcome = {name: getattr(episode, name) for name in _FIELDS}
    state.store.set(_OUTCOME, outcome | {"repeat": state.epoch - 1, "rewards": [step.reward for step in episode.steps]})


@metric(scores="unreduced")
def success() -> Metric:
    """If an episode erred there is no rate, and the interval allows for any outcome of that episode."""

    def figures(scores: list[SampleScore]) -> dict[str, float]:
        score = Score.of([_episode(**one.score.metadata) for one in scores])
        rate, (low, high) = math.nan if score.success_rate is None else score.success_rate, score.confidence_interval
        return {"success_rate": rate, "low": low, "high": high, "errors": score.errors}

    return figures


@scorer(metrics=[success()])
def won() -> Scorer:
    async def score(state: TaskState, target: Target) -> Verdict:
        outcome = state.store.get(_OUTCOME)
        return Verdict(value=int(outcome["success"]), explanation=outcome["error"], metadata=outcome)

    return score


def _episode(rewards: list[float], **fields: Any) -> Episode:
    steps = [Step(observation="", response="", action="", valid=True, reward=reward) for reward in rewards]
    return Episode(steps=steps, **fields)
