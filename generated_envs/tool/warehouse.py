"""Warehouse: free stock through chains of shifts, while every other customer's claim stays covered.

Each bin has a hidden price, and the prices are the dual solution that proves one allocation cheapest: a line takes its
cheaper item, a customer moves only to their cheapest item and only down in price, and stock is left over only at price
0. Any other choice that raises the price paid overruns the budget. Every customer lists three items, every bin has
two holders, and lines and free stock lie at all prices, so neither a list nor a distance shows which choice is right.
More can be freed than the order needs, and from level 3 taking the nearest free unit fails in a random order of lines.

The budget is that of a cheapest allocation, which has no cycle of shifts and so can be carried out from the far end.
Inspecting is free, and the turns allow a look at every bin.
"""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, deque
from collections.abc import Generator
from random import Random

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import first_names

Move = tuple[str, str, str]  # a claim (a line or a customer), the item it gives up, and the item it takes
Holdings = dict[str, dict[str, int]]  # units by customer and item
ITEMS = (
    "bolt rivet screw nail clamp hinge washer spring gasket valve pipe cable "
    "fuse hook latch bracket pin dowel rope tape glue wire peg staple"
).split()
MORE_NAMES = "Abe Bea Cleo Dev Ella Finn Gail Hugo Ida Jill Kai Lola Milo Nia Otto Pia Rex Sue Ted Uma Vic Wes".split()


def allocate(
    order: dict[str, int], accepts: dict[str, list[str]], held: Holdings, free: dict[str, int], revise: bool = True
) -> tuple[list[Move], list[tuple[str, str]]]:
    """The shifts and one-unit picks of a cheapest allocation, given that each customer starts in one bin.

    This is successive shortest paths. Without `revise` it is a hasty player, who never rethinks an earlier unit.
    """
    home = {customer: item for customer, units in held.items() for item in units}
    plan = {claim: Counter(held.get(claim, {})) for claim in accepts}
    takers = {item: [claim for claim in accepts if item in accepts[claim]] for item in free}
    left = dict(free)
    for line in Counter(order).elements():
        best: dict[str, tuple[int, list[Move]]] = {item: (0, [(line, "", item)]) for item in accepts[line]}
        queue = deque(best)
        while queue:
            source = queue.popleft()
            cost, path = best[source]
            for claim in takers[source]:
                if plan[claim][source] and (revise or source == home.get(claim)):
                    for target in accepts[claim]:
                        total = cost + (source == home.get(claim)) - (target == home.get(claim))
                        if target not in best or total < best[target][0]:
                            best[target] = total, [*path, (claim, source, target)]
                            queue.append(target)
        if ends := [item for item in best if left[item]]:
            end = min(ends, key=lambda item: best[item][0])
            left[end] -= 1
            for claim, source, target in best[end][1]:
                plan[claim][target] += 1
                if source:
                    plan[claim][source] -= 1
    shifts = [(name, home[name], item) for name in held for item in plan[name].elements() if item != home[name]]
    return shifts, [(line, item) for line in order for item in plan[line].elements()]


