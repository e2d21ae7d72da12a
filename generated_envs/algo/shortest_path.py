"""ShortestPath: search a graph that shows only where you look.

The budget covers every town that is no farther from the start than the target is, so Dijkstra's search fits it
however it breaks ties. It never covers the whole map. A win needs every nearer town expanded, so a lucky route does not
count. The target is chosen so that searches which keep no totals miss such a town, and so that several routes to it
come into view. From level 8, towns must also be expanded nearest first, so every move needs exact totals. The roads
seen always tell which is next: a cheapest route to the nearest unexpanded town passes through expanded towns only.
"""

import re
from collections.abc import Generator
from itertools import pairwise
from random import Random

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import cheapest_first, labels


class ShortestPath(Task):
    """Towns are joined by one-way roads, each with a toll of at least 1. Find a route with the lowest total toll.
    You see a town's roads only by expanding it, and the budget is too small to expand every town. A route may use
    only roads that you have seen. You may give a route only once. It wins only if it is a cheapest one and you have
    expanded every town that costs less to reach from the start than your destination does.
    """

    revision = 2
    levels = Levels(
        towns=(8, 9, 11, 13, 16, 20, 25, 32, 40, 50),
        roads=(3, 3, 3, 3, 3, 3, 3, 4, 4, 4),
        hops=(2, 2, 3, 4, 4, 5, 6, 7, 8, 10),
        top_toll=(7, 40),
        in_order=(0, 0, 0, 0, 0, 0, 0, 1, 1, 1),
        turns=(8, 10, 12, 16, 19, 24, 29, 37, 46, 56),
    ).up_to(20, towns=170, roads=7, hops=22, top_toll=99, turns=180)

    def generate(self, rng: Random) -> None:
        while not (journey := self.draw_map(rng)):
            pass
        self.lowest_toll, route, self.budget, self.worth_expanding = journey
        self.target = route[-1]
        self.expanded: set[str] = set()
        self.seen = sorted((self.start, self.target))

    def draw_map(self, rng: Random) -> tuple[int, list[str], int, list[str]] | None:
        """Draw the roads. If they suit a target: its toll, its route, the budget, and the towns nearer than it."""
        towns = labels(rng, self.level.towns)
        self.start = towns[0]
        self.roads = {town: self.random_roads(rng, towns, index) for index, town in enumerate(towns)}
        routes = list(cheapest_first(self.start, lambda town: self.roads[town].items()))
        self.totals = {route[-1]: toll for toll, route in routes}
        for toll, route in rng.sample(routes, len(routes)):
            budget = sum(other <= toll for other, _ in routes) - 1
            if len(route) > self.level.hops and budget <= len(routes) - 3:
                nearer = [way[-1] for other, way in routes if other < toll]
                if self.needs_totals(route[-1], set(nearer), budget):
                    return toll, route, budget, nearer
        return None

    def needs_totals(self, target: str, needed: set[str], budget: int) -> bool:
        """Whether routes compete, and expanding by first mention, by single tolls or by hops misses a needed town."""
        if sum(target in self.roads[town] for town in needed) < 2:
            return False
        for per_hop, per_toll in ((0, 0), (0, 1), (self.level.top_toll, 1)):
            hops, ranks, expanded = {self.start: 0}, {self.start: 0}, {target}
            while len(expanded) <= budget and (waiting := [town for town in ranks if town not in expanded]):
                town = min(waiting, key=ranks.__getitem__)
                expanded.add(town)
                for end, toll in self.roads[town].items():
                    rank = per_hop * hops.setdefault(end, hops[town] + 1) + per_toll * toll
                    ranks[end] = min(rank, ranks.get(end, rank))
            if needed <= expanded:
                return False
        return True

    def random_roads(self, rng: Random, towns: list[str], index: int) -> dict[str, int]:
        """Roads join towns that are near in a hidden order, which makes routes long."""
        nearby = towns[max(0, index - 2) : index] + towns[index + 1 : index + self.level.roads + 3]
        ends = rng.sample(nearby, min(len(nearby), self.level.roads))
        return {end: rng.randint(1, self.level.top_toll) for end in sorted(ends)}

    def goal(self) -> str:
        order = (
            " You lose at once if you expand a town while one that costs less to reach from the start is unexpanded."
        )
        return f"Travel from {self.start} to {self.target}.{order if self.level.in_order else ''}"

    @command("expand {town}", cost=1, town="seen")
    def expand(self, town: str) -> Outcome:
        """See the roads out of a town that you have heard of."""
        if self.level.in_order and any(
            total < self.totals[town] and other not in self.expanded for other, total in self.totals.items()
        ):
            return Outcome.lost(f"A town that costs less to reach than {town} is not expanded. You lose.")
        self.expanded.add(town)
        self.seen = sorted({*self.seen, *self.roads[town]})
        roads = ", ".join(f"to {end} for {toll}" for end, toll in self.roads[town].items())
        progress = len(self.expanded.intersection(self.worth_expanding)) / len(self.worth_expanding)
        return Outcome(f"Roads from {town}: {roads}.", progress)

    @command("route {towns}", towns="seen")
    def route(self, towns: list[str]) -> Outcome:
        """Give the towns of your route in order, with the first and the last."""
        if (towns[0], towns[-1]) != (self.start, self.target):
            return Outcome.refused(f"A route starts at {self.start} and ends at {self.target}.")
        for here, there in pairwise(towns):
            if here not in self.expanded or there not in self.roads[here]:
                return Outcome.refused(
                    f"You have seen no road from {here} to {there}. Use roads that expand has shown."
                )
        toll = sum(self.roads[here][there] for here, there in pairwise(towns))
        if not self.expanded.issuperset(self.worth_expanding):
            return Outcome.lost(f"A town that costs less to reach than {self.target} is not expanded. You lose.")
        if toll == self.lowest_toll:
            return Outcome.won(f"No route costs less than your {toll}. You win.")
        return Outcome.lost(f"Your route costs {toll}, and another costs less. You lose.")


def solve(opening: str) -> Generator[str, str, None]:
    start, target = re.findall(r"Travel from (\w+) to (\w+)", opening)[0]
    roads: dict[str, list[tuple[str, int]]] = {}
    for _, route in cheapest_first(start, roads.__getitem__):
        if route[-1] == target:
            yield f"route {' '.join(route)}"
            return
        reply = yield f"expand {route[-1]}"
        roads[route[-1]] = [(end, int(toll)) for end, toll in re.findall(r"to (\w+) for (\d+)", reply)]
