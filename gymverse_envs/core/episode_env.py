"""What every environment of ours does alike, benchmarks included: seeds, turns, rewards paid once, and `info`."""

from collections.abc import Hashable
from random import Random
from typing import Any, Protocol

import gymnasium as gym
from gymnasium.error import ResetNeeded

from gymverse_envs.core.errors import check_choice, check_count
from gymverse_envs.core.levels import BASE_LEVELS
from gymverse_envs.core.outcome import Outcome
from gymverse_envs.core.replies import MAX_REPLY_CHARACTERS
from gymverse_envs.core.spaces import AnyText

_UNREAD = Outcome.refused(f"A reply must be text of at most {MAX_REPLY_CHARACTERS:,} characters.")


class Play(Protocol):
    """One episode's rules and state."""

    instructions: str
    max_turns: int

    def first_observation(self) -> str: ...

    def play(self, reply: str) -> tuple[str, Outcome]:
        """Return the command in its canonical spelling, or "" if none was found, and what came of it."""

    def admissible_actions(self) -> tuple[str, ...]: ...

    def sample_action(self, rng: Random) -> str: ...

    def state_key(self) -> Hashable: ...


class EpisodeEnv(gym.Env[str, str]):
    """Runs the play that `_deal` makes for each seed."""

    _env_id: str
    _complexity: int
    _top = BASE_LEVELS
    _revision = 1

    def __init__(self, max_turns: int | None, render_mode: str | None) -> None:
        check_choice("render_mode", render_mode, (None, "ansi"))
        self._own_limit = None if max_turns is None else check_count("max_turns", max_turns)
        self.render_mode = render_mode
        self.observation_space = AnyText()
        self.action_space = AnyText()
        self._play: Play | None = None

    def _deal(self, seed: int, options: dict[str, Any]) -> Play:
        """If this raises, the episode in progress goes on."""
        raise NotImplementedError

    def _worth(self, outcome: Outcome) -> float:
        """What the whole episode has earned once it reaches an outcome that is no win."""
        raise NotImplementedError

    def _shown(self, outcome: Outcome) -> str:
        return outcome.text

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[str, dict[str, Any]]:
        seed = None if seed is None else check_count("seed", seed, least=0)
        super().reset(seed=seed)
        if seed is None:
            seed = int(self.np_random.integers(2**63))
        self._play = play = self._deal(seed, options or {})
        self._seed = seed
        self._sampler: Random | None = None
        self._max_turns = self._own_limit or play.max_turns
        self._turn = 0
        self._paid = 0.0
        self._over = False
        self._observation = play.first_observation()
        return self._observation, self._info(play, success=False)

    def step(self, action: str) -> tuple[str, float, bool, bool, dict[str, Any]]:
        play = self._started()
        if self._over:
            raise ResetNeeded("The episode is over. Call reset() to start another.")
        is_readable = isinstance(action, str) and len(action) <= MAX_REPLY_CHARACTERS
        understood, outcome = play.play(action) if is_readable else ("", _UNREAD)
        self._turn += 1
        won = outcome.kind == "won"
        terminated = won or outcome.kind == "lost"
        truncated = not terminated and self._turn >= self._max_turns
        self._over = terminated or truncated
        self._observation = self._shown(outcome)
        info = self._info(play, success=won)
        info["action"] = understood
        info["valid"] = outcome.kind != "refused"
        earned, reward = 1.0 if won else self._worth(outcome), 0.0
        if earned > self._paid:
            reward, self._paid = earned - self._paid, earned
        return self._observation, reward, terminated, truncated, info

    def render(self) -> Any:
        """The latest observation."""
        self._started()
        return self._observation if self.render_mode == "ansi" else None

    def sample_action(self) -> str:
        """A random well-formed command. Drawing one leaves the episode as it was."""
        play = self._started()
        self._sampler = self._sampler or Random(f"sample/{self._seed}")
        return play.sample_action(self._sampler)

    def state_key(self) -> Hashable:
        """A summary of the true state, hidden parts included. It is for trainers: never show it to an agent."""
        state = self._started().state_key()
        return self._env_id, state

    def _started(self) -> Any:
        if self._play is None:
            raise ResetNeeded("Call reset() first.")
        return self._play

    def _info(self, play: Any, success: bool) -> dict[str, Any]:
        return {
            "env_id": self._env_id,
            "revision": self._revision,
            "complexity": self._complexity,
            "max_complexity": self._top,
            "turn": self._turn,
            "max_turns": self._max_turns,
            "instructions": play.instructions,
            "admissible_actions": () if self._over else play.admissible_actions(),
            "success": success,
        }
