"""HiddenSort: sort with few comparisons.

The budget is the worst case of binary insertion, which is always less than the number of pairs. At the
contrary levels an open comparison goes the way that settles less, and only a proved order wins. A method must then fit
the budget in its worst case, so lucky pivots and guesses do not help.
"""

import re
from collections.abc import Generator
from itertools import pairwise
from math import comb
from random import Random

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import labels

CONTRARY_RULES = (
    "The weights are not fixed in advance: the answers never contradict each other, but are chosen to tell you little. "
    "Your order wins only if all of it follows from the answers."
)


class HiddenSort(Task):
    """Some items look alike, but no two weigh the same. Compare them in pairs, then put them in order from the
    lightest to the heaviest. The budget is too small to compare every pair. You may give an order only once.
    """

    revision = 2
    levels = Levels(
        items=(5, 6, 7, 8, 9, 10, 12, 15, 18, 22),
        contrary=(0, 0, 0, 0, 0, 0, 1, 1, 1, 1),
        turns=(11, 14, 18, 21, 25, 30, 38, 51, 66, 87),
    )

    def generate(self, rng: Random) -> None:
        self.by_weight = labels(rng, self.level.items)
        self.items = sorted(self.by_weight)
        self.budget = sum(placed.bit_length() for placed in range(len(self.items)))
        self.known_heavier: dict[str, set[str]] = {item: set() for item in self.items}

    def goal(self) -> str:
        text = f"Items: {' '.join(self.items)}."
        return f"{CONTRARY_RULES}\n{text}" if self.level.contrary else text

    def standing(self, item: str) -> int:
        """How many items are known to be lighter than this one, less how many are known to be heavier."""
        return sum(item in heavier for heavier in self.known_heavier.values()) - len(self.known_heavier[item])

    def put_before(self, light: str, heavy: str) -> None:
        """Move the heavy item, and those known to be heavier, behind the light one. Earlier answers stay true."""
        end = self.by_weight.index(light) + 1
        moved = {heavy, *self.known_heavier[heavy]}
        self.by_weight[:end] = sorted(self.by_weight[:end], key=moved.__contains__)

    @command("compare {first} {second}", cost=1, first="items", second="items")
    def compare(self, first: str, second: str) -> Outcome:
        """Learn which of two items is lighter."""
        if first == second:
            return Outcome.refused("Compare two different items.")
        light, heavy = sorted((first, second), key=self.by_weight.index)
        if self.level.contrary and self.standing(light) > self.standing(heavy):  # Never so for a settled pair.
            light, heavy = heavy, light
            self.put_before(light, heavy)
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
        if self.level.contrary and any(heavy not in self.known_heavier[light] for light, heavy in pairwise(items)):
            return Outcome.lost("That order does not follow from the answers. You lose.")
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
