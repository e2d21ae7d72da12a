"""What sets a benchmark apart from a generated environment: a fixed list of tasks, and an oracle."""

from collections.abc import Mapping, Sequence
from random import Random
from typing import Any, ClassVar

import numpy as np

from gymverse_envs.core.calls import ToolCall
from gymverse_envs.core.deadlines import untimed
from gymverse_envs.core.episode_env import EpisodeEnv, Play
from gymverse_envs.core.errors import UsageError, check_choice, check_count
from gymverse_envs.core.levels import BASE_LEVELS
from gymverse_envs.core.outcome import Outcome
from gymverse_envs.core.replies import IsCommand, read_reply
from gymverse_envs.core.tools import TextTool

MAX_COMMAND_CHARACTERS = 2000


class BenchmarkPlay(Play):
    def oracle(self) -> list[str]:
        """The commands that win from the start."""
        raise NotImplementedError

    def extra_info(self) -> dict[str, Any]:
        return {}

    def sample_action(self, rng: Random) -> str:
        return rng.choice(self.admissible_actions())

    def close(self) -> None:
        """Let go of what the garbage collector would not."""


class BenchmarkEnv(EpisodeEnv):
    metadata = {"render_modes": ["ansi"], "render_fps": 1, "raw_replies": True}  # noqa: RUF012
    _rewards: ClassVar[tuple[str, ...]] = ("sparse",)
    """The first is the default."""
    _reset_options: ClassVar[tuple[str, ...]] = ("task", "complexity")
    num_tasks: int
    protocol: dict[str, str]
    """The split and the scoring, as a report names them."""

    @staticmethod
    def for_evaluation(given: Mapping[str, Any]) -> dict[str, Any]:
        """Arguments that an evaluation adds unless they are given: held-out tasks, scored as published."""
        return {"split": "test"}

    def __init__(
        self,
        *,
        complexity: int | None = None,
        reward: str | None = None,
        max_turns: int | None = None,
        render_mode: str | None = None,
    ) -> None:
        reward = self._rewards[0] if reward is None else reward
        check_choice("reward", reward, self._rewards)
        super().__init__(max_turns, render_mode)
        self._complexity = 0 if complexity is None else _check_level(complexity)
        self._pays_score = reward == "score"

    def _begin(self, task: int, options: dict[str, Any]) -> BenchmarkPlay:
        raise NotImplementedError

    def _by_difficulty(self) -> Sequence[int] | np.ndarray:
        """All tasks, easiest first."""
        raise NotImplementedError

    def tasks_at(self, complexity: int) -> Sequence[int] | np.ndarray:
        """The tasks of one tenth of the split by difficulty. Where there are fewer than ten, levels share them."""
        level = _check_level(complexity)
        start, end = (self.num_tasks * tenths // BASE_LEVELS for tenths in (level - 1, level))
        with untimed():  # the first call sorts all tasks
            return self._by_difficulty()[start : max(end, start + 1)]

    def oracle(self) -> list[str]:
        """Actions that win the episode from its reset. They may rest on hidden state: never show them to an agent."""
        return self._started().oracle()

    def close(self) -> None:
        if self._play is not None:
            self._started().close()
            self._play = None

    def _deal(self, seed: int, options: dict[str, Any]) -> BenchmarkPlay:
        for name in options:
            check_choice("A reset option", name, self._reset_options)
        level = _check_level(options["complexity"]) if "complexity" in options else self._complexity
        if "task" in options:
            task = check_count("task", options["task"], 0, self.num_tasks - 1)
        else:
            pool = self.tasks_at(level) if level else range(self.num_tasks)
            task = int(pool[Random(f"task/{seed}").randrange(len(pool))])
        play = self._begin(task, options)
        self.close()
        self._complexity, self._task = level, -1 if "game" in options else task
        return play

    def _worth(self, outcome: Outcome) -> float:
        return outcome.progress if self._pays_score else 0.0

    def _info(self, play: BenchmarkPlay, success: bool) -> dict[str, Any]:
        return {**super()._info(play, success), "task": self._task, **play.extra_info()}


class Replayed(BenchmarkPlay):
    """A play whose engine cannot be pickled. A copy is made by starting afresh and playing the same commands."""

    def __init__(self, *arguments: object) -> None:
        self._arguments = arguments
        self._commands: list[str] = []

    def _run(self, command: str) -> Outcome:
        raise NotImplementedError

    def run(self, command: str) -> Outcome:
        self._commands.append(command)
        return self._run(command)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._arguments, list(self._commands)

    def __setstate__(self, commands: list[str]) -> None:
        for command in commands:
            self.run(command)


def command_in(reply: str, tools: Sequence[TextTool], is_command: IsCommand, own_tags: Sequence[str] = ()) -> str:
    """The command that a reply holds, or "". A tool call is spelled as its command."""

    def is_short_command(text: str) -> bool:
        return len(text) <= MAX_COMMAND_CHARACTERS and "\n" not in text and is_command(text)

    action = read_reply(reply, is_short_command, own_tags)
    if isinstance(action, ToolCall):
        form = next((tool.form for tool in tools if tool.name == action.name.strip().lower()), None)
        values = list(action.arguments.values())
        is_well_formed = len(values) == 1 and type(values[0]) in (str, int)
        action = form.format(values[0]) if form and is_well_formed else ""
    return action if len(action) <= MAX_COMMAND_CHARACTERS else ""


def tidied(command: str) -> str:
    """In lower case, with single spaces and no final full stop."""
    return " ".join(command.lower().split()).removesuffix(".").rstrip()


def check_flag(name: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise UsageError(f"{name} must be True or False, not {value!r}.")
    return value


def _check_level(value: object) -> int:
    return check_count("complexity", value, 1, BASE_LEVELS)
