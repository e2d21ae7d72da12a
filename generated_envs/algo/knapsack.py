"""Knapsack: tighten upper bounds until one load is proved the best.

Count each item at its appraisal if it has one, and else at its tag. Once the best load by those figures is wholly
appraised, no other can beat it, and only such a proof wins. The generator follows the chain of best loads, and in each
but the last it lowers the value of one item that no earlier load held. No load of the chain is tied, and the budget is
the number of items in the chain, so it is enough in whatever order a load's items are appraised.

From level 8 only the items of a leading load, one that is best by those figures, may be appraised, and any other
appraisal loses. Every item is marked down, by about as much as the gaps between loads, so the lead changes often and
only exact bounds follow it. The budget covers every item of every load that could ever lead.

Tags grow closer to ten times the weight with the level, so that the best load depends on how exactly it fills the bag
and not on which items look like bargains. Only the best loads by tags are searched, and an instance is kept only if
its best true value is above the tags of all the rest.
"""

import re
from bisect import bisect_right
from collections.abc import Generator
from functools import partial
from heapq import heappushpop
from itertools import accumulate
from operator import itemgetter
from random import Random

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import labels, listed

SHORTLIST = 40
TRIES_PER_DRAW = 4
STRICT_TRIES_PER_DRAW = 30
STRICT_RULE = (
    "A load leads if it fits and none that fits has a higher total, counting appraised items at their values and the "
    "rest at their tags. You lose if you appraise an item that is in no leading load at that moment.\n"
)


def total(figures: dict[str, int], load: list[str]) -> int:
    return sum(figures[item] for item in load)


def top_load(loads: list[list[str]], figures: dict[str, int]) -> list[str]:
    return max(loads, key=partial(total, figures))


def best_by_tags(weights: dict[str, int], prices: dict[str, int], capacity: int) -> list[list[str]]:
    """The shortlist of loads that fit, dearest first. Each joins two subsets, one from each half of the items."""
    halves = [[(0, 0, 0)], [(0, 0, 0)]]  # Each subset's weight, its tags, and its items as bits.
    for index, (item, weight) in enumerate(weights.items()):
        half, price, bit, room = halves[index % 2], prices[item], 1 << index, capacity - weight
        half += [(used + weight, tags + price, bits | bit) for used, tags, bits in half if used <= room]
    others = sorted(halves[1], key=itemgetter(0))
    sizes, ceilings = [used for used, _, _ in others], list(accumulate((tags for _, tags, _ in others), max))
    best = [(-1, 0)] * SHORTLIST
    for used, tags, bits in halves[0]:
        at = bisect_right(sizes, capacity - used) - 1
        while at >= 0 and tags + ceilings[at] > best[0][0]:
            heappushpop(best, (tags + others[at][1], bits | others[at][2]))
            at -= 1
    return [[item for index, item in enumerate(weights) if bits >> index & 1] for _, bits in sorted(best, reverse=True)]


