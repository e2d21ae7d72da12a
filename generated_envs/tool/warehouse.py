"""Warehouse: free stock through chains of shifts, while every other customer's claim stays covered.

Each ordered unit is planted with its own chain of held units that ends in its own free unit, so the order can always
be filled. All that is added later only widens the choice, and most of the added options take a unit that another chain
needs. A draw is kept only if taking the nearest free unit fails under several random orders and tie-breaks. At the top,
every customer has an added option and a chain's holders have no spare unit, so one wrong turn can starve a chain.

The budget covers a cheapest allocation, which has no cycle of shifts and so can be carried out from the far end.
Inspecting is free, and the turns allow a look at every bin.
"""

import re
from collections import Counter, deque
from collections.abc import Generator
from itertools import pairwise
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
        bins=(7, 7, 7, 8, 10, 12, 14, 17, 20, 23),
        lines=(2, 2, 2, 2, 3, 3, 4, 4, 5, 5),
        units=(2, 3, 4, 6, 7, 8, 10, 11, 14, 18),
        depth=(2, 2, 2, 2, 2, 3, 3, 3, 4, 4),
        shifts=(3, 3, 4, 5, 7, 9, 12, 16, 28, 48),
        bystanders=(1, 6),
        decoys=(2, 2, 3, 3, 4, 6, 9, 12, 24, 54),
        surplus=(1, 1, 1, 1, 0, 0, 0, 0, 0, 0),
        hasty_failures=(0, 0, 1, 1, 2, 2, 3, 5, 8, 8),
        spare=(1, 1, 1, 1, 0, 0, 0, 0, 0, 0),
        extra=(1, 1, 1, 1, 1, 1, 1, 1, 0, 0),  # the most units that a customer holds beyond those planted
        turns=(16, 17, 20, 25, 31, 37, 45, 54, 72, 100),
    )

    def generate(self, rng: Random) -> None:
        while True:
            self.stock_bins(rng)
            budget = len(allocate(self.order, self.accepts, self.held, self.free)[0]) + self.level.spare
            if all(self.haste_fails(rng, budget) for _ in range(self.level.hasty_failures)):
                break
        self.budget = budget
        self.needs = dict(self.order)
        self.seen_items = sorted({item for line in self.order for item in self.accepts[line]})
        self.seen_customers: list[str] = []

    def haste_fails(self, rng: Random, budget: int) -> bool:
        """Whether always taking the nearest free unit falls short, with lines and ties taken in a random order."""
        order = dict(rng.sample(list(self.order.items()), len(self.order)))
        claims = rng.sample(list(self.accepts.items()), len(self.accepts))
        accepts = {claim: rng.sample(items, len(items)) for claim, items in claims}
        shifts, picks = allocate(order, accepts, self.held, self.free, revise=False)
        return len(shifts) > budget or len(picks) < self.level.units

    def stock_bins(self, rng: Random) -> None:
        """Lay the bins out in layers. Lines accept only the top one, and no shift goes more than one layer down."""
        level = self.level
        items = rng.sample(ITEMS, level.bins)
        top, lower = items[: level.lines + 1], items[level.lines + 1 :]
        layers = [top, *(lower[start :: level.depth] for start in range(level.depth))]
        lines = list("ABCDE"[: level.lines])
        unit_lines = lines + rng.choices(lines, k=level.units - level.lines)
        rng.shuffle(unit_lines)
        self.order = {line: unit_lines.count(line) for line in lines}
        self.accepts = {line: sorted(rng.sample(top, 2)) for line in lines}
        self.free = dict.fromkeys(sorted(items), 0)
        lengths = Counter(rng.sample(list(range(1, level.units)) * level.depth, level.shifts - level.depth))
        lengths[0] = level.depth
        links: Counter[tuple[str, str]] = Counter()
        for unit, line in enumerate(unit_lines):
            chain = [rng.choice(layer) for layer in [self.accepts[line], *layers[1 : lengths[unit] + 1]]]
            links.update(pairwise(chain))
            self.free[chain[-1]] += 1
        for item in rng.choices(lower, k=level.surplus):
            self.free[item] += 1
        claims = [(list(link), units) for link, units in links.items()]
        claims += [([item], 1) for item in rng.sample(items, level.bystanders)]
        misleading = rng.sample(range(len(claims)), min(level.decoys, len(claims)))
        depth = {item: number for number, layer in enumerate(layers) for item in layer}
        self.held: Holdings = {}
        names = first_names(rng, min(len(claims), 32))
        if len(claims) > len(names):
            names = rng.sample([*names, *MORE_NAMES], len(claims))
        for index, name in enumerate(names):
            accepted, units = claims[index]
            if index in misleading:
                near = [item for item in items if item not in accepted and depth[item] - depth[accepted[0]] in (0, 1)]
                accepted.append(rng.choice(near))
            self.held[name] = {accepted[0]: units + rng.choice((0, 0, 0, level.extra))}
            self.accepts[name] = sorted(accepted)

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
