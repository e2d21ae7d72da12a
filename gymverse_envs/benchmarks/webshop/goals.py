"""Draw prices and goals as the original does after `random.seed(0)`.

The full catalogue has millions of synthetic goals, one for each combination of a product's options. So what is stored
is a block for each product, and a goal is worked out from its number.
"""

import zlib
from array import array
from math import prod
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np

from gymverse_envs.benchmarks.webshop.products import Product

KINDS = ("synthetic", "human")
SPLITS = ("train", "test", "all", "disjoint_train", "disjoint_test")

_TEST_GOALS = 500
_SHUFFLE_SEED = 233
_NO_CAP = 1_000_000
_CAPS = [10.0 * step for step in range(1, 100)]
_HELD_OUT_ONE_IN = 10


class Goal(NamedTuple):
    product: Product
    text: str
    attributes: list[str]
    options: dict[str, str] | list[str]
    """By name in a synthetic goal."""
    price_cap: float


class _Block(NamedTuple):
    product: int
    request: int
    size: int
    demands: int
    is_held_out: bool


class GoalWriter:
    """Is shown every product in order, then writes the prices and both kinds of goals."""

    def __init__(self) -> None:
        self._rng = Random(0)
        self._rng.getrandbits(32)  # the original has used one draw by the time it sets a price
        self._prices = array("d")
        self._blocks: dict[str, list[_Block]] = {kind: [] for kind in KINDS}

    def add(self, product: Product) -> None:
        number, held_out = len(self._prices), zlib.crc32(ascii(product.asin).encode()) % _HELD_OUT_ONE_IN == 0
        self._prices.append(self._rng.uniform(*product.prices) if len(product.prices) > 1 else product.prices[0])
        if product.instruction:
            size, demands = prod(map(len, product.options.values())), len(product.wanted) + len(product.options)
            self._blocks["synthetic"].append(_Block(number, 0, size, demands, held_out))
        for place, (_, attributes, options) in enumerate(product.requests):
            self._blocks["human"].append(_Block(number, place, 1, len(attributes) + len(options), held_out))

    def write(self, folder: Path) -> None:
        np.save(folder / "prices.npy", np.array(self._prices))
        after_prices = self._rng.getstate()
        for kind, listed in self._blocks.items():
            self._rng.setstate(after_prices)
            np.save(folder / f"{kind}_caps.npy", np.array([self._cap(self._prices[block.product]) for block in listed]))
            blocks = np.array(listed, dtype=np.int64).reshape(-1, len(_Block._fields))
            np.save(folder / f"{kind}_blocks.npy", blocks)
            sizes = blocks[:, _Block._fields.index("size")]
            np.save(folder / f"{kind}_starts.npy", np.cumsum(sizes) - sizes)
            shuffled = array("q", range(int(sizes.sum())))
            Random(_SHUFFLE_SEED).shuffle(shuffled)
            order = np.array(shuffled, dtype=np.int64)
            held_out = np.repeat(blocks[:, _Block._fields.index("is_held_out")].astype(bool), sizes)[order]
            np.save(folder / f"{kind}_all.npy", order)
            np.save(folder / f"{kind}_disjoint_train.npy", order[~held_out])
            np.save(folder / f"{kind}_disjoint_test.npy", order[held_out][:_TEST_GOALS])

    def _cap(self, price: float) -> float:
        above = [cap for cap in _CAPS if cap > price][:4]
        return max(self._rng.sample(above, 2)) if len(above) >= 2 else _NO_CAP


class GoalList:
    """The goals of one split."""

    def __init__(self, folder: Path, kind: str, split: str) -> None:
        def load(name: str) -> np.ndarray:
            return np.asarray(np.load(folder / f"{kind}_{name}.npy", mmap_mode="r"))

        self._blocks, self._starts, self._caps = load("blocks"), load("starts"), load("caps")
        part = {"test": slice(_TEST_GOALS), "train": slice(_TEST_GOALS, None)}.get(split)
        self._numbers = load("all")[part] if part else load(split)

    def __len__(self) -> int:
        return len(self._numbers)

    def product_of(self, task: int) -> int:
        return int(self._blocks[self._block_of(self._numbers[task])][0])

    def goal(self, task: int, product: Product, is_human: bool) -> Goal:
        place = self._block_of(self._numbers[task])
        cap = float(self._caps[place])
        limit = "" if cap == _NO_CAP else f", and price lower than {cap:.2f} dollars"
        if is_human:
            text, attributes, wishes = product.requests[_Block(*self._blocks[place]).request]
            return Goal(product, text + limit, attributes, wishes, cap)
        rest, chosen = int(self._numbers[task] - self._starts[place]), {}
        for name in sorted(product.options, reverse=True):
            rest, choice = divmod(rest, len(product.options[name]))
            chosen[name] = product.options[name][choice]
        options = dict(sorted(chosen.items()))
        listed = ", and ".join(f"{name}: {value}" for name, value in options.items())
        return Goal(product, f"{product.instruction}{listed and ' with '}{listed}{limit}", product.wanted, options, cap)

    def by_difficulty(self) -> np.ndarray:
        """By the number of attributes and options asked for."""
        demands = self._blocks[:, _Block._fields.index("demands")].astype(np.int16)
        return np.argsort(demands[self._block_of(self._numbers)], kind="stable")

    def _block_of(self, numbers: np.ndarray) -> np.ndarray:
        return np.searchsorted(self._starts, numbers, side="right") - 1
