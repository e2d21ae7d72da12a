"""`GymVerse/TextWorld-v0`."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from gymverse_envs.benchmarks.base import BenchmarkEnv
from gymverse_envs.benchmarks.files import Location, Shared, files_in
from gymverse_envs.benchmarks.textworld.making import KINDS, SPLITS, generated
from gymverse_envs.benchmarks.textworld.story import Story, winning_commands
from gymverse_envs.core.errors import UsageError, check_choice, check_count
from gymverse_envs.core.levels import BASE_LEVELS

_GAMES_PER_LEVEL = {"train": 100, "test": 10}


class _OwnGames(Shared):
    def __init__(self, *paths: Path) -> None:
        self.paths = paths
        for path in paths:
            if path.suffix != ".z8" or not path.with_suffix(".json").is_file():
                raise UsageError(f"{path} must be a .z8 file, with the .json file that TextWorld wrote beside it.")

    @cached_property
    def by_difficulty(self) -> list[int]:
        return sorted(range(len(self.paths)), key=lambda task: len(winning_commands(self.paths[task])))


class TextWorldEnv(BenchmarkEnv):
    """Cook a meal, collect a coin or find a treasure in a generated house, or play your own TextWorld games."""

    _env_id = "GymVerse/TextWorld-v0"
    _rewards = ("sparse", "score")

    def __init__(
        self,
        *,
        games: Location | Sequence[Location] | None = None,
        kind: str | None = None,
        split: str | None = None,
        games_per_level: int | None = None,
        **arguments: Any,
    ) -> None:
        super().__init__(**arguments)
        if games is not None and (kind, split, games_per_level) != (None, None, None):
            raise UsageError("kind, split and games_per_level are for generated games. Leave them out, or games.")
        self._kind, self._split = kind or "cooking", split or "train"
        check_choice("kind", self._kind, KINDS)
        check_choice("split", self._split, SPLITS)
        each = _GAMES_PER_LEVEL[self._split] if games_per_level is None else games_per_level
        self._own = None if games is None else _OwnGames.of(*files_in(games, "*.z8"))
        self.num_tasks = len(self._own.paths) if self._own else BASE_LEVELS * check_count("games_per_level", each)
        self.protocol = {"split": "your own games" if self._own else self._split, "scoring": "the game's own verdict"}

    @staticmethod
    def for_evaluation(given: Mapping[str, Any]) -> dict[str, Any]:
        return {} if given.get("games") else {"split": "test"}

    def _begin(self, task: int, options: dict[str, Any]) -> Story:
        number, level = divmod(task, BASE_LEVELS)
        return Story(self._own.paths[task] if self._own else generated(self._kind, self._split, level + 1, number))

    def _by_difficulty(self) -> list[int]:
        return (
            self._own.by_difficulty if self._own else sorted(range(self.num_tasks), key=lambda task: task % BASE_LEVELS)
        )
