"""IceSlide: simulate momentum, and put slides that cannot be reversed in the right order.

The gems lie along one walk, so they can all be collected. A search over (cell, gems held) finds where a player can
rest with all of them, and the exit is one of those cells. The budget is the shortest win plus a slack.
"""

import re
from collections import Counter
from collections.abc import Generator
from random import Random
from typing import Literal

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import DIRECTIONS, Cell, draw_grid, grid_cells, read_grid, shifted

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


def shortest_routes(table: Table, start: Cell, gems: list[Cell]) -> dict[Cell, list[str]]:
    """A shortest route to each cell on which one can rest with all the gems."""
    bits = {gem: 1 << index for index, gem in enumerate(gems)}
    moves = {
        stop: [(way, path[-1], sum(bits.get(cell, 0) for cell in path)) for way, path in slides.items()]
        for stop, slides in table.items()
    }
    routes: dict[tuple[Cell, int], list[str]] = {(start, 0): []}
    queue = [(start, 0)]
    for stop, held in queue:
        for way, end, found in moves[stop]:
            if (state := (end, held | found)) not in routes:
                routes[state] = [*routes[stop, held], way]
                queue.append(state)
    return {stop: route for (stop, held), route in routes.items() if held == 2 ** len(gems) - 1}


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

    levels = Levels(
        size=(4, 5, 6, 6, 7, 8, 8, 9, 10, 10),
        gems=(1, 1, 2, 2, 3, 3, 4, 5, 5, 6),
        fewest_slides=(3, 4, 6, 7, 9, 10, 12, 14, 15, 17),
        most_slides=(5, 26),
        traps=(0, 0, 1, 1, 2, 2, 2, 3, 3, 3),
        slack=(2, 2, 2, 2, 2, 2, 2, 2, 1, 1),
        turns=(10, 32),
    ).up_to(20, size=14, gems=9, fewest_slides=30, most_slides=46, traps=5, slack=0, turns=52)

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
            routes = shortest_routes(table, self.here, self.gems) if self.gems else {}
            fitting = [stop for stop, route in routes.items() if level.fewest_slides <= len(route) <= level.most_slides]
            if exits := [stop for stop in fitting if stop != self.here and stop not in self.gems]:
                self.exit = rng.choice(exits)
                self.budget = len(routes[self.exit]) + level.slack
                # Easing the demand for traps keeps a run of poor draws short.
                if self.count_traps(table, routes[self.exit]) >= level.traps - passed_over // 6:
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
    for way in shortest_routes(table, start, gems)[int(row), int(column)]:
        yield f"slide {way}"
