"""`GymVerse/ALFWorld-v0`."""

import os
from functools import cached_property
from pathlib import Path
from typing import Any

from gymverse_envs.benchmarks.alfworld.games import SPLITS, find_games
from gymverse_envs.benchmarks.alfworld.oracle import plan
from gymverse_envs.benchmarks.alfworld.plays import ALFWorldPlay, NativePlay
from gymverse_envs.benchmarks.alfworld.rules import Game
from gymverse_envs.benchmarks.base import BenchmarkEnv, check_flag
from gymverse_envs.benchmarks.files import Location, Shared, as_path, data_folder
from gymverse_envs.core.errors import check_choice, require_extra


class _Split(Shared):
    def __init__(self, folder: Path, name: str) -> None:
        self.paths = find_games(folder, name)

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
        **arguments: Any,
    ) -> None:
        super().__init__(**arguments)
        check_choice("split", split, SPLITS)
        check_choice("engine", engine, ("native", "reference"))
        self._strict = check_flag("strict", strict)
        self._engine: type[ALFWorldPlay] = NativePlay
        if engine == "reference":
            require_extra("alfworld", "ALFWorld's reference engine", "alfworld", "textworld", "fast_downward")
            from gymverse_envs.benchmarks.alfworld.reference import ReferencePlay

            self._engine = ReferencePlay
        self._split = _Split.of(data_folder("alfworld", data_dir or os.environ.get("ALFWORLD_DATA") or None), split)
        self.num_tasks = len(self._split.paths)

    def _begin(self, task: int, options: dict[str, Any]) -> ALFWorldPlay:
        return self._engine(as_path(options["game"]) if "game" in options else self._split.paths[task], self._strict)

    def _by_difficulty(self) -> list[int]:
        return self._split.by_difficulty
