"""Generate a game with one of TextWorld's challenges, and keep it in the cache.

The work is done in a process of its own, with a fixed hash seed, so that a game is the same wherever it is made.
"""

import os
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path
from random import Random
from typing import Any

from gymverse_envs.benchmarks.files import built_once

KINDS = {"cooking": "tw-cooking", "coin": "tw-coin_collector", "treasure": "tw-treasure_hunter"}
SPLITS = ("train", "test")

_FORMAT = 1
_GAME_FILE = "game.z8"
_ATTEMPTS = 20
_COIN_LEVELS = (2, 4, 7, 10, 105, 108, 112, 210, 215, 220)
_COOKING_LEVELS = (
    # ingredients, of which to find, rooms, skills
    (1, 1, 1, ""),
    (1, 1, 1, "cut"),
    (1, 1, 1, "cut cook open"),
    (2, 2, 1, "cut cook open"),
    (1, 1, 6, "cut cook open"),
    (2, 2, 6, "cut cook open"),
    (3, 3, 6, "cut cook open"),
    (3, 3, 9, "cut cook open"),
    (3, 3, 12, "cut cook open"),
    (4, 4, 12, "cut cook open drop"),
)


def generated(kind: str, split: str, level: int, number: int) -> Path:
    def build(folder: Path) -> None:
        command = [sys.executable, "-m", __name__, kind, split, str(level), str(number), str(folder)]
        done = subprocess.run(command, env={**os.environ, "PYTHONHASHSEED": "0"}, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"TextWorld could not make a {kind} game. {done.stderr.strip()[-500:]}")

    recipe = kind, split, level, number, version("textworld")
    return built_once("textworld", _FORMAT, recipe, build) / _GAME_FILE


def _settings(kind: str, split: str, level: int) -> dict[str, Any]:
    if kind != "cooking":
        return {"level": _COIN_LEVELS[level - 1] if kind == "coin" else 3 * level}
    recipe, take, rooms, skills = _COOKING_LEVELS[level - 1]
    needed = {skill: skill in skills.split() for skill in ("cut", "cook", "open", "drop")}
    return {"recipe": recipe, "take": take, "go": rooms, "recipe_seed": 0, "split": split, **needed}


def _make(kind: str, split: str, level: int, number: int, folder: Path) -> None:
    import textworld
    from textworld.challenges import CHALLENGES
    from textworld.generator import QuestGenerationError, compile_game

    rng = Random(f"{kind}/{level}/{number}")
    for attempts_left in reversed(range(_ATTEMPTS)):
        options = textworld.GameOptions()
        options.seeds = 2 * rng.randrange(2**30) + SPLITS.index(split)
        options.path = str(folder / _GAME_FILE)
        try:
            compile_game(CHALLENGES[KINDS[kind]][1](_settings(kind, split, level), options), options)
            return
        except QuestGenerationError:
            if not attempts_left:
                raise


if __name__ == "__main__":
    _make(sys.argv[1], sys.argv[2], int(sys.argv[3]), int(sys.argv[4]), Path(sys.argv[5]))
