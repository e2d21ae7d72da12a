"""`GymVerse/WebShop-v0`."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from gymverse_envs.benchmarks.base import BenchmarkEnv, BenchmarkPlay
from gymverse_envs.benchmarks.files import Location, data_folder
from gymverse_envs.benchmarks.webshop.goals import KINDS, SPLITS
from gymverse_envs.benchmarks.webshop.scoring import Scorer, noun_source
from gymverse_envs.benchmarks.webshop.shop import Split, find_files
from gymverse_envs.benchmarks.webshop.solver import ShopSolver
from gymverse_envs.benchmarks.webshop.visit import Visit
from gymverse_envs.core.errors import check_choice
from gymverse_envs.core.solving import Solver


class WebShopEnv(BenchmarkEnv):
    """Search a shop, choose options and buy the product that an instruction describes."""

    _env_id = "GymVerse/WebShop-v0"
    _rewards = ("score", "sparse")

    def __init__(
        self,
        *,
        data_dir: Location | None = None,
        catalogue: str | None = None,
        split: str = "train",
        goals: str = "synthetic",
        observation_mode: str = "text",
        scoring: str = "original",
        nouns: str | Callable[[str], Sequence[str]] = "words",
        **arguments: Any,
    ) -> None:
        super().__init__(**arguments)
        check_choice("split", split, SPLITS)
        check_choice("goals", goals, KINDS)
        check_choice("observation_mode", observation_mode, ("text", "text_rich"))
        check_choice("scoring", scoring, ("original", "fixed"))
        if not callable(nouns):
            noun_source(nouns := str(nouns))
        self._scorer = Scorer(nouns, scoring == "fixed")
        self._rich = observation_mode == "text_rich"
        self._split = Split.of(find_files(data_folder("webshop", data_dir), catalogue), goals, split)
        self.num_tasks = len(self._split.goals)
        differences = ["products are ranked by bm25s and not Lucene", "prices are fixed"]
        differences += ["every word of a title counts as a noun"] * (nouns == "words")
        published = "as published" if scoring == "original" else 'scoring="fixed", which is not the published one'
        self.protocol = {
            "split": f"{split}, {goals} goals",
            "scoring": f"{published}; but {', and '.join(differences)}",
        }

    def solver(self) -> Solver:
        return ShopSolver()

    def _begin(self, task: int, options: dict[str, Any]) -> BenchmarkPlay:
        return Visit(self._split, task, self._scorer, self._rich)

    def _by_difficulty(self) -> np.ndarray:
        return self._split.by_difficulty
