"""An episode of ALFWorld, on either engine."""

import re
from collections.abc import Hashable
from pathlib import Path
from typing import Any

from gymverse_envs.benchmarks.alfworld.household import Household
from gymverse_envs.benchmarks.alfworld.oracle import plan
from gymverse_envs.benchmarks.alfworld.rules import load_game
from gymverse_envs.benchmarks.base import Replayed, command_in, tidied
from gymverse_envs.benchmarks.files import Stamp
from gymverse_envs.core.errors import UsageError
from gymverse_envs.core.outcome import Outcome
from gymverse_envs.core.tools import BENCHMARK_TOOLS

_NOTHING = Outcome.refused("Nothing happens.")
_TOOLS = BENCHMARK_TOOLS["GymVerse/ALFWorld-v0"]
_VERBS = "go|open|close|take|put|move|use|heat|clean|cool|slice|examine|look|inventory|help"
_COMMAND = re.compile(rf"(?:{_VERBS})(?: [\w/ ]{{1,100}})?")
_ARTICLE = re.compile(r"\b(?:the|an?) ")
_WELL_FORMED = re.compile(rf"look|inventory|help|(?:{_VERBS})(?: to)?(?: [\w/ ]{{1,60}})? \w+ \d+")
_PLACING = re.compile(r"(?:put|move) (\w+ \d+) (?:in/on|in|on|into|onto|to) (\w+ \d+)")


def _is_command(text: str) -> bool:
    return bool(_WELL_FORMED.fullmatch(tidied(text)))


class ALFWorldPlay(Replayed):
    max_turns = 50
    task_type: str

    def __init__(self, path: Path, strict: bool, *more: object) -> None:
        super().__init__(path, strict, *more)
        self._path, self._strict = path, strict

    def play(self, reply: str) -> tuple[str, Outcome]:
        command, admissible = command_in(reply, _TOOLS, _is_command), self.admissible_actions()
        if command not in admissible and not self._strict:
            command = _ARTICLE.sub("", tidied(command))
            if placing := _PLACING.fullmatch(command):
                spellings = (f"put {placing[1]} in/on {placing[2]}", f"move {placing[1]} to {placing[2]}")
                command = next((spelling for spelling in spellings if spelling in admissible), command)
            if self._is_next_to(place := command.removeprefix("go to ")) and place != command:
                return command, self.run(f"examine {place}")
        if command in admissible:
            return command, self.run(command)
        return command if _COMMAND.fullmatch(command) else "", _NOTHING

    def _is_next_to(self, place: str) -> bool:
        """The original refuses to go to a receptacle that shares its spot with the one last gone to."""
        faced = next((one for one in reversed(self._commands) if one.startswith(("go to ", "examine "))), "")
        is_receptacle = f" {place}," in (room := self.first_observation()) or f" {place}." in room
        return is_receptacle and f"examine {place}" in self.admissible_actions() and not faced.endswith(f" {place}")

    def extra_info(self) -> dict[str, Any]:
        return {"task_type": self.task_type}


class NativePlay(ALFWorldPlay):
    def __init__(self, path: Path, strict: bool, remix_seed: int | None = None) -> None:
        super().__init__(path, strict, remix_seed)
        self._game = game = load_game(Stamp.of(path), remix_seed)
        self._household = Household(game)
        self.instructions, self.task_type = game.task, game.task_type

    def first_observation(self) -> str:
        return self._game.opening

    def _run(self, command: str) -> Outcome:
        feedback = self._household.do(command)
        return Outcome.won(feedback) if self._household.won else Outcome(feedback)

    def admissible_actions(self) -> tuple[str, ...]:
        return self._household.admissible

    def state_key(self) -> Hashable:
        return self.instructions, self._household.state_key()

    def oracle(self) -> list[str]:
        if not (commands := plan(self._game)):
            raise UsageError(f'The oracle finds no way to win {self._path}. With engine="reference", a planner tries.')
        return commands
