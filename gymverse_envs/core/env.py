"""A task as a Gymnasium environment: levels, feedback modes and the dense reward."""

from random import Random
from typing import Any

from gymverse_envs.core.episode_env import EpisodeEnv
from gymverse_envs.core.errors import UsageError, check_choice
from gymverse_envs.core.levels import check_level
from gymverse_envs.core.outcome import Outcome
from gymverse_envs.core.referee import Referee
from gymverse_envs.core.task import Task

_TERSE = {"won": "Won.", "lost": "Lost.", "refused": "Invalid."}
# Progress alone earns at most half of a win. Paying in multiples of a power of two keeps every sum exact.
_PROGRESS_SHARE = 0.5
_REWARD_UNIT = 2.0**-12


class GeneratedEnv(EpisodeEnv):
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
        super().__init__(max_turns, render_mode)
        self._complexity = check_level(complexity)
        self._terse = feedback == "terse"
        self._dense = reward == "dense"

    def _choose(self, seed: int) -> tuple[str, type[Task]]:
        raise NotImplementedError

    def _deal(self, seed: int, options: dict[str, Any]) -> Referee:
        level = self._complexity or 1
        for name, value in options.items():
            check_choice("A reset option", name, ("complexity",))
            level = check_level(value)
        env_id, task_class = self._choose(seed)
        has_levels = hasattr(task_class, "levels")
        if level > 1 and not has_levels:
            raise UsageError(f"{env_id} has no levels. Leave out complexity, or give its class `levels`.")
        task = task_class(level)
        task.generate(Random(f"{task_class.__name__}/{level}/{seed}"))
        self._env_id, self._complexity = env_id, level if has_levels else 0
        return Referee(task)

    def _worth(self, outcome: Outcome) -> float:
        return min(outcome.progress, 1.0) * _PROGRESS_SHARE // _REWARD_UNIT * _REWARD_UNIT if self._dense else 0.0

    def _shown(self, outcome: Outcome) -> str:
        return _TERSE.get(outcome.kind, outcome.text) if self._terse else outcome.text


class TaskEnv(GeneratedEnv):
    """The environment of one `Task` class. It takes the same keyword arguments as `gym.make` does for our ids."""

    def __init__(self, task: type[Task], env_id: str | None = None, **arguments: Any) -> None:
        if not (isinstance(task, type) and issubclass(task, Task)):
            raise UsageError(f"TaskEnv takes a subclass of Task, not {task!r}.")
        super().__init__(**arguments)
        self._task_class = task
        self._env_id = env_id or task.__name__

    def _choose(self, seed: int) -> tuple[str, type[Task]]:
        return self._env_id, self._task_class
