"""Labyrinth: explore, keep a map, and carry each key to its door by a shortest way.

The rooms lie in wings, and each lock leads to the next wing or, at last, to the exit. A wing holds the key to the next
lock, which may be in an earlier wing. Exploring is cheap, but a key allows no wrong step, and its way has too many
forks to guess. The turn limit covers a depth-first tour of each wing, the walk back to its key, and the key's way.
"""

import re
from collections.abc import Generator
from dataclasses import dataclass
from random import Random

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import labels, steps_from

Cell = tuple[int, int]
Links = dict[Cell, list[Cell]]  # for each room, the rooms behind its safe doors
STEPS = {"north": (0, 1), "east": (1, 0), "south": (0, -1), "west": (-1, 0)}
COLOURS = ("red", "blue", "green", "gold", "white", "black")
SIGNS = ("sun", "moon", "star", "fish", "bird", "tree", "crown", "bell")


def beside(cell: Cell, direction: str) -> Cell:
    return cell[0] + STEPS[direction][0], cell[1] + STEPS[direction][1]


def next_to(cell: Cell) -> list[Cell]:
    return [(cell[0] + east, cell[1] + north) for east, north in STEPS.values()]


def way_to(cell: Cell, other: Cell) -> str:
    return next(way for way in STEPS if beside(cell, way) == other)


def luck(links: Links, steps: dict[Cell, int], cell: Cell, before: Cell | None = None, compass: bool = False) -> float:
    """The chance that a walker who never turns back keeps to a shortest way, given each room's steps to the goal.

    With a compass it heads for the goal as the crow flies. Without, it picks at random after a right first step.
    """
    if not steps[cell]:
        return 1.0
    options = [other for other in links[cell] if other != before]
    if compass:
        x, y = next(iter(steps))
        gaps = [abs(other[0] - x) + abs(other[1] - y) for other in options]
        options = [other for other, gap in zip(options, gaps, strict=True) if gap == min(gaps)]
    elif before is None:
        options = [other for other in options if steps[other] < steps[cell]]
    return sum(luck(links, steps, to, cell, compass) for to in options if steps[to] < steps[cell]) / len(options)


@dataclass
class Door:
    sign: str
    lock: str = ""


@dataclass
class Errand:
    key: Cell
    lock: Cell
    beyond: Cell
    moves: int


