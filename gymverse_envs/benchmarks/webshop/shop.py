"""A catalogue with its index, prices and goals: built once on disk, and shared by every episode and process."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from gymverse_envs.benchmarks.files import Shared, Stamp, built_once, missing_data
from gymverse_envs.benchmarks.text_index import TextIndex, write_index
from gymverse_envs.benchmarks.webshop.goals import Goal, GoalList, GoalWriter
from gymverse_envs.benchmarks.webshop.products import Product, read_products
from gymverse_envs.core.errors import UsageError

_FORMAT = 1
_MOST_RESULTS = 50
_ITEMS, _ATTRIBUTES, _REQUESTS = "items_shuffle", "items_ins_v2", "items_human_ins.json"

Files = tuple[Stamp, Stamp, Stamp | None]


def find_files(folder: Path, catalogue: str | None) -> Files:
    found = sorted(path.name for path in folder.glob(f"{_ITEMS}*.json") if catalogue in (None, path.name))
    if not found:
        raise missing_data(f"WebShop's {catalogue or f'{_ITEMS}*.json'}", folder, "webshop")
    if len(found) > 1:
        raise UsageError(f'{folder} holds {" and ".join(found)}. Choose one, as in catalogue="{found[-1]}".')
    attributes = folder / found[0].replace(_ITEMS, _ATTRIBUTES)
    if not attributes.is_file():
        raise missing_data(f"WebShop's {attributes.name}", folder, "webshop")
    requests = folder / _REQUESTS
    return Stamp.of(folder / found[0]), Stamp.of(attributes), Stamp.of(requests) if requests.is_file() else None


class Shop(Shared):
    def __init__(self, files: Files) -> None:
        self.folder = built_once("webshop", _FORMAT, files, lambda folder: _build(folder, files))
        self._index = TextIndex(self.folder)
        self._prices = np.load(self.folder / "prices.npy", mmap_mode="r")

    def search(self, query: str) -> list[int]:
        return self._index.search(query, _MOST_RESULTS)

    def products(self, numbers: Sequence[int]) -> list[Product]:
        return [Product(*record) for record in self._index.records(numbers)]

    def price(self, number: int) -> float:
        return float(self._prices[number])


class Split(Shared):
    def __init__(self, files: Files, kind: str, name: str) -> None:
        if kind == "human" and files[2] is None:
            raise missing_data(f"WebShop's {_REQUESTS}", files[0].path.parent, "webshop")
        self.shop = Shop.of(files)
        self.goals = GoalList(self.shop.folder, kind, name)
        self._is_human = kind == "human"
        if not self.goals:
            raise UsageError(f'{files[0].path} has too few {kind} goals for the split {name!r}. Try split="all".')

    def goal(self, task: int) -> Goal:
        (product,) = self.shop.products([self.goals.product_of(task)])
        return self.goals.goal(task, product, self._is_human)

    @cached_property
    def by_difficulty(self) -> np.ndarray:
        return self.goals.by_difficulty()


def _build(folder: Path, files: Files) -> None:
    items, attributes, requests = files
    goals = GoalWriter()

    def entries() -> Iterator[tuple[str, Any]]:
        products = read_products(items.path, attributes.path, requests.path if requests else None)
        for product in tqdm(products, desc="Indexing WebShop", unit=" products", delay=3, leave=False):
            goals.add(product)
            yield product.searched_text, product

    if not write_index(folder, entries()):
        raise UsageError(f"{items.path} holds no product.")
    goals.write(folder)