class Knapsack(Task):
    """Pack the load with the highest total true value whose weight is at most the bag's capacity, and prove it best.
    Each item shows its weight and a price tag. Its true value is at least 1 and never above its tag, but may be far
    below it. The budget is too small to appraise every item.

    You may pack only once, with appraised items only, each at most once. You win if your load fits and no other that
    fits could be worth more, counting each unappraised item at its tag. Otherwise you lose.
    """

    revision = 2
    levels = Levels(
        items=(6, 7, 9, 11, 13, 15, 18, 21, 24, 26),
        lightest=(2, 2, 3, 4, 6, 10, 20, 40, 100, 300),
        heaviest=(6, 7, 9, 14, 20, 35, 65, 130, 330, 999),
        capacity=(8, 9, 14, 22, 33, 56, 110, 220, 560, 1700),
        spread=(15, 15, 15, 14, 12, 10, 9, 8, 7, 6),  # the most by which a tag differs from ten times the weight
        inflated=(1, 1, 2, 2, 2, 3, 3, 4, 4, 5),  # or one more
        appraisals=(5, 6, 7, 8, 9, 11, 13, 18, 21, 24),  # at most
        strict=(0, 0, 0, 0, 0, 0, 0, 1, 1, 1),
        greed_fails=(0, 0, 0, 1, 1, 1, 1, 0, 0, 0),
        turns=(8, 9, 10, 12, 14, 16, 18, 22, 25, 28),
    ).up_to(
        20,
        items=42,
        lightest=(400, 700, 1200, 2000, 4000, 8000, 20_000, 50_000, 150_000, 400_000),
        heaviest=(999, 1750, 3000, 5000, 9999, 20_000, 50_000, 125_000, 375_000, 999_999),
        capacity=(2100, 3900, 7300, 13_000, 28_000, 59_000, 157_000, 410_000, 1_300_000, 3_600_000),
        inflated=7,
        appraisals=40,
        turns=46,
    )

    def generate(self, rng: Random) -> None:
        level = self.level
        self.items: list[str] = sorted(labels(rng, level.items))
        self.capacity: int = level.capacity
        self.appraised: dict[str, int] = {}
        inflated = level.inflated + rng.choice((0, 1, 1))
        while True:
            self.weights: dict[str, int] = {item: rng.randint(level.lightest, level.heaviest) for item in self.items}
            self.prices: dict[str, int] = {
                item: 10 * weight + rng.randint(-level.spread, level.spread) for item, weight in self.weights.items()
            }
            self.loads = best_by_tags(self.weights, self.prices, self.capacity)
            self.load_prices = [total(self.prices, load) for load in self.loads]
            for _ in range(STRICT_TRIES_PER_DRAW if level.strict else TRIES_PER_DRAW):
                best = self.shade_values(rng) if level.strict else self.lower_values(rng, inflated)
                if best and not (level.greed_fails and self.yields_to_greed(best)):
                    return

    def lower_values(self, rng: Random, inflated: int) -> list[str] | None:
        """Set the true values, the budget and the items that a proof needs. Return the best load, unless this fails."""
        self.values: dict[str, int] = dict(self.prices)
        met: list[str] = []
        while True:
            worths = [total(self.values, load) for load in self.loads]
            worth = max(worths)
            load = self.loads[worths.index(worth)]
            new = [item for item in load if item not in met]
            met += new
            in_doubt = worths.count(worth) > 1 or worth <= total(self.prices, self.loads[-1])
            if in_doubt or not new or len(load) < 2 or len(met) > self.level.appraisals:
                return None
            if not inflated:
                self.budget = len(met)
                self.needed = [item for item in met if item in load or self.values[item] < self.prices[item]]
                return load
            item, inflated = rng.choice(new), inflated - 1
            self.values[item] = rng.randint(self.prices[item] // 5, 9 * self.prices[item] // 10)

    def shade_values(self, rng: Random) -> list[str] | None:
        """Like lower_values, but mark every item down a little, so that the lead changes many times."""
        most = max(2, self.load_prices[0] - self.load_prices[rng.randint(3, 2 * self.level.inflated)])
        self.values = {item: max(1, price - rng.randint(1, most)) for item, price in self.prices.items()}
        worth = max(total(self.values, load) for load in self.loads)
        rivals = [load for load, price in zip(self.loads, self.load_prices, strict=True) if price >= worth]
        self.budget = len({item for load in rivals for item in load})
        if len(rivals) == len(self.loads) or self.budget > self.level.appraisals:
            return None
        hopes, load, changes = dict(self.prices), rivals[0], 0
        self.needed = []
        while unknown := [item for item in load if item not in self.needed]:
            item = max(unknown, key=self.prices.__getitem__)
            self.needed.append(item)
            hopes[item] = self.values[item]
            previous, load = load, top_load(rivals, hopes)
            changes += previous != load
        return load if changes >= 2 * self.level.inflated else None

    def yields_to_greed(self, best: list[str]) -> bool:
        """Whether filling the bag greedily finds the best load, or a batch chosen beforehand holds its proof."""
        room, greedy = self.capacity, []
        for item in sorted(self.items, key=lambda item: -self.values[item] / self.weights[item]):
            if self.weights[item] <= room:
                room -= self.weights[item]
                greedy.append(item)
        by_tag = sorted(self.items, key=self.prices.__getitem__)
        orders = (
            by_tag,
            by_tag[::-1],
            sorted(self.items, key=lambda item: -self.prices[item] / self.weights[item]),
            sorted(self.items, key=lambda item: 10 * self.weights[item] - self.prices[item]),
            list(dict.fromkeys(item for load in self.loads for item in load)),
        )
        return sorted(greedy) == best or any(set(self.needed) <= set(order[: self.budget]) for order in orders)

    def share_proved(self) -> float:
        return sum(item in self.appraised for item in self.needed) / len(self.needed)

    def is_in_a_leading_load(self, item: str) -> bool:
        hopes = self.prices | self.appraised
        lead = total(hopes, top_load(self.loads, hopes))
        return any(item in load and total(hopes, load) == lead for load in self.loads)

    def goal(self) -> str:
        return f"{STRICT_RULE if self.level.strict else ''}Capacity: {self.capacity}."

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
        if self.level.strict and not self.is_in_a_leading_load(item):
            return Outcome.lost(f"Item {item} is in no leading load. You lose.")
        self.appraised[item] = value
        text = f"Item {item} (weight {self.weights[item]}, tag {self.prices[item]}) is worth {value}."
        return Outcome(text, self.share_proved())

    @command("notes")
    def notes(self) -> Outcome:
        """See the capacity, the items and your appraisals again."""
        return Outcome(f"{self.goal()}\n{self.opening()}", self.share_proved())

    @command("pack {items}", items="items")
    def pack(self, items: list[str]) -> Outcome:
        """Name all the items of your load. This ends the episode."""
        if len(set(items)) < len(items):
            return Outcome.refused("Name each item at most once.")
        if unknown := [item for item in items if item not in self.appraised]:
            return Outcome.refused(f"Pack only appraised items. You have not appraised {listed(unknown)}.")
        weight, value = total(self.weights, items), total(self.values, items)
        report = f"Your load weighs {weight} and is worth {value}."
        if weight > self.capacity:
            return Outcome.lost(f"{report} It is too heavy. You lose.")
        hopes = self.prices | self.appraised
        if any(total(hopes, load) > value for load in self.loads):
            return Outcome.lost(f"{report} Another that fits could be worth more. You lose.")
        return Outcome.won(f"{report} None that fits is worth more. You win.")


def solve(opening: str) -> Generator[str, str, None]:
    capacity = int(re.findall(r"Capacity: (\d+)", opening)[0])
    rows = re.findall(r"(\w+): weight (\d+), tag (\d+)", opening)
    weights = {name: int(weight) for name, weight, _ in rows}
    prices = {name: int(price) for name, _, price in rows}
    loads = best_by_tags(weights, prices, capacity)
    known: dict[str, int] = {}
    while True:
        load = top_load(loads, prices | known)
        unknown = [item for item in load if item not in known]
        if not unknown:
            break
        item = max(unknown, key=prices.__getitem__)
        reply = yield f"appraise {item}"
        known[item] = int(re.findall(r"is worth (\d+)", reply)[0])
    yield f"pack {' '.join(load)}"
