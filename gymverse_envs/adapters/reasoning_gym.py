"""reasoning-gym's tasks, as episodes of one turn: `reasoning-gym:NAME`."""

from typing import Any

from gymverse_envs.adapters.generators import OwnGenerators
from gymverse_envs.core.errors import UsageError, require_extra, suggestion
from gymverse_envs.core.replies import without_reasoning


class ReasoningGymEnv:
    def __init__(self, name: str, **arguments: Any) -> None:
        require_extra("reasoning-gym", "reasoning-gym", "reasoning_gym")
        from reasoning_gym.factory import DATASETS

        if name not in DATASETS:
            raise UsageError(f"reasoning-gym has no {name!r}.{suggestion(name, DATASETS)}")
        self._name, self._arguments = name, arguments

    def reset(self, *, seed: int) -> tuple[str, dict[str, Any]]:
        from reasoning_gym import create_dataset

        with OwnGenerators(seed).in_use():
            self._tasks = create_dataset(self._name, seed=seed, size=1, **self._arguments)
            self._task = self._tasks[0]
        return self._task["question"], {}

    def step(self, reply: str) -> tuple[str, float, bool, bool, dict[str, Any]]:
        # Its own prompts ask for answer tags, and models that were trained on it write them.
        answer = without_reasoning(reply).rpartition("<answer>")[2].partition("</answer>")[0].strip()
        score = float(self._tasks.score_answer(answer, self._task))
        return "", score, True, False, {"success": score >= 1, "action": answer}
