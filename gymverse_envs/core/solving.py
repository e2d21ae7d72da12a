"""Solvers as players: text in, text out."""

import sys
from collections.abc import Callable, Generator
from functools import lru_cache
from typing import Any, Protocol

import gymnasium as gym
from gymnasium.envs.registration import load_env_creator

from gymverse_envs.core.errors import UsageError
from gymverse_envs.core.packs import installed
from gymverse_envs.core.registry import BENCHMARKS, MIXTURES, unknown_id
from gymverse_envs.core.task import Task

Solve = Callable[[str], Generator[str, str, None]]


class Solver(Protocol):
    """A benchmark's player for one episode, which can carry on from moves that were not its own."""

    def __call__(self, observation: str, played: str | None = None) -> str:
        """The next command. `played` is the command that led to the observation, if that was not the solver's."""


def solver(env_id: str, **arguments: Any) -> Callable[[str], str]:
    """A player for one episode of an environment. Call it with each observation to get the next command.

    A benchmark's `arguments` are those of `gym.make`, such as the `data_dir` with its training tasks.
    """
    if env_id in MIXTURES:
        raise UsageError(f'{env_id} is a mixture. Pass the id of the member in play: solver(info["env_id"]).')
    if env_id in BENCHMARKS:
        if not hasattr(load_env_creator(BENCHMARKS[env_id]), "solver"):
            raise UsageError(f"{env_id} has an oracle in place of a solver: env.unwrapped.oracle() gives its actions.")
        return _benchmark(env_id, *arguments.items()).solver()
    if env_id not in gym.registry:
        raise unknown_id(env_id)
    solve = find_solve(installed()[env_id].load()) if env_id in installed() else None
    if solve is None:
        raise UsageError(f"{env_id} has no solver, which is a function named solve beside a Task in a pack.")
    return SolverRun(solve)


@lru_cache(maxsize=1)  # so that its data is not read again for each episode
def _benchmark(env_id: str, *arguments: tuple[str, Any]) -> Any:
    return gym.make(env_id, **dict(arguments)).unwrapped


def find_solve(task: type[Task]) -> Solve | None:
    """A task's solver is the `solve` beside it."""
    return getattr(sys.modules[task.__module__], "solve", None)


class SolverRun:
    def __init__(self, solve: Solve) -> None:
        self._solve = solve
        self._moves: Generator[str, str, None] | None = None

    def __call__(self, observation: str) -> str:
        try:
            if self._moves is None:
                self._moves = self._solve(observation)
                return next(self._moves)
            return self._moves.send(observation)
        except StopIteration:
            raise RuntimeError("The solver has no move left. Make a new one for each episode.") from None
