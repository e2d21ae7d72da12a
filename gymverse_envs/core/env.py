"""A task as a Gymnasium environment: levels, feedback modes and the dense reward."""

from random import Random
from typing import Any

from gymverse_envs.core.episode_env import EpisodeEnv
from gymverse_envs.core.errors import UsageError, check_choice
from gymverse_envs.core.levels import check_level, check_level_of
from gymverse_envs.core.outcome import Outcome
from gymverse_envs.core.referee import Referee
from gymverse_envs.core.task import Task, top_of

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
        self._complexity = self._checked(complexity)
        self._terse = feedback == "terse"
        self._dense = reward == "dense"

    def _checked(self, level: object) -> int:
        """The level, if there is such a one."""
        raise NotImplementedError

    def _choose(self, seed: int, level: int) -> tuple[str, type[Task]]:
        raise NotImplementedError

    def _deal(self, seed: int, options: dict[str, Any]) -> Referee:
        level = self._complexity or 1
        for name, value in options.items():
            check_choice("A reset option", name, ("complexity",))
            level = self._checked(value)
        env_id, task_class = self._choose(seed, level)
        task = task_class(level)
        task.generate(Random(f"{task_class.__name__}/{level}/{seed}"))
        self._env_id, self._top, self._revision = env_id, top_of(task_class), task_class.revision
        self._complexity = level if self._top else 0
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
        self._task_class = task
        self._env_id = env_id or task.__name__
        super().__init__(**arguments)

    def _checked(self, level: object) -> int:
        if top := top_of(self._task_class):
            return check_level_of(self._env_id, top, level)
        if check_level(level) > 1:
            raise UsageError(f"{self._env_id} has no levels. Leave out complexity, or give its class `levels`.")
        return 1

    def _choose(self, seed: int, level: int) -> tuple[str, type[Task]]:
        return self._env_id, self._task_class
