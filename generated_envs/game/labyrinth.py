"""Labyrinth: explore, remember the way, and come back to doors that have become passable.

The rooms form a tree, and each key lies before its lock. A depth-first explorer crosses each door at most three
times, which the turn limits allow for.
"""

import re
from collections.abc import Generator
from dataclasses import dataclass
from random import Random

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import cheapest_first, labels

Cell = tuple[int, int]
STEPS = {"north": (0, 1), "east": (1, 0), "south": (0, -1), "west": (-1, 0)}
COLOURS = ("red", "blue", "green", "gold", "white", "black")
SIGNS = ("sun", "moon", "star", "fish", "bird", "tree", "crown", "bell")


def beside(cell: Cell, direction: str) -> Cell:
    return cell[0] + STEPS[direction][0], cell[1] + STEPS[direction][1]


@dataclass
class Door:
    sign: str
    lock: str = ""


class Labyrinth(Task):
    """Walk through the rooms of a labyrinth to its exit. Every door bears a sign, and some signs mark a trap: going
    through such a door loses the game. A locked door lets you pass while you carry the key of its colour.
    """

    levels = Levels(
        rooms=(4, 5, 7, 9, 12, 15, 18, 22, 26, 30),
        locks=(1, 1, 1, 2, 2, 3, 3, 4, 5, 6),
        traps=(1, 20),
        deadly_signs=(1, 4),
        turns=(12, 15, 21, 28, 37, 47, 56, 69, 82, 95),
    )

    def generate(self, rng: Random) -> None:
        self.deadly = rng.sample(SIGNS, self.level.deadly_signs)
        path: list[Cell] = []
        while len(path) <= self.level.locks + 1:
            routes = self.dig(rng)
            path = max(routes.values(), key=len)
        self.here, self.exit = path[0], path[-1]
        self.names = dict(zip(routes, labels(rng, len(routes)), strict=True))
        self.carried: list[str] = []
        self.visited = {self.here}
        self.lying: dict[Cell, list[str]] = {cell: [] for cell in routes}
        gates = [path[index] for index in sorted(rng.sample(range(2, len(path)), self.level.locks))]
        for passed, (gate, colour) in enumerate(zip(gates, rng.sample(COLOURS, len(gates)), strict=True)):
            before = routes[gate][-2]
            next(door for way, door in self.doors[before].items() if beside(before, way) == gate).lock = colour
            stretch = [cell for cell, route in routes.items() if sum(lock in route for lock in gates) == passed]
            self.lying[rng.choice([cell for cell in stretch if cell not in path] or stretch)].append(colour)
        walls = [(cell, way) for cell in routes for way in STEPS if way not in self.doors[cell] and cell != self.exit]
        for cell, way in rng.sample(walls, min(len(walls), self.level.traps)):
            self.doors[cell][way] = Door(rng.choice(self.deadly))

    def dig(self, rng: Random) -> dict[Cell, list[Cell]]:
        """Grow a tree of rooms. Return the route from the first room to each."""
        safe = [sign for sign in SIGNS if sign not in self.deadly]
        routes = {(0, 0): [(0, 0)]}
        self.doors: dict[Cell, dict[str, Door]] = {(0, 0): {}}
        while len(routes) < self.level.rooms:
            cell = list(routes)[-1] if rng.random() < 0.6 else rng.choice(list(routes))
            way = rng.choice(list(STEPS))
            if (new := beside(cell, way)) not in routes:
                routes[new] = [*routes[cell], new]
                self.doors[cell][way] = door = Door(rng.choice(safe))
                self.doors[new] = {next(back for back in STEPS if beside(new, back) == cell): door}
        return routes

    def goal(self) -> str:
        return f"Signs of a trap: {', '.join(self.deadly)}."

    def opening(self) -> str:
        doors = [(way, self.doors[self.here][way]) for way in self.ways]
        shown = [f"{way} ({door.sign}{f', {door.lock} lock' if door.lock else ''})" for way, door in doors]
        text = f"Room {self.names[self.here]}. Doors: {', '.join(shown)}."
        text += "".join(f" A {colour} key lies here." for colour in self.keys_here)
        return text + (f" Your keys: {', '.join(self.carried)}." if self.carried else "")

    @property
    def ways(self) -> list[str]:
        return [way for way in STEPS if way in self.doors[self.here]]

    @property
    def keys_here(self) -> list[str]:
        return self.lying[self.here]

    @command("go {direction}", direction="ways")
    def go(self, direction: str) -> Outcome:
        """Go through a door: north, east, south or west."""
        door = self.doors[self.here][direction]
        if door.lock and door.lock not in self.carried:
            return Outcome.refused(f"That door is locked. Find and take the {door.lock} key first.")
        if door.sign in self.deadly:
            return Outcome.lost(f"The {door.sign} sign marked a trap. You lose.")
        self.here = beside(self.here, direction)
        self.visited.add(self.here)
        return Outcome.won("You reach the exit. You win.") if self.here == self.exit else self.look()

    @command("take {colour}", colour="keys_here")
    def take(self, colour: str) -> Outcome:
        """Pick up the key of that colour from this room."""
        self.keys_here.remove(colour)
        self.carried.append(colour)
        return self.look()

    def look(self) -> Outcome:
        return Outcome(self.opening(), (len(self.carried) / self.level.locks + len(self.visited) / len(self.doors)) / 2)


def solve(opening: str) -> Generator[str, str, None]:
    deadly = re.findall(r"Signs of a trap: (.*)\.", opening)[0].split(", ")
    locks: dict[Cell, dict[Cell, str]] = {}
    keys = {""}
    here, view = (0, 0), opening

    def passable(cell: Cell) -> list[tuple[Cell, int]]:
        return [(other, 1) for other, lock in locks[cell].items() if lock in keys]

    while True:
        doors = re.findall(r"(north|east|south|west) \((\w+)(?:, (\w+) lock)?\)", view)
        locks[here] = {beside(here, way): lock for way, sign, lock in doors if sign not in deadly}
        for colour in re.findall(r"A (\w+) key lies", view):
            yield f"take {colour}"
            keys.add(colour)
        for cell in next(path for _, path in cheapest_first(here, passable) if path[-1] not in locks)[1:]:
            view = yield f"go {next(way for way in STEPS if beside(here, way) == cell)}"
            here = cell
