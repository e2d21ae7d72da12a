"""A task as a Gymnasium environment: seeds, turns, rewards, feedback modes and `info`."""

from collections.abc import Hashable
from random import Random
from typing import Any

import gymnasium as gym
from gymnasium.error import ResetNeeded

from gymverse_envs.core.errors import UsageError, check_choice, check_count
from gymverse_envs.core.levels import check_level
from gymverse_envs.core.outcome import Outcome
from gymverse_envs.core.referee import Referee
from gymverse_envs.core.spaces import AnyText
from gymverse_envs.core.task import Task

_TERSE = {"won": "Won.", "lost": "Lost.", "refused": "Invalid."}
# Progress alone earns at most half of a win. Paying in multiples of a power of two keeps every sum exact.
_PROGRESS_SHARE = 0.5
_REWARD_UNIT = 2.0**-12


class EpisodeEnv(gym.Env[str, str]):
    """Plays the task that `_choose` picks for each seed."""

    metadata = {"render_modes": ["ansi"], "render_fps": 1, "raw_replies": True, "list_actions": False}  # noqa: RUF012

    def __init__(
        self,
        *,
        complexity: int = 1,
        feedback: str = "informative",
        reward: str = "sparse",
        max_turns: int | None = None,
        render_mode: str | None = None,
    ) -> None:
        check_choice("feedback", feedback, ("informative", "terse"))
        check_choice("reward", reward, ("sparse", "dense"))
        check_choice("render_mode", render_mode, (None, "ansi"))
        self._complexity = check_level(complexity)
        self._terse = feedback == "terse"
        self._dense = reward == "dense"
        self._own_limit = None if max_turns is None else check_count("max_turns", max_turns)
        self.render_mode = render_mode
        self.observation_space = AnyText()
        self.action_space = AnyText()
        self._referee: Referee | None = None

    def _choose(self, seed: int) -> tuple[str, type[Task]]:
        raise NotImplementedError

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[str, dict[str, Any]]:
        for name, value in (options or {}).items():
            check_choice("A reset option", name, ("complexity",))
            self._complexity = check_level(value)
        seed = None if seed is None else check_count("seed", seed, least=0)
        super().reset(seed=seed)
        if seed is None:
            seed = int(self.np_random.integers(2**63))
        self._referee = None
        self._env_id, task_class = self._choose(seed)
        task = task_class(self._complexity)
        task.generate(Random(f"{task_class.__name__}/{self._complexity}/{seed}"))
        self._referee = referee = Referee(task)
        self._seed = seed
        self._sampler: Random | None = None
        self._max_turns: int = self._own_limit or task.level.turns
        self._turn = 0
        self._paid = 0.0
        self._over = False
        self._observation = referee.first_observation()
        return self._observation, self._info(referee, success=False)

    def step(self, action: str) -> tuple[str, float, bool, bool, dict[str, Any]]:
        referee = self._started()
        if self._over:
            raise ResetNeeded("The episode is over. Call reset() to start another.")
        understood, outcome = referee.play(action)
        self._turn += 1
        terminated = outcome.kind in ("won", "lost")
        truncated = not terminated and self._turn >= self._max_turns
        self._over = terminated or truncated
        self._observation = _TERSE.get(outcome.kind, outcome.text) if self._terse else outcome.text
        info = self._info(referee, success=outcome.kind == "won")
        info["action"] = understood
        info["valid"] = outcome.kind != "refused"
        return self._observation, self._pay(outcome), terminated, truncated, info

    def render(self) -> Any:
        """The latest observation."""
        self._started()
        return self._observation if self.render_mode == "ansi" else None

    def sample_action(self) -> str:
        """A random well-formed command. Drawing one leaves the episode as it was."""
        referee = self._started()
        self._sampler = self._sampler or Random(f"sample/{self._seed}")
        return referee.sample_action(self._sampler)

    def state_key(self) -> Hashable:
        """A summary of the true state, hidden parts included. It is for trainers: never show it to an agent."""
        state = self._started().task.state_key()
        return self._env_id, state

    def _started(self) -> Referee:
        if self._referee is None:
            raise ResetNeeded("Call reset() first.")
        return self._referee

    def _pay(self, outcome: Outcome) -> float:
        earned = 0.0
        if outcome.kind == "won":
            earned = 1.0
        elif self._dense:
            earned = min(outcome.progress, 1.0) * _PROGRESS_SHARE // _REWARD_UNIT * _REWARD_UNIT
        if not earned > self._paid:
            return 0.0
        reward, self._paid = earned - self._paid, earned
        return reward

    def _info(self, referee: Referee, success: bool) -> dict[str, Any]:
        return {
            "env_id": self._env_id,
            "complexity": self._complexity,
            "turn": self._turn,
            "max_turns": self._max_turns,
            "instructions": referee.instructions,
            "admissible_actions": () if self._over else referee.admissible_actions(),
            "success": success,
        }


class TaskEnv(EpisodeEnv):
    """The environment of one `Task` class. It takes the same keyword arguments as `gym.make` does for our ids."""

    def __init__(self, task: type[Task], env_id: str | None = None, **arguments: Any) -> None:
        if not (isinstance(task, type) and issubclass(task, Task)):
            raise UsageError(f"TaskEnv takes a subclass of Task, not {task!r}.")
        super().__init__(**arguments)
        self.task_class = task
        self._env_id = env_id or task.__name__

    def _choose(self, seed: int) -> tuple[str, type[Task]]:
        return self._env_id, self.task_class
