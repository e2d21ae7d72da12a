"""Knapsack: tighten upper bounds until one load is proved the best.

Count each item at its appraisal if it has one, and else at its tag. Once the best load by those figures is wholly
appraised, no other can beat it. The generator rehearses that strategy and keeps only instances where it fits the
budget, from level 3 with appraisals to spare. The budget never covers all the items.
"""

import re
from collections.abc import Generator
from itertools import pairwise
from random import Random

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import labels


def total(figures: dict[str, int], load: list[str]) -> int:
    return sum(figures[item] for item in load)


def best_load(weights: dict[str, int], values: dict[str, int], capacity: int) -> list[str]:
    """A most valuable load. A score holds the value in its high bits and the items in its low bits, to break ties."""
    scores = [0] * (capacity + 1)
    for index, (item, weight) in enumerate(weights.items()):
        gain = (values[item] << len(weights)) | (1 << index)
        pairs = zip(scores[weight:], scores, strict=False)
        scores[weight:] = [without if without > rest + gain else rest + gain for without, rest in pairs]
    return [item for index, item in enumerate(weights) if (scores[capacity] >> index) & 1]


def next_appraisal(load: list[str], prices: dict[str, int], appraised: dict[str, int]) -> str | None:
    """The unappraised item of a load with the highest tag."""
    unknown = [item for item in load if item not in appraised]
    return max(unknown, key=prices.__getitem__) if unknown else None


