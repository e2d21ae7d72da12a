"""IceSlide: simulate momentum, and put slides that cannot be reversed in the right order.

The gems lie along one walk, so they can all be collected. A search over (cell, gems held) finds where a player can
rest with all of them, and the exit is one of those cells. The budget is the shortest win or one more. At the higher
levels there is no slack, the gems are many, and no way of always taking a nearest gem reaches the exit in time.
"""

import re
from collections import Counter
from collections.abc import Generator
from functools import cache
from itertools import product
from random import Random
from typing import Literal

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import DIRECTIONS, Cell, draw_grid, grid_cells, read_grid, shifted, steps_from

Table = dict[Cell, dict[str, list[Cell]]]  # for each stopping place and open direction, the cells that a slide enters


def slides_from(ice: set[Cell], start: Cell) -> dict[str, list[Cell]]:
    slides: dict[str, list[Cell]] = {}
    for way in DIRECTIONS:
        cell = start
        while (cell := shifted(cell, way)) in ice:
            slides.setdefault(way, []).append(cell)
    return slides


def slide_table(ice: set[Cell], start: Cell) -> Table:
    table: Table = {}
    stops = [start]
    for stop in stops:
        if stop not in table:
            table[stop] = slides_from(ice, stop)
            stops += [path[-1] for path in table[stop].values()]
    return table


class Search:
    """Breadth first over (stop, gems held). An int stands for many holdings at once: bit h is set for holding h."""

    def __init__(self, table: Table, start: Cell, gems: list[Cell]) -> None:
        bits = {gem: 1 << index for index, gem in enumerate(gems)}
        self.full = 2 ** len(gems) - 1
        self.moves = {
            stop: [(way, path[-1], [bits[cell] for cell in path if cell in bits]) for way, path in slides.items()]
            for stop, slides in table.items()
        }
        lacking = holdings_lacking(len(gems))
        self.layers = [{start: 1}]
        seen = dict.fromkeys(table, 0) | self.layers[0]
        while self.layers[-1]:
            layer: dict[Cell, int] = {}
            for stop, holdings in self.layers[-1].items():
                for _, end, found in self.moves[stop]:
                    after = holdings
                    for bit in found:
                        after = (after | after << bit) & lacking[bit] << bit
                    if new := after & ~seen[end]:
                        seen[end] |= new
                        layer[end] = layer.get(end, 0) | new
            self.layers.append(layer)

    def fewest_slides(self) -> dict[Cell, int]:
        """For each cell on which one can rest with all the gems, how soon."""
        return {stop: n for n, layer in enumerate(self.layers) for stop in layer if layer[stop] >> self.full}

    def route_to(self, goal: Cell) -> list[str]:
        route: list[str] = []
        place, held = goal, self.full
        for layer in reversed(self.layers[: self.fewest_slides()[goal]]):
            way, place, held = next(
                (way, stop, before)
                for stop, holdings in layer.items()
                for way, end, found in self.moves[stop]
                if end == place and held | sum(found) == held
                for taken in product(*((0, bit) for bit in found))
                if holdings >> (before := held - sum(taken)) & 1
            )
            route.append(way)
        return route[::-1]


