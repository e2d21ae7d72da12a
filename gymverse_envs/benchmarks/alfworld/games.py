"""Game files: finding those of a split, and reading one."""

import json
import os
import re
import zlib
from dataclasses import dataclass
from pathlib import Path

from gymverse_envs.benchmarks.files import missing_data
from gymverse_envs.core.errors import UsageError, describe

SPLITS = ("train", "valid_seen", "valid_unseen", "disjoint_train", "disjoint_test")

_GAME_FILE = "game.tw-pddl"
_HELD_OUT_ONE_IN = 10
_LEFT_OUT = ("movable", "Sliced")
_TASK = re.compile(r'Your task is to: (?:[^"\\]|\\.)*')
_TYPE_BY_GOAL = {"istoggled": "look", "isclean": "clean", "ishot": "heat", "iscool": "cool", "(=": "pick2"}


@dataclass(frozen=True)
class GameFile:
    path: Path
    domain: str
    grammar: str
    problem: str
    solvable: bool

    @property
    def task_source(self) -> str:
        """The task's sentence, as the grammar spells it."""
        return task[0] if (task := _TASK.search(self.grammar)) else ""

    @property
    def task(self) -> str:
        return json.loads(f'"{self.task_source}"')

    @property
    def task_type(self) -> str:
        goal = self.problem.rpartition("(:goal")[2].lower()
        return next((kind for mark, kind in _TYPE_BY_GOAL.items() if mark in goal), "pick")


def read_game(path: Path) -> GameFile:
    try:
        record = json.loads(path.read_bytes())
        texts = [record[key] for key in ("pddl_domain", "grammar", "pddl_problem")]
        solvable = bool(record["solvable"])
        if not all(isinstance(text, str) for text in texts):
            raise TypeError("Its domain, grammar and problem must be text.")
    except (OSError, ValueError, LookupError, TypeError, RecursionError) as error:
        raise damaged(path, error) from None
    return GameFile(path, texts[0], texts[1], texts[2], solvable)


def damaged(path: Path, error: BaseException) -> UsageError:
    return UsageError(f"The ALFWorld game {path} is damaged or missing. {describe(error):.200}")


def find_games(folder: Path, split: str) -> list[Path]:
    """The solvable games, in the order of their paths. Each is read, so that none is lost in silence."""
    if split.startswith("disjoint_"):
        games = [path for path in find_games(folder, "train") if _is_held_out(path) == (split == "disjoint_test")]
        if not games:
            raise UsageError(f'{folder} has too few training rooms for the split {split!r}. Try split="train".')
        return games
    root = folder / "json_2.1.1" / split
    found = [
        Path(place, _GAME_FILE)
        for place, _, files in os.walk(root, followlinks=True)
        if _GAME_FILE in files and not any(word in place.removeprefix(str(root)) for word in _LEFT_OUT)
    ]
    games = [path for path in sorted(found, key=str) if read_game(path).solvable]
    if not games:
        raise missing_data(f"A solvable ALFWorld game, as json_2.1.1/{split}/*/*/{_GAME_FILE},", folder, "alfworld")
    return games


def _is_held_out(game: Path) -> bool:
    """A task's folder ends in the number of its room."""
    return zlib.crc32(os.fsencode(game.parent.parent.name.rpartition("-")[2])) % _HELD_OUT_ONE_IN == 0
