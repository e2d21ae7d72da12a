"""Two faults for the correctness study to put into sound environments. `gymverse verify` finds both."""

from random import Random
from typing import Any

import gymnasium as gym

_Step = tuple[str, float, bool, bool, dict[str, Any]]


class RandomVerdict(gym.Wrapper[str, str, str, str]):
    """A broken answer check: a coin decides whether an episode is paid."""

    def __init__(self, id: str) -> None:
        super().__init__(gym.make(id))

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[str, dict[str, Any]]:
        self._coin = Random(seed)
        return super().reset(seed=seed, options=options)

    def step(self, action: str) -> _Step:
        observation, _, terminated, truncated, info = super().step(action)
        self._coin = Random(f"{self._coin.random()}{action}")  # so that the episodes of a group differ
        won = (terminated or truncated) and self._coin.random() < 0.5
        return observation, float(won), terminated, truncated, info | {"success": won}


class PaysForRefusals(gym.Wrapper[str, str, str, str]):
    """A reward that can be farmed: every refused reply earns a fifth of a win."""

    def __init__(self, id: str) -> None:
        super().__init__(gym.make(id))

    def step(self, action: str) -> _Step:
        observation, reward, terminated, truncated, info = super().step(action)
        return observation, float(reward) if info["valid"] else 0.2, terminated, truncated, info
