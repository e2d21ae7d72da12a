"""Hosts the episodes, or the solvers, of all the environments of a pack. Each is imported when it is first played."""

import hashlib
from dataclasses import asdict
from typing import Any

from gymverse_envs import TaskEnv
from gymverse_envs.core import Listing, SolverRun, call_for, find_solve, own_tools, summary_of
from gymverse_verifiers.subjects import Subject


class PackHost:
    facts = None

    def __init__(self, subject: Subject) -> None:
        self._objects: dict[int, Any] = {}

    def use(self, key: int, method: str, arguments: list[Any], unused: list[int]) -> Any:
        for other in unused:
            self._objects.pop(other, None)
        return getattr(self, f"_{method}")(key, *arguments)

    def _make(self, key: int, listing: dict[str, str], arguments: dict[str, Any]) -> dict[str, Any]:
        task = Listing(**listing).load()
        self._objects[key] = env = TaskEnv(task, listing["env_id"], **arguments)
        return {"tools": own_tools(env), "summary": summary_of(task), "has_solver": find_solve(task) is not None}

    def _reset(self, key: int, seed: int, options: dict[str, Any] | None) -> Any:
        return self._objects[key].reset(seed=seed, options=options)

    def _step(self, key: int, action: str) -> Any:
        return self._objects[key].step(action)

    def _sample_action(self, key: int) -> str:
        return self._objects[key].sample_action()

    def _state_key(self, key: int) -> str:
        return hashlib.sha256(ascii(self._objects[key].state_key()).encode()).hexdigest()

    def _call_for(self, key: int, command: str) -> dict[str, Any] | None:
        call = call_for(self._objects[key], "", command)
        return asdict(call) if call else None

    def _make_solver(self, key: int, listing: dict[str, str]) -> None:
        solve = find_solve(Listing(**listing).load())
        assert solve is not None
        self._objects[key] = SolverRun(solve)

    def _solve(self, key: int, observation: str) -> str:
        return self._objects[key](observation)