class Labyrinth(Task):
    """Walk through the rooms of a labyrinth to its exit. The rooms lie on a square grid. Every door bears a sign, and
    some signs mark a trap: going through such a door loses the game. A locked door opens for good when you go through
    it with the key of its colour. Once taken, a key lasts just enough moves for the shortest safe way through its door,
    and you lose if it crumbles unused. So find the way before you take the key.
    """

    revision = 2
    levels = Levels(
        wing_rooms=(6, 7, 10, 11, 7, 8, 9, 10, 8, 8),
        locks=(1, 1, 1, 1, 2, 2, 2, 2, 3, 3),
        wing_loops=(0, 0, 0, 1, 0, 1, 1, 2, 1, 2),
        odds_against_luck=(4, 4, 12, 12, 4, 6, 8, 9, 4, 4),  # for each key
        detours=(0, 0, 0, 0, 0, 0, 1, 1, 1, 2),  # keys whose way a compass gets wrong
        traps=(1, 20),
        deadly_signs=(1, 4),
        turns=(20, 24, 36, 40, 54, 62, 72, 80, 98, 100),
    ).up_to(
        20,
        wing_rooms=(10, 12, 14, 12, 13, 14, 12, 13, 14, 15),
        locks=(3, 3, 3, 4, 4, 4, 5, 5, 5, 5),
        wing_loops=3,
        odds_against_luck=16,
        detours=4,
        traps=40,
        turns=(120, 138, 156, 184, 196, 208, 230, 245, 260, 275),
    )

    def generate(self, rng: Random) -> None:
        level = self.level
        while not (layout := self.lay_out(rng)):
            pass
        links, errands = layout
        self.deadly = rng.sample(SIGNS, level.deadly_signs)
        safe = [sign for sign in SIGNS if sign not in self.deadly]
        self.doors: dict[Cell, dict[str, Door]] = {cell: {} for cell in links}
        for cell, other in [(one, two) for one in links for two in links[one] if one < two]:
            self.doors[cell][way_to(cell, other)] = self.doors[other][way_to(other, cell)] = Door(rng.choice(safe))
        self.lying: dict[Cell, list[str]] = {cell: [] for cell in links}
        self.lasts: dict[str, int] = {}  # the moves left in each key that has not been used
        for errand, colour in zip(errands, rng.sample(COLOURS, len(errands)), strict=True):
            self.doors[errand.lock][way_to(errand.lock, errand.beyond)].lock = colour
            self.lying[errand.key].append(colour)
            self.lasts[colour] = errand.moves
        self.here, self.exit = rng.choice(list(links)[: level.wing_rooms]), errands[-1].beyond
        self.names = dict(zip(links, labels(rng, len(links)), strict=True))
        self.carried, self.visited = "", {self.here}
        walls = [(cell, way) for cell in links for way in STEPS if way not in self.doors[cell] and cell != self.exit]
        for cell, way in rng.sample(walls, min(len(walls), level.traps)):
            self.doors[cell][way] = Door(rng.choice(self.deadly))

    def lay_out(self, rng: Random) -> tuple[Links, list[Errand]] | None:
        """The rooms, wing by wing, with the errand that ends each wing. None if they do not suit the level."""
        level = self.level
        links: Links = {(0, 0): []}
        errands: list[Errand] = []
        for number in range(level.locks):
            wing = self.dig(rng, links)
            if not wing or not (errand := self.set_errand(rng, links, wing, level.locks - number <= level.detours)):
                return None
            errands.append(errand)
            links[errand.lock].append(errand.beyond)
            links[errand.beyond] = [errand.lock]
        longest_game = sum(3 * (level.wing_rooms - 1) + 1 + errand.moves for errand in errands)
        return (links, errands) if longest_game <= level.turns else None

    def dig(self, rng: Random, links: Links) -> list[Cell]:
        """Grow a wing from the newest room, and return its rooms: none if it has no space."""
        wing, joins = [list(links)[-1]], []
        sites: list[tuple[Cell, Cell]] = []
        while len(wing) < self.level.wing_rooms:
            sites += [(wing[-1], new) for new in next_to(wing[-1])]
            if not (sites := [site for site in sites if site[1] not in links]):
                return []
            joins.append(site := rng.choice(sites))
            wing.append(site[1])
            links[site[1]] = []
        walls = [(old, new) for at, new in enumerate(wing) for old in next_to(new) if old in wing[:at]]
        walls = [pair for pair in walls if pair not in joins]
        for cell, other in joins + rng.sample(walls, min(len(walls), self.level.wing_loops)):
            links[cell].append(other)
            links[other].append(cell)
        return wing

    def set_errand(self, rng: Random, links: Links, wing: list[Cell], detour: bool) -> Errand | None:
        for lock in rng.sample(list(links), len(links)):
            if free := [cell for cell in next_to(lock) if cell not in links]:
                steps = steps_from([lock], links.__getitem__)
                for key in rng.sample(wing, len(wing)):
                    if steps[key] < 3 or (detour and luck(links, steps, key, compass=True)):
                        continue
                    if luck(links, steps, key) * self.level.odds_against_luck <= 1:
                        return Errand(key, lock, rng.choice(free), steps[key] + 1)
        return None

    def goal(self) -> str:
        return f"Locked doors before the exit: {self.level.locks}.\nSigns of a trap: {', '.join(self.deadly)}."

    def opening(self) -> str:
        doors = [(way, self.doors[self.here][way]) for way in self.ways]
        shown = [f"{way} ({door.sign}{f', {door.lock} lock' if door.lock else ''})" for way, door in doors]
        text = f"Room {self.names[self.here]}. Doors: {', '.join(shown)}."
        text += "".join(f" A {colour} key lies here, good for {self.lasts[colour]} moves." for colour in self.keys_here)
        return text + (f" Your key: {self.carried}. Moves left: {self.lasts[self.carried]}." if self.carried else "")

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
        if door.lock and door.lock != self.carried:
            return Outcome.refused(f"That door is locked. Find and take the {door.lock} key first.")
        if door.sign in self.deadly:
            return Outcome.lost(f"The {door.sign} sign marked a trap. You lose.")
        self.here = beside(self.here, direction)
        self.visited.add(self.here)
        if door.lock:
            del self.lasts[door.lock]
            door.lock = self.carried = ""
        elif self.carried:
            self.lasts[self.carried] -= 1
            if not self.lasts[self.carried]:
                return Outcome.lost(f"The {self.carried} key crumbles. You lose.", self.look().progress)
        return Outcome.won("You reach the exit. You win.") if self.here == self.exit else self.look()

    @command("take {colour}", colour="keys_here")
    def take(self, colour: str) -> Outcome:
        """Pick up the key of that colour from this room."""
        self.keys_here.remove(colour)
        self.carried = colour
        return self.look()

    def look(self) -> Outcome:
        opened = 1 - len(self.lasts) / self.level.locks
        return Outcome(self.opening(), (opened + len(self.visited) / len(self.doors)) / 2)


def solve(opening: str) -> Generator[str, str, None]:
    deadly = re.findall(r"Signs of a trap: (.*)\.", opening)[0].split(", ")
    locks_left = int(re.findall(r"before the exit: (\d+)", opening)[0])
    links: Links = {}
    locks: dict[str, tuple[Cell, Cell]] = {}
    keys: dict[str, tuple[Cell, int]] = {}
    trail, view = [(0, 0)], opening

    def route(start: Cell, end: Cell) -> list[Cell]:
        """The rooms after `start` on a shortest way through visited rooms."""
        steps = steps_from([end], lambda cell: [other for other in links[cell] if other in links])
        path = [start]
        while path[-1] != end:
            path.append(min((cell for cell in links[path[-1]] if cell in steps), key=steps.__getitem__))
        return path[1:]

    while True:
        here = trail[-1]
        doors = re.findall(r"(north|east|south|west) \((\w+)(?:, (\w+) lock)?\)", view)
        links[here] = [beside(here, way) for way, sign, lock in doors if sign not in deadly and not lock]
        locks |= {lock: (here, beside(here, way)) for way, _, lock in doors if lock}
        keys |= {colour: (here, int(moves)) for colour, moves in re.findall(r"A (\w+) key lies\D+(\d+)", view)}
        colour = next((colour for colour in keys if colour in locks), "")
        # A later key's way may cross this wing, so only the last wing is left before all of it is seen.
        ready = locks_left == 1 or all(to in links for near in links.values() for to in near)
        if colour and ready and len(way := route(keys[colour][0], locks[colour][0])) < keys[colour][1]:
            for cell in route(here, keys.pop(colour)[0]):
                yield f"go {way_to(here, cell)}"
                here = cell
            yield f"take {colour}"
            links[way[-1]].append(locks[colour][1])
            trail, locks_left = [locks[colour][1]], locks_left - 1
            way += trail
        else:
            new = [cell for cell in links[here] if cell not in links]
            trail = [*trail, new[0]] if new else trail[:-1]
            way = trail[-1:]
        for cell in way:
            view = yield f"go {way_to(here, cell)}"
            here = cell