@cache
def holdings_lacking(gems: int) -> dict[int, int]:
    """For each gem's bit, all the holdings without that gem."""
    return {2**index: (2**2**gems - 1) // (2**2**index + 1) for index in range(gems)}


def greedy_slides(search: Search) -> dict[Cell, int]:
    """Like `fewest_slides`, for a player who always heads for a nearest gem and breaks every tie in the best way."""
    (start,) = search.layers[0]

    @cache
    def steps(origin: Cell) -> dict[Cell, int]:
        return steps_from([origin], lambda stop: [end for _, end, _ in search.moves[stop]])

    fewest: dict[Cell, int] = {}
    spent = {(start, 0): 0}
    while spent:
        previous, spent = spent, {}
        for (origin, held), so_far in previous.items():
            nearest = len(search.moves)
            for stop, distance in steps(origin).items():
                if held == search.full:
                    fewest[stop] = min(so_far + distance, fewest.get(stop, so_far + distance))
                elif distance > nearest:
                    break
                for _, end, found in search.moves[stop]:
                    if found and (more := held | sum(found)) != held:
                        nearest, total = distance, so_far + distance + 1
                        spent[end, more] = min(total, spent.get((end, more), total))
    return fewest


def leading_to(table: Table, targets: set[Cell]) -> set[Cell]:
    """The stopping places from which one of the targets can be reached."""
    while more := {stop for stop in table.keys() - targets for path in table[stop].values() if path[-1] in targets}:
        targets = targets | more
    return targets


class IceSlide(Task):
    """You (@) are on ice. Each slide carries you in a straight line until a rock (#) or the edge stops you, and you
    collect every gem (*) that you cross or stop on. A slide must move you. Collect all the gems and come to rest on
    the exit (E); sliding over it does not count.

    Some slides are one-way, and leave you where only undo can bring you back to a gem or the exit. You lose if the
    budget runs out before you win.
    """

    revision = 2
    levels = Levels(
        size=(4, 5, 6, 6, 7, 8, 9, 10, 11, 12),
        gems=(1, 1, 2, 2, 3, 3, 5, 7, 9, 11),
        fewest_slides=(3, 4, 6, 7, 9, 10, 13, 17, 21, 27),
        most_slides=(5, 7, 10, 12, 14, 17, 21, 27, 34, 42),
        traps=(0, 0, 1, 1, 2, 2, 2, 2, 0, 0),  # not asked for without slack, where any wasted slide loses
        slack=(0, 0, 1, 1, 1, 1, 1, 1, 0, 0),  # on the smallest rinks, a spare slide lets wandering win
        detour=(0, 0, 0, 0, 0, 0, 0, 0, 1, 3),  # the fewest slides that taking a nearest gem each time must waste
        turns=(10, 12, 15, 17, 20, 22, 27, 33, 40, 48),
    ).up_to(20, size=14, gems=15, fewest_slides=39, most_slides=54, detour=5, turns=60)

    def generate(self, rng: Random) -> None:
        level = self.level
        self.size = level.size
        self.held: list[Cell] = []
        self.history: list[tuple[Cell, list[Cell]]] = []
        cells = grid_cells(self.size, self.size)
        passed_over = 0
        while True:
            ice = rng.sample(cells, round(0.82 * len(cells)))
            self.ice = set(ice)
            self.here = ice[0]
            table = slide_table(self.ice, self.here)
            self.gems = self.scatter_gems(rng, table) if len(table) > level.fewest_slides else []
            if not self.gems:
                continue
            search = Search(table, self.here, self.gems)
            fewest = search.fewest_slides()
            exits = [stop for stop, slides in fewest.items() if level.fewest_slides <= slides <= level.most_slides]
            if exits and level.detour:
                greedy = greedy_slides(search)
                exits = [stop for stop in exits if stop not in greedy or greedy[stop] >= fewest[stop] + level.detour]
            if exits := [stop for stop in exits if stop != self.here and stop not in self.gems]:
                self.exit = rng.choice(exits)
                self.budget = fewest[self.exit] + level.slack
                # Easing the demand for traps keeps a run of poor draws short.
                traps = level.traps - passed_over // 6
                if traps <= 0 or self.count_traps(table, search.route_to(self.exit)) >= traps:
                    return
                passed_over += 1

    def scatter_gems(self, rng: Random, table: Table) -> list[Cell]:
        """One gem in each stretch of a walk, on a cell that few slides cross. Nothing if the walk is too cramped."""
        trail = [self.here]
        visits = Counter(trail)
        for _ in range(self.level.most_slides):
            paths = list(table[trail[-1]].values())
            trail += min(rng.sample(paths, len(paths)), key=lambda path: visits[path[-1]])
            visits[trail[-1]] += 1
        cells = list(dict.fromkeys(trail))[1:]
        length = len(cells) // self.level.gems
        traffic = Counter(cell for slides in table.values() for path in slides.values() for cell in path)
        stretches = [cells[index * length : (index + 1) * length] for index in range(self.level.gems)]
        return sorted(min(rng.sample(part, length), key=traffic.__getitem__) for part in stretches if part)

    def count_traps(self, table: Table, route: list[str]) -> int:
        """How many of the slides on offer along the route cut the player off from a gem or the exit."""
        to_exit = leading_to(table, {self.exit})
        to_gem = {
            gem: leading_to(table, {stop for stop in table for path in table[stop].values() if gem in path})
            for gem in self.gems
        }
        place, traps = self.here, 0
        for way in route:
            for path in table[place].values():
                needed = [to_exit, *(stops for gem, stops in to_gem.items() if gem not in path)]
                traps += any(path[-1] not in stops for stops in needed)
            to_gem = {gem: stops for gem, stops in to_gem.items() if gem not in table[place][way]}
            place = table[place][way][-1]
        return traps

    def goal(self) -> str:
        return f"The exit is at row {self.exit[0]}, column {self.exit[1]}."

    def opening(self) -> str:
        left = [gem for gem in self.gems if gem not in self.held]
        symbols = dict.fromkeys(self.ice, ".") | dict.fromkeys(left, "*") | {self.exit: "E", self.here: "@"}
        picture = draw_grid(self.size, self.size, lambda cell: symbols.get(cell, "#"))
        return f"You are at row {self.here[0]}, column {self.here[1]}. Gems left: {len(left)}.\n{picture}"

    def report(self, event: str) -> Outcome:
        if self.budget == 1:
            return Outcome.lost(f"{event} The budget has run out. You lose.")
        return Outcome(f"{event} {self.opening()}", len(self.held) / (len(self.gems) + 1))

    @command("slide {direction}", cost=1)
    def slide(self, direction: Literal["up", "down", "left", "right"]) -> Outcome:
        """Slide up, down, left or right."""
        slides = slides_from(self.ice, self.here)
        if direction not in slides:
            return Outcome.refused(f"That way is blocked. You can slide: {', '.join(slides)}.")
        found = [gem for gem in self.gems if gem in slides[direction] and gem not in self.held]
        self.history.append((self.here, self.held))
        self.here, self.held = slides[direction][-1], sorted(self.held + found)
        if self.here == self.exit and len(self.held) == len(self.gems):
            return Outcome.won("You come to rest on the exit with every gem. You win.")
        return self.report(f"Gems collected on this slide: {len(found)}.")

    @command("undo", cost=1)
    def undo(self) -> Outcome:
        """Take back the latest slide that still stands, and put back its gems. Its cost is not refunded."""
        if not self.history:
            return Outcome.refused("There is no slide to take back. Slide first.")
        self.here, self.held = self.history.pop()
        return self.report("The slide is taken back.")


def solve(opening: str) -> Generator[str, str, None]:
    grid = read_grid(opening)
    row, column = re.findall(r"The exit is at row (\d+), column (\d+)", opening)[0]
    start = next(cell for cell, symbol in grid.items() if symbol == "@")
    table = slide_table({cell for cell, symbol in grid.items() if symbol != "#"}, start)
    gems = [cell for cell, symbol in grid.items() if symbol == "*"]
    for way in Search(table, start, gems).route_to((int(row), int(column))):
        yield f"slide {way}"
