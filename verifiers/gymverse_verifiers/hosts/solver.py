"""Hosts a solver. No episode is ever played in this process, so there is no state to peek at."""

import inspect
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from gymverse_envs.agents import solve_of
from gymverse_envs.core import SolverRun
from gymverse_verifiers.hosts.environment import ContractError
from gymverse_verifiers.hosts.loading import load, load_factory
from gymverse_verifiers.subjects import Subject

_MOST_COUNTED_LINES = 3_000_000
"""In one move. Counting makes a solver about ten times as slow."""


class SolverHost:
    facts = None

    def __init__(self, subject: Subject) -> None:
        found: Any = load(subject.solver) if subject.solver else solve_of(load_factory(subject)(), "")
        takes_opening = not subject.solver or inspect.isgeneratorfunction(found)  # our form, rather than a factory
        self._factory: Callable[[], Any] = partial(SolverRun, found) if takes_opening else found

    def move(self, observation: str, first: bool, count_lines: bool) -> tuple[str, int]:
        """The next action, and the lines of Python that it took to find."""
        lines = 0

        def count(frame: object, event: str, argument: object) -> Any:
            nonlocal lines
            lines += event == "line"
            if lines >= _MOST_COUNTED_LINES:
                sys.settrace(None)
            return count

        if first:
            self._player = self._factory()
        sys.settrace(count if count_lines else None)
        try:
            action = self._player(observation)
        finally:
            sys.settrace(None)
        if not isinstance(action, str):
            raise ContractError(f"gave a move of type {type(action).__name__}, not str")
        return action, lines
