"""When an environment has no more to teach, and when it has again. A history has one entry for each period."""

from collections.abc import Mapping, Sequence
from typing import Any

from generated_envs.synthesis import LEAST_EPISODES, MASTERED

KEPT_SHARE = 0.1
"""A retired environment plays with this part of its weight, so that forgetting shows."""

_FLAT_PERIODS = 3
_LEAST_GAIN, _CHANGE = 0.05, 0.3

History = Sequence[Mapping[str, Any]]


def why_to_retire(history: History, highest: int) -> str:
    """`history` begins where the environment last joined, and `highest` is how far the curriculum may take it."""
    told = [entry for entry in history if entry["episodes"] >= LEAST_EPISODES]
    if told and told[-1]["level"] >= highest and told[-1]["success"] >= MASTERED:
        return f"The agent has mastered it, and wins {told[-1]['success']:.0%} at the highest level that it may play."
    if len(told) >= _FLAT_PERIODS:
        first, *later = (entry["progress"] for entry in told[-_FLAT_PERIODS:])
        if max(later) < first + _LEAST_GAIN:
            return f"The agent has not got better at it in {len(later)} rounds."
    return ""


def has_changed(history: History, left: int) -> bool:
    """Whether the agent has forgotten a retired environment, or has begun to get further in it."""
    before = [entry for entry in history if entry["rollout"] <= left]
    since = history[len(before) :]
    if not (before and since and since[-1]["episodes"] >= 2 * LEAST_EPISODES):
        return False
    return abs(since[-1]["progress"] - before[-1]["progress"]) >= _CHANGE