class Knapsack(Task):
    """Pack the load with the highest total true value whose weight is at most the bag's capacity. Each item shows its
    weight and a price tag. Its true value is at least 1 and never above its tag, but may be far below it. The budget
    is too small to appraise every item.

    You may pack only once, with any items, appraised or not, each at most once. Any best load wins. A load that is
    too heavy, or worth less than another that fits, loses.
    """

    levels = Levels(
        items=(5, 6, 8, 10, 13, 17, 22, 28, 34, 40),
        lightest=(1, 1, 2, 2, 2, 3, 4, 6, 8, 11),
        heaviest=(5, 6, 7, 9, 11, 14, 18, 24, 32, 40),
        capacity=(7, 9, 12, 17, 25, 38, 60, 90, 135, 190),
        spread=(50, 46, 42, 38, 30, 22, 15, 10, 6, 4),
        inflated=(1, 2, 2, 3, 3, 4, 5, 6, 7, 8),
        changes=(1, 1, 1, 2, 2, 3, 4, 5, 6, 8),
        greed_fails=(0, 0, 0, 1, 1, 1, 1, 1, 1, 1),
        appraisals=(4, 5, 6, 8, 9, 12, 14, 16, 18, 20),
        spare=(0, 0, 1, 1, 1, 2, 2, 1, 1, 0),
        turns=(8, 9, 10, 12, 14, 16, 18, 20, 22, 24),
    )

    def generate(self, rng: Random) -> None:
        self.items: list[str] = sorted(labels(rng, self.level.items))
        self.capacity: int = self.level.capacity
        self.budget = self.level.appraisals
        self.appraised: dict[str, int] = {}
        while True:
            by_tags = self.draw_items(rng)
            best = best_load(self.weights, self.values, self.capacity)
            self.best_value: int = total(self.values, best)
            self.first_bound: int = total(self.prices, by_tags)
            tags_mislead = total(self.values, by_tags) < self.best_value < self.first_bound
            too_plain = len(best) < 2 or (self.level.greed_fails and self.greedy_value() == self.best_value)
            if tags_mislead and not too_plain and self.plays_well(by_tags):
                return

    def draw_items(self, rng: Random) -> list[str]:
        """Draw weights, tags and true values, and return the best load by tags, which holds some inflated ones."""
        level = self.level
        self.weights: dict[str, int] = {item: rng.randint(level.lightest, level.heaviest) for item in self.items}
        self.prices: dict[str, int] = {
            item: weight * rng.randint(100 - level.spread, 100 + level.spread) // 10
            for item, weight in self.weights.items()
        }
        by_tags = best_load(self.weights, self.prices, self.capacity)
        inflated = rng.sample(by_tags, min(len(by_tags), (level.inflated + 2) // 3))
        inflated += rng.sample([item for item in self.items if item not in inflated], level.inflated - len(inflated))
        self.values: dict[str, int] = {}
        for item, price in self.prices.items():
            if item in inflated:
                self.values[item] = rng.randint(max(1, price // 5), 2 * price // 3)
            else:
                self.values[item] = price - rng.choice((0, rng.randint(1, 1 + price // 20)))
        return by_tags

    def greedy_value(self) -> int:
        room, value = self.capacity, 0
        for item in sorted(self.items, key=lambda item: -self.values[item] / self.weights[item]):
            if self.weights[item] <= room:
                room, value = room - self.weights[item], value + self.values[item]
        return value

    def plays_well(self, by_tags: list[str]) -> bool:
        """Whether the solver's strategy fits the budget, and has to change its load often enough."""
        known: dict[str, int] = {}
        loads = [by_tags]
        while item := next_appraisal(loads[-1], self.prices, known):
            if len(known) == self.level.appraisals - self.level.spare:
                return False
            known[item] = self.values[item]
            if known[item] < self.prices[item]:
                loads.append(best_load(self.weights, self.prices | known, self.capacity))
        return bool(sum(before != after for before, after in pairwise(loads)) >= self.level.changes)

    def gap_closed(self) -> float:
        """How far the appraisals have brought the optimistic bound down to the true optimum."""
        hopes = self.prices | self.appraised
        bound = total(hopes, best_load(self.weights, hopes, self.capacity))
        return (self.first_bound - bound) / (self.first_bound - self.best_value)

    def goal(self) -> str:
        return f"Capacity: {self.capacity}."

    def opening(self) -> str:
        lines = []
        for item in self.items:
            worth = f", worth {self.appraised[item]}" if item in self.appraised else ""
            lines.append(f"{item}: weight {self.weights[item]}, tag {self.prices[item]}{worth}")
        return "\n".join(lines)

    @command("appraise {item}", cost=1, item="items")
    def appraise(self, item: str) -> Outcome:
        """Learn the true value of an item that you have not yet appraised."""
        value = self.values[item]
        if item in self.appraised:
            return Outcome.refused(f"You already know that {item} is worth {value}. Appraise another item, or pack.")
        self.appraised[item] = value
        text = f"Item {item} (weight {self.weights[item]}, tag {self.prices[item]}) is worth {value}."
        return Outcome(text, self.gap_closed())

    @command("notes")
    def notes(self) -> Outcome:
        """See the capacity, the items and your appraisals again."""
        return Outcome(f"{self.goal()}\n{self.opening()}", self.gap_closed())

    @command("pack {items}", items="items")
    def pack(self, items: list[str]) -> Outcome:
        """Name all the items of your load. This ends the episode."""
        if len(set(items)) < len(items):
            return Outcome.refused("Name each item at most once.")
        weight, value = total(self.weights, items), total(self.values, items)
        report = f"Your load weighs {weight} and is worth {value}."
        if weight > self.capacity:
            return Outcome.lost(f"{report} It is too heavy. You lose.")
        if value < self.best_value:
            return Outcome.lost(f"{report} Another that fits is worth more. You lose.")
        return Outcome.won(f"{report} None that fits is worth more. You win.")


def solve(opening: str) -> Generator[str, str, None]:
    capacity = int(re.findall(r"Capacity: (\d+)", opening)[0])
    rows = re.findall(r"(\w+): weight (\d+), tag (\d+)", opening)
    weights = {name: int(weight) for name, weight, _ in rows}
    prices = {name: int(price) for name, _, price in rows}
    known: dict[str, int] = {}
    load = best_load(weights, prices, capacity)
    while item := next_appraisal(load, prices, known):
        reply = yield f"appraise {item}"
        known[item] = int(re.findall(r"is worth (\d+)", reply)[0])
        load = best_load(weights, prices | known, capacity)
    yield f"pack {' '.join(load)}"
