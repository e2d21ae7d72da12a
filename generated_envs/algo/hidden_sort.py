"""HiddenSort: sort with few comparisons.

The budget is the worst case of binary insertion, which is always less than the number of pairs.
"""

import re
from collections.abc import Generator
from math import comb
from random import Random

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import labels


class HiddenSort(Task):
    """Some items look alike, but no two weigh the same. Compare them in pairs, then put them in order from the
    lightest to the heaviest. The budget is too small to compare every pair. You may give an order only once.
    """

    levels = Levels(items=(4, 5, 6, 7, 8, 10, 12, 15, 18, 22), turns=(8, 11, 14, 18, 21, 30, 38, 51, 66, 87))

    def generate(self, rng: Random) -> None:
        self.by_weight = labels(rng, self.level.items)
        self.items = sorted(self.by_weight)
        self.budget = sum(placed.bit_length() for placed in range(len(self.items)))
        self.known_heavier: dict[str, set[str]] = {item: set() for item in self.items}

    def goal(self) -> str:
        return f"Items: {' '.join(self.items)}."

    @command("compare {first} {second}", cost=1, first="items", second="items")
    def compare(self, first: str, second: str) -> Outcome:
        """Learn which of two items is lighter."""
        if first == second:
            return Outcome.refused("Compare two different items.")
        light, heavy = sorted((first, second), key=self.by_weight.index)
        for item, heavier in self.known_heavier.items():
            if item == light or light in heavier:
                heavier |= {heavy, *self.known_heavier[heavy]}
        settled_pairs = sum(map(len, self.known_heavier.values()))
        return Outcome(f"{light} is lighter than {heavy}.", settled_pairs / comb(len(self.items), 2))

    @command("order {items}", items="items")
    def order(self, items: list[str]) -> Outcome:
        """Give all the items, lightest first."""
        if sorted(items) != self.items:
            return Outcome.refused(f"Name each of the {len(self.items)} items exactly once.")
        if items == self.by_weight:
            return Outcome.won("That is the order. You win.")
        misplaced = sum(given != true for given, true in zip(items, self.by_weight, strict=True))
        return Outcome.lost(f"{misplaced} items are out of place. You lose.")


def solve(opening: str) -> Generator[str, str, None]:
    ordered: list[str] = []
    for item in re.findall(r"Items: (.*)\.", opening)[0].split():
        low, high = 0, len(ordered)
        while low < high:
            middle = (low + high) // 2
            reply = yield f"compare {item} {ordered[middle]}"
            low, high = (low, middle) if reply.startswith(f"{item} is lighter") else (middle + 1, high)
        ordered.insert(low, item)
    yield f"order {' '.join(ordered)}"
