"""`GymVerse/ALFWorld-v0`."""

import os
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from gymverse_envs.benchmarks.alfworld.games import SPLITS, find_games
from gymverse_envs.benchmarks.alfworld.odds import load_odds
from gymverse_envs.benchmarks.alfworld.oracle import plan
from gymverse_envs.benchmarks.alfworld.plays import ALFWorldPlay, NativePlay
from gymverse_envs.benchmarks.alfworld.rules import Game
from gymverse_envs.benchmarks.alfworld.solver import HouseholdSolver, Odds
from gymverse_envs.benchmarks.base import BenchmarkEnv, check_flag
from gymverse_envs.benchmarks.files import Location, Shared, as_path, data_folder
from gymverse_envs.core.deadlines import untimed
from gymverse_envs.core.errors import UsageError, check_choice, require_extra
from gymverse_envs.core.solving import Solver


class _Split(Shared):
    def __init__(self, folder: Path, name: str) -> None:
        self.paths = find_games(folder, name)
        self._folder, self._name = folder, name

    @cached_property
    def odds(self) -> Odds:
        """From the games that this split's agent may train on. Without any, the solver searches in the listed order."""
        training = "disjoint_train" if self._name.startswith("disjoint_") else "train"
        with untimed():
            has_training = (self._folder / "json_2.1.1" / "train").is_dir()
            return load_odds(_Split.of(self._folder, training).paths) if has_training else {}

    @cached_property
    def by_difficulty(self) -> list[int]:
        """By the length of the oracle's plan, then by the number of places to search."""

        def difficulty(task: int) -> tuple[int, int]:
            game = Game(self.paths[task])
            return len(plan(game)), len(game.facts.get("receptacleatlocation", ()))

        return sorted(range(len(self.paths)), key=difficulty)


class ALFWorldEnv(BenchmarkEnv):
    """Find things in a household, clean, heat or cool them, and put them in their place."""

    _env_id = "GymVerse/ALFWorld-v0"
    _reset_options = ("task", "complexity", "game")

    def __init__(
        self,
        *,
        data_dir: Location | None = None,
        split: str = "train",
        engine: str = "native",
        strict: bool = False,
        remix: bool = False,
        **arguments: Any,
    ) -> None:
        super().__init__(**arguments)
        check_choice("split", split, SPLITS)
        check_choice("engine", engine, ("native", "reference"))
        self._strict = check_flag("strict", strict)
        self._remixes = check_flag("remix", remix)
        if remix and engine != "native":
            raise UsageError('remix needs engine="native".')
        self._engine: type[ALFWorldPlay] = NativePlay
        if engine == "reference":
            require_extra("alfworld", "ALFWorld's reference engine", "alfworld", "textworld", "fast_downward")
            from gymverse_envs.benchmarks.alfworld.reference import ReferencePlay

            self._engine = ReferencePlay
        self._split = _Split.of(_folder(data_dir), split)
        self.num_tasks = len(self._split.paths)
        scoring = "strict commands, as published" if strict else "lenient commands, which can only raise the score"
        self.protocol = {"split": f"{split}, remixed" if remix else split, "scoring": scoring}

    @staticmethod
    def for_evaluation(given: Mapping[str, Any]) -> dict[str, Any]:
        games = _folder(given.get("data_dir")) / "json_2.1.1"
        there = (split for split in ("valid_unseen", "valid_seen", "train") if (games / split).is_dir())
        return {"split": next(there, "valid_unseen"), "strict": True}

    def solver(self) -> Solver:
        return HouseholdSolver(self._split.odds)

    def _begin(self, task: int, options: dict[str, Any]) -> ALFWorldPlay:
        path = as_path(options["game"]) if "game" in options else self._split.paths[task]
        remix_seed = [int(self.np_random.integers(2**63))] if self._remixes else []
        return self._engine(path, self._strict, *remix_seed)

    def _by_difficulty(self) -> list[int]:
        return self._split.by_difficulty


def _folder(data_dir: Location | None) -> Path:
    return data_folder("alfworld", data_dir or os.environ.get("ALFWORLD_DATA") or None)
