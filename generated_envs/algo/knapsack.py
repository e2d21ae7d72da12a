"""Knapsack: tighten upper bounds until one load is proved the best.

Count each item at its appraisal if it has one, and else at its tag. Once the best load by those figures is wholly
appraised, no other can beat it, and only such a proof wins. The generator follows the chain of best loads, and in each
but the last it lowers the value of one item that no earlier load held. No load of the chain is tied, and the budget is
the number of items in the chain, so it is enough in whatever order a load's items are appraised.

From level 8 the markdowns are as slight as the gaps between loads, so their size does not show which items are out.
The best load holds a marked-down item that is met in an earlier load, and each other load of the chain falls just short
of it. The budget covers the whole chain, and the generator checks that it covers the solver too.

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
SLIGHT_TRIES_PER_DRAW = 30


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
        appraisals=(5, 6, 7, 8, 9, 11, 13, 15, 16, 18),  # at most
        slight=(0, 0, 0, 0, 0, 0, 0, 1, 1, 1),
        greed_fails=(0, 0, 0, 1, 1, 1, 1, 1, 1, 1),
        turns=(8, 9, 10, 12, 14, 16, 18, 20, 22, 24),
    ).up_to(
        20,
        items=42,
        lightest=(400, 700, 1200, 2000, 4000, 8000, 20_000, 50_000, 150_000, 400_000),
        heaviest=(999, 1750, 3000, 5000, 9999, 20_000, 50_000, 125_000, 375_000, 999_999),
        capacity=(2100, 3900, 7300, 13_000, 28_000, 59_000, 157_000, 410_000, 1_300_000, 3_600_000),
        inflated=7,
        appraisals=34,
        turns=40,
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
            self.tags = [total(self.prices, load) for load in self.loads]
            for _ in range(SLIGHT_TRIES_PER_DRAW if level.slight else TRIES_PER_DRAW):
                best = self.shade_values(rng) if level.slight else self.lower_values(rng, inflated)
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
        """Like lower_values, but choose the best load first, mark it down, and bring its rivals just below it."""
        place = rng.randint(1, 5)
        best = self.loads[place]
        shared = [item for item in best if any(item in load for load in self.loads[:place])]
        floor = self.tags[place + 4 * self.level.inflated] + 1
        ceiling = min(self.tags[place + self.level.inflated], self.tags[place] - 1)
        if not shared or floor > ceiling:
            return None
        worth = rng.randint(floor, ceiling)
        self.values = dict(self.prices)
        self.values[rng.choice(shared)] -= self.tags[place] - worth
        hopes = list(self.tags)
        met: list[str] = []
        while True:
            load = self.loads[hopes.index(max(hopes))]
            new = [item for item in load if item not in met]
            met += new
            if len(met) > self.level.appraisals:
                return None
            if load == best and not new:
                break
            if load != best and (excess := total(self.values, load) - worth) >= 0:
                if not (free := [item for item in new if item not in best]):
                    return None
                self.values[rng.choice(free)] -= excess + rng.randint(1, 3)
            for item in new:
                if markdown := self.prices[item] - self.values[item]:
                    hopes = [hope - markdown * (item in other) for hope, other in zip(hopes, self.loads, strict=True)]
        marked = [item for item in met if self.values[item] < self.prices[item]]
        self.budget = len(met)
        self.needed = [item for item in met if item in best or item in marked]
        if len(marked) <= self.level.inflated or min(self.values.values()) < 1:
            return None
        limits = [0, *(self.prices[item] - self.values[item] for item in marked)]
        if any(self.yields_to_limit(best, limit, sign) for sign in (0, -1, 1) for limit in limits):
            return None
        known: dict[str, int] = {}
        while unknown := [item for item in top_load(self.loads, self.prices | known) if item not in known]:
            item = max(unknown, key=self.prices.__getitem__)
            known[item] = self.values[item]
        return best if len(known) <= self.budget else None

    def yields_to_limit(self, best: list[str], limit: int, sign: int) -> bool:
        """Whether going down the loads by tags, and past those with a markdown above the limit, comes upon a proof.

        The sign orders the items of a load: as listed (0), dearest first (-1) or cheapest first (1).
        """
        seen: dict[str, int] = {}  # It may hold one item more than the budget, as a margin for similar rules.
        banned: set[str] = set()
        for load in self.loads:
            for item in sorted(load, key=lambda item: sign * self.prices[item]):
                if len(seen) <= self.budget and banned.isdisjoint(load):
                    seen[item] = self.values[item]
                    if self.prices[item] - seen[item] > limit:
                        banned.add(item)
        hopes, worth = self.prices | seen, total(self.values, best)
        return all(item in seen for item in best) and all(total(hopes, load) <= worth for load in self.loads)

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