class Warehouse(Task):
    """Fill every line of your order exactly, with any mix of the items it accepts, then ship. Each item has one bin.
    You may pick only free units, not those that customers hold. Shifting a customer's unit onto a free unit of another
    item they accept frees the old one. Picks cannot be undone, and shipping an incomplete order loses. You can name
    only items and customers that you have seen.
    """

    revision = 2
    levels = Levels(
        bins=(7, 8, 9, 10, 12, 14, 17, 19, 22, 24),
        lines=(2, 2, 3, 3, 4, 6, 9, 10, 12, 15),
        units=(2, 3, 4, 5, 7, 10, 15, 18, 22, 27),
        top_price=(3, 3, 3, 4, 4, 5, 6, 6, 7, 7),
        most_held=(1, 1, 1, 1, 2, 2, 2, 2, 2, 2),
        shifts=(3, 3, 4, 6, 8, 12, 18, 22, 27, 33),  # the fewest that an order may need
        hasty_failures=(0, 0, 1, 1, 2, 3, 4, 4, 4, 4),
        turns=(16, 18, 22, 26, 34, 44, 62, 72, 86, 100),
    )

    def generate(self, rng: Random) -> None:
        level = self.level
        while True:
            budget = self.stock_bins(rng)
            if (
                level.shifts <= budget <= level.turns - level.bins - level.units - 3
                and self.has_excess()
                and all(self.haste_fails(rng, budget) for _ in range(level.hasty_failures))
            ):
                break
        self.budget = budget
        names = first_names(rng, min(len(self.held), 32))
        if len(self.held) > len(names):
            names = rng.sample([*names, *MORE_NAMES], len(self.held))
        for number, name in enumerate(names):
            self.held[name], self.accepts[name] = self.held.pop(str(number)), self.accepts.pop(str(number))
        self.needs = dict(self.order)
        self.seen_items = sorted({item for line in self.order for item in self.accepts[line]})
        self.seen_customers: list[str] = []

    def has_excess(self) -> bool:
        """Whether a larger order could get more units, so that freeing all that can be freed wastes shifts."""
        larger = {line: units + 1 for line, units in self.order.items()}
        return len(allocate(larger, self.accepts, self.held, self.free)[1]) > self.level.units

    def haste_fails(self, rng: Random, budget: int) -> bool:
        """Whether always taking the nearest free unit falls short, with lines and ties taken in a random order."""
        order = dict(rng.sample(list(self.order.items()), len(self.order)))
        claims = rng.sample(list(self.accepts.items()), len(self.accepts))
        accepts = {claim: rng.sample(items, len(items)) for claim, items in claims}
        shifts, picks = allocate(order, accepts, self.held, self.free, revise=False)
        return len(shifts) > budget or len(picks) < self.level.units

    def stock_bins(self, rng: Random) -> int:
        """Pass the order's demand down the prices, leave free what no holder passes on, and count the shifts.

        Each claim then gets one more item, often one with free stock that another claim needs.
        """
        level = self.level
        items = rng.sample(ITEMS, level.bins)
        ladder = [place * (level.top_price + 1) // level.bins for place in range(level.bins)]
        price = dict(zip(items, ladder, strict=True))

        def priced(low: int, high: int, home: str = "") -> list[str]:
            return [item for item in items[bisect_left(ladder, low) : bisect_right(ladder, high)] if item != home]

        lines = list("ABCDEFGHIJKLMNO"[: level.lines])
        unit_lines = lines + rng.choices(lines, k=level.units - level.lines)
        self.order = {line: unit_lines.count(line) for line in lines}
        self.accepts: dict[str, list[str]] = {}
        self.free = dict.fromkeys(sorted(items), 0)
        floor: dict[str, int] = {}  # for each claim, the price from which a further item does not help it
        for line, taken in zip(lines, rng.sample(priced(1, level.top_price - 1), level.lines), strict=True):
            self.accepts[line], floor[line] = [taken], price[taken] + 1
            self.free[taken] += self.order[line]
        self.held: Holdings = {}
        shifts = 0
        for home in reversed(items):
            here = price[home]
            for _ in range(2):
                number, units = str(len(self.held)), rng.randint(1, level.most_held)
                if here and units <= self.free[home] and rng.random() < 0.85:
                    taken = rng.choice(priced(here - rng.choice((1, 1, 2)), here - 1))
                    floor[number] = price[taken] + 1
                    self.free[home] -= units
                    self.free[taken] += units
                    shifts += units
                else:
                    taken, floor[number] = rng.choice(priced(here - 1, here, home)), min(here, level.top_price - 1)
                self.held[number], self.accepts[number] = {home: units}, [home, taken]
            if not here:
                self.free[home] += rng.randint(0, 2)
        for claim, accepted in self.accepts.items():
            wrong = [item for item in priced(floor[claim], floor[claim] + 2) if item not in accepted]
            accepted += rng.choices(wrong, [6 if self.free[item] else 1 for item in wrong])
            accepted.sort()
        return shifts

    def goal(self) -> str:
        return "\n".join(f"Line {line} needs {units}, {self.acceptance(line)}." for line, units in self.order.items())

    def acceptance(self, claim: str) -> str:
        return f"accepts {'only ' if len(self.accepts[claim]) == 1 else ''}{', '.join(self.accepts[claim])}"

    def share_picked(self) -> float:
        return 1 - sum(self.needs.values()) / sum(self.order.values())

    @command("inspect {item}", item="seen_items")
    def inspect(self, item: str) -> Outcome:
        """See a bin's free units, who holds the rest, and what they accept."""
        holders = sorted(name for name, units in self.held.items() if units.get(item))
        self.seen_customers = sorted({*self.seen_customers, *holders})
        self.seen_items = sorted({*self.seen_items, *(other for name in holders for other in self.accepts[name])})
        rows = [f"{name} holds {self.held[name][item]}, {self.acceptance(name)}." for name in holders]
        return Outcome("\n".join([f"Bin {item}: free {self.free[item]}.", *rows]), self.share_picked())

    @command(
        "shift {customer} {source} {target}",
        cost=1,
        customer="seen_customers",
        source="seen_items",
        target="seen_items",
    )
    def shift(self, customer: str, source: str, target: str) -> Outcome:
        """Move one unit that a customer holds from item SOURCE to item TARGET."""
        units = self.held[customer]
        if not units.get(source):
            return Outcome.refused(f"{customer} holds no {source}. Inspect a bin to see who holds its units.")
        if target == source or target not in self.accepts[customer]:
            return Outcome.refused(f"The target must be another accepted item. {customer} {self.acceptance(customer)}.")
        if not self.free[target]:
            return Outcome.refused(f"No {target} is free. Free one first, or choose another target.")
        units[source] -= 1
        units[target] = units.get(target, 0) + 1
        self.free[source] += 1
        self.free[target] -= 1
        holdings = ", ".join(f"{number} {item}" for item, number in sorted(units.items()) if number)
        stock = f"Free: {self.free[source]} {source}, {self.free[target]} {target}."
        return Outcome(f"{customer} now holds {holdings}. {stock}", self.share_picked())

    @command("pick {line} {item} {count}", line="order", item="seen_items", count=lambda _, rng: rng.randint(1, 3))
    def pick(self, line: str, item: str, count: int) -> Outcome:
        """Take free units for a line, no more than it still needs."""
        if item not in self.accepts[line]:
            return Outcome.refused(f"Line {line} {self.acceptance(line)}. Pick one of those.")
        if not 1 <= count <= min(self.free[item], self.needs[line]):
            limits = f"what is free ({self.free[item]}) and what the line still needs ({self.needs[line]})"
            return Outcome.refused(f"The count must be at least 1, and at most {limits}.")
        self.free[item] -= count
        self.needs[line] -= count
        text = f"Line {line} still needs {self.needs[line]}. Free: {self.free[item]} {item}."
        return Outcome(text, self.share_picked())

    @command("ship")
    def ship(self) -> Outcome:
        """Send the order. This ends the episode."""
        if short := [line for line, units in self.needs.items() if units]:
            return Outcome.lost(f"Lines not filled: {', '.join(short)}. You lose.")
        return Outcome.won("The order ships complete. You win.")


def solve(opening: str) -> Generator[str, str, None]:
    lines = re.findall(r"Line (\w) needs (\d+), accepts ([\w, ]+)\.", opening)
    order = {line: int(units) for line, units, _ in lines}
    accepts = {line: accepted.split(", ") for line, _, accepted in lines}
    held: Holdings = {}
    free: dict[str, int] = {}
    while unread := [item for items in accepts.values() for item in items if item not in free]:
        reply = yield f"inspect {unread[0]}"
        free[unread[0]] = int(re.findall(r"free (\d+)", reply)[0])
        for name, units, accepted in re.findall(r"(\w+) holds (\d+), accepts (?:only )?([\w, ]+)\.", reply):
            held[name], accepts[name] = {unread[0]: int(units)}, accepted.split(", ")
    shifts, picks = allocate(order, accepts, held, free)
    while shifts:
        customer, source, target = next(move for move in shifts if free[move[2]])
        shifts.remove((customer, source, target))
        free[source] += 1
        free[target] -= 1
        yield f"shift {customer} {source} {target}"
    for (line, item), count in Counter(picks).items():
        yield f"pick {line} {item} {count}"
    yield "ship"
