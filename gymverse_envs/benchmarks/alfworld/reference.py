"""The reference engine: the `alfworld` package's names on `textworld`'s PDDL environment."""

import os
import sys
import tempfile
import threading
import weakref
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any
from unittest.mock import patch

from textworld import EnvInfos
from textworld.envs.pddl import PddlEnv

from gymverse_envs.benchmarks.alfworld.games import damaged, read_game
from gymverse_envs.benchmarks.alfworld.plays import ALFWorldPlay
from gymverse_envs.core.outcome import Outcome

_LOCK = threading.RLock()
# Each engine maps its own copy of the planner's library, and unmapping one can crash the next. So they are used again.
_IDLE_ENGINES: list[Any] = []


class ReferencePlay(ALFWorldPlay):
    def __init__(self, path: Path, strict: bool) -> None:
        super().__init__(path, strict)
        file = read_game(path)
        self.task_type = file.task_type
        self._data = {"pddl_domain": file.domain, "grammar": file.grammar, "pddl_problem": file.problem}
        self._engine, self._state, self._release = self._start(EnvInfos(admissible_commands=True))
        self._opening = self._state.feedback
        self.instructions = file.task or self._opening

    def first_observation(self) -> str:
        return self._opening

    def _run(self, command: str) -> Outcome:
        with _alone():
            self._state, _, won = self._engine.step(command)
        return Outcome.won(self._state.feedback) if won else Outcome(self._state.feedback)

    def admissible_actions(self) -> tuple[str, ...]:
        return tuple(self._state.admissible_commands)

    def state_key(self) -> Hashable:
        facts = (fact for fact in self._state["_facts"] if not fact.name.startswith(("not_", "checked")))
        return self.instructions, tuple(sorted(map(str, facts)))

    def oracle(self) -> list[str]:
        _, state, release = self._start(EnvInfos(policy_commands=True))
        release()
        return list(state.policy_commands)

    def close(self) -> None:
        self._release()

    def _start(self, wanted: Any) -> tuple[Any, Any, Any]:
        with _alone():
            demangler = _demangler_class()
            engine = _IDLE_ENGINES.pop() if _IDLE_ENGINES else PddlEnv()
            engine.request_infos = wanted
            release = weakref.finalize(self, _IDLE_ENGINES.append, engine)
            try:
                engine.load(self._data)
                names = demangler(game_infos=engine._entity_infos)
                for entity in engine._entity_infos.values():
                    entity.name = names.demangle_alfred_name(entity.id)
                return engine, engine.reset(), release
            except (Exception, SystemExit) as error:
                raise damaged(self._path, error) from error


@contextmanager
def _alone() -> Iterator[None]:
    """The reference keeps global state, and overwrites `sys.argv`."""
    with _LOCK, patch.object(sys, "argv", list(sys.argv)):
        yield


@cache
def _demangler_class() -> Any:
    """Importing `alfworld` sets $ALFWORLD_DATA and makes that folder."""
    with patch.dict(os.environ, ALFWORLD_DATA=tempfile.gettempdir()):
        from alfworld.agents.utils.misc import Demangler
    return Demangler
