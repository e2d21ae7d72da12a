"""One episode of a game that TextWorld compiled."""

import re
import threading
import warnings
from collections.abc import Hashable
from pathlib import Path
from typing import Any

import textworld

from gymverse_envs.benchmarks.base import Replayed, command_in, tidied
from gymverse_envs.core.errors import UsageError, describe
from gymverse_envs.core.outcome import Outcome
from gymverse_envs.core.tools import BENCHMARK_TOOLS

_TOOLS = BENCHMARK_TOOLS["GymVerse/TextWorld-v0"]
_ONE_COMMAND = re.compile(r"(?!.*\bthen\b)[a-z0-9 '-]{1,150}")
# The interpreter also takes commands that write files, undo moves or print the hidden state. None is passed on.
_COMMON_VERBS = frozenset("north south east west n s e w get pick read search x l i wait goal".split())
_UNKNOWN = Outcome.refused("That is not one command with a verb that this game knows.")
_Z_VERSION, _Z_HEADER = 8, 0x40
_LOADING = threading.Lock()  # the parser of TextWorld's rules is shared


class Story(Replayed):
    max_turns = 100

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._path = path
        self._engine, self._state = _start(path, admissible_commands=True, moves=True)
        self._opening = self._state.feedback
        self.instructions = self._state.objective or self._opening

    def first_observation(self) -> str:
        return self._opening

    def play(self, reply: str) -> tuple[str, Outcome]:
        command = tidied(command_in(reply, _TOOLS, self._is_listed))
        if listed := next((known for known in self.admissible_actions() if known.lower() == command), ""):
            return listed, self.run(listed)
        verb = command.partition(" ")[0]
        if _ONE_COMMAND.fullmatch(command) and (verb in self._state.verbs or verb in _COMMON_VERBS):
            return command, self.run(command)
        return "", _UNKNOWN

    def _is_listed(self, text: str) -> bool:
        """The game's parser takes free text, so prose can be told from a command only by the list."""
        return tidied(text) in map(str.lower, self.admissible_actions())

    def _run(self, command: str) -> Outcome:
        before = self._state
        self._state = state = self._engine.step(command)[0]
        if state.won:
            return Outcome.won(state.feedback)
        if state.lost:
            return Outcome.lost(state.feedback, self._score())
        if (state.moves, state.score) == (before.moves, before.score):
            return Outcome.refused(state.feedback)
        return Outcome(state.feedback, self._score())

    def admissible_actions(self) -> tuple[str, ...]:
        return tuple(self._state.admissible_commands)

    def state_key(self) -> Hashable:
        return self.instructions, self._state.score, tuple(sorted(map(str, self._state["_facts"])))

    def extra_info(self) -> dict[str, Any]:
        return {"score": self._score()}

    def oracle(self) -> list[str]:
        return winning_commands(self._path)

    def close(self) -> None:
        self._engine.close()

    def _score(self) -> float:
        return 1.0 if self._state.won else min(1.0, max(0.0, self._state.score / (self._state.max_score or 1)))


def winning_commands(path: Path) -> list[str]:
    engine, state = _start(path)
    engine.close()
    return list(state.game.walkthrough or ())


def _start(path: Path, **wanted: bool) -> tuple[Any, Any]:
    try:
        _check_story(path.read_bytes())
        with _LOADING, warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Game .* is not fully supported")
            engine = textworld.start(str(path), textworld.EnvInfos(**wanted))
            engine.seed(1)
            return engine, engine.reset()
    except Exception as error:
        raise UsageError(f"The game {path} or its .json file is damaged. {describe(error):.200}") from error


def _check_story(story: bytes) -> None:
    """The interpreter ends the whole process on a damaged story, so its header's length and sum are checked first."""
    length, checksum = (int.from_bytes(story[place : place + 2]) for place in (0x1A, 0x1C))
    body = story[_Z_HEADER : 8 * length]
    if not body or story[0] != _Z_VERSION or len(story) < 8 * length or sum(body) % 0x10000 != checksum:
        raise ValueError("It is not a whole story file of version 8.")
