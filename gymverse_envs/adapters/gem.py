"""GEM's environments: `gem:ID`, or any subclass of its `Env`."""

import logging
import sys
from collections.abc import Callable, Mapping
from typing import Any

from gymverse_envs.adapters.generators import OwnGenerators
from gymverse_envs.core.errors import UsageError, require_extra, suggestion
from gymverse_envs.core.outcome import is_win
from gymverse_envs.core.replies import without_reasoning

_MARKS = ("\\boxed", "<answer>", "```")
_GAMES = "gem.envs.game_env."
"""These are known to pay 1 for a win, so an agent that never wins has a success rate too."""


def make_gem(env_id: str, **arguments: Any) -> Any:
    require_extra("gem", "GEM", "gem")
    logging.root.addHandler(hush := logging.NullHandler())  # or its import would switch on every library's log
    try:
        from gem.envs.registration import ENV_REGISTRY, make
    finally:
        logging.root.removeHandler(hush)
    if env_id not in ENV_REGISTRY:
        raise UsageError(f"GEM has no {env_id!r}.{suggestion(env_id, ENV_REGISTRY)}")
    with OwnGenerators().in_use():
        return make(env_id, **arguments)


def is_gems(env: object) -> bool:
    return isinstance(env, getattr(sys.modules.get("gem.core"), "Env", ()))


class GemEnv:
    """One that keeps a `complexity`, given to its constructor, has levels. It is made anew when the level changes."""

    def __init__(self, env: Any, make: Callable[..., Any]) -> None:
        self._env, self._make = env, make
        self._generators = OwnGenerators()
        self._rewards: list[float] = []

    def reset(self, *, seed: int, options: Mapping[str, Any] | None = None) -> tuple[str, dict[str, Any]]:
        self._generators, self._rewards = OwnGenerators(seed), []
        with self._generators.in_use():
            if options and options["complexity"] != self._env.complexity:
                self._env = self._make(complexity=options["complexity"])
            observation, info = self._env.reset(seed=seed % 2**32)
        own = {"instructions": observation, "complexity": getattr(self._env, "complexity", 0)}
        return _whole(observation, info), own | info

    def step(self, reply: str) -> tuple[str, float, bool, bool, dict[str, Any]]:
        action = without_reasoning(reply).strip()
        with self._generators.in_use():
            observation, reward, terminated, truncated, info = self._env.step(
                action if any(mark in action for mark in _MARKS) else f"\\boxed{{{action}}}"
            )
        if type(self._env).__module__.startswith(_GAMES):
            self._rewards.append(reward)
            info = {"success": is_win(None, self._rewards), **info}
        return _whole(observation, {} if terminated or truncated else info), reward, terminated, truncated, info

    def sample_random_action(self) -> str:
        with self._generators.in_use():
            return self._env.sample_random_action()


def _whole(observation: str, info: Mapping[str, Any]) -> str:
    """GEM keeps the board, and often the task itself, beside the observation."""
    return "\n".join(filter(None, (observation, info.get("suffix"))))
