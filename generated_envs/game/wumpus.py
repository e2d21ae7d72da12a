"""Wumpus: prove each step safe from overlapping clues, then spend the only arrow.

Every instance can be won: a map is kept only if exploring by deduction alone pins the wumpus down. Deductions only
accumulate, so any safe order does too, and the turns cover visiting every cave without a pit, the shot and the return.
A step or shot is judged against every map that fits the readings, so a gamble loses even where the true map is kind.
Maps are dropped if the first smell tends to settle the lair, or if a player gets through who ignores the
breezes or, where clues must be compared, goes by their odds.
"""

import re
from collections.abc import Generator, Iterable
from functools import cache
from itertools import count, permutations
from random import Random
from typing import Literal

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import Cell, around, find_plan, grid_cells, shifted

Clue = tuple[frozenset[Cell], int]  # some caves, and how many of them hold a pit
Way = Literal["north", "south", "east", "west"]
WAYS = {"north": "up", "south": "down", "east": "right", "west": "left"}
HABITS = ("first smell", "no breezes", "fewest breezes", "best odds")
NO_BREEZE, COUNTING, COMPARING = 0, 1, 2  # kinds of reasoning, from easy to hard


@cache
def tunnels(size: int) -> dict[Cell, frozenset[Cell]]:
    return {cave: frozenset(around(cave, size, size)) for cave in grid_cells(size, size)}


def can_hold(clues: list[Clue], assumed: dict[Cell, bool]) -> bool:
    """Whether true clues allow these caves to have a pit or none. Clues that no assumption reaches need no search."""
    choices = []
    for caves, pits in clues:
        if not caves.isdisjoint(assumed):
            unknown = caves.difference(assumed)
            if not 0 <= pits - sum(assumed.get(cave, False) for cave in caves) <= len(unknown):
                return False
            if unknown:
                choices.append((len(unknown), min(unknown)))
    return not choices or any(can_hold(clues, assumed | {min(choices)[1]: pit}) for pit in (False, True))


class Chart:
    """What the readings so far prove. The generator and the solver share it."""

    def __init__(self, size: int, reasoning: int = COMPARING) -> None:
        self.beside, self.reasoning = tunnels(size), reasoning
        self.visited: list[Cell] = []
        self.clear: set[Cell] = set()
        self.pits: set[Cell] = set()
        self.lairs = set(self.beside)
        self.clues: list[Clue] = []
        self.efforts: list[int] = []  # the hardest reasoning that each advance needed

    def record(self, cave: Cell, breezes: int, smell: bool) -> None:
        self.visited.append(cave)
        self.clear.add(cave)
        self.clues.append((self.beside[cave], breezes))
        self.lairs = (self.lairs & self.beside[cave] if smell else self.lairs - self.beside[cave]) - {cave}

    def settle(self, clues: Iterable[Clue]) -> bool:
        decisive = [(caves, pits) for caves, pits in clues if pits in (0, len(caves))]
        for caves, pits in decisive:
            (self.pits if pits else self.clear).update(caves)
        return bool(decisive)

    def safe_caves(self) -> list[Cell]:
        """The new caves that are proved safe, by reasoning no harder than it takes to get on."""
        effort = NO_BREEZE
        while True:
            known = self.clear | self.pits
            self.clues = [
                (left, pits - len(caves & self.pits)) for caves, pits in self.clues if (left := caves - known)
            ]
            if self.settle(clue for clue in self.clues if clue[1] == 0):
                continue
            self.lairs -= self.pits
            if (safe := sorted(self.clear.difference(self.visited, self.lairs))) or self.target():
                self.efforts.append(effort)
                return safe
            rests = ((big - part, many - few) for (part, few), (big, many) in permutations(self.clues, 2) if part < big)
            if self.reasoning >= COUNTING and self.settle(self.clues):
                effort = max(effort, COUNTING)
            elif self.reasoning >= COMPARING and self.settle(rests):
                effort = COMPARING
            else:
                return []

    def target(self) -> Cell | None:
        """The lair, once it is certain and borders a visited cave."""
        if len(self.lairs) == 1 and not self.beside[min(self.lairs)].isdisjoint(self.visited):
            return min(self.lairs)
        return None

    def route(self, start: Cell, goals: list[Cell]) -> list[str]:
        allowed = {*self.visited, *goals}

        def steps(cave: Cell) -> list[tuple[str, Cell]]:
            return [(way, there) for way in WAYS if (there := shifted(cave, WAYS[way])) in allowed]

        return find_plan(start, steps, lambda cave: cave in goals) or []


def habit_wins(rng: Random, chart: Chart, cave: Cell, pits: list[Cell], lair: Cell, habit: str) -> bool:
    """Whether a player who explores outwards by one of the HABITS pins the lair down without an unproved step."""
    breezes: dict[Cell, int] = {}
    calm, frontier = {cave}, [cave]

    def risk(new: Cell) -> float:
        readings = [near for near in chart.beside[new] if near in breezes]
        if new in calm or habit == "no breezes":
            return 0
        if habit == "best odds":
            return max(breezes[near] / len(chart.beside[near] - calm) for near in readings)
        return sum(breezes[near] for near in readings)

    while True:
        beside = chart.beside[cave]
        breezes[cave] = len(beside.intersection(pits))
        calm |= {cave} if breezes[cave] else {cave, *beside}
        chart.record(cave, breezes[cave], lair in beside)
        chart.safe_caves()
        if chart.target() or (habit == "first smell" and lair in beside):
            return bool(chart.target())
        frontier += [new for new in rng.sample(sorted(beside), len(beside)) if new not in frontier]
        cave = min((new for new in frontier if new not in breezes and new not in chart.lairs), key=risk, default=lair)
        if cave == lair or cave in pits or (cave not in chart.clear and can_hold(chart.clues, {cave: True})):
            return False


class Wumpus(Task):
    """In a grid of caves, some hold pits, and one without a pit holds the wumpus, asleep on the gold. In each cave you
    feel one breeze for every pit directly north, south, east or west, and notice a smell if the wumpus's cave is one
    of those four. A guess always loses: enter a cave only when your readings prove that it holds no pit and no
    living wumpus, and fire your only arrow only when they prove where the wumpus is. You may not walk or shoot off the
    grid. Shoot the wumpus, enter its cave to pick up the gold, and return to the entrance to win. There is always a
    way.
    """

    revision = 2
    levels = Levels(
        size=(4, 4, 4, 5, 5, 6, 6, 7, 8, 8),
        pits=(2, 3, 3, 4, 5, 6, 7, 9, 10, 11),
        distance=(2, 3, 3, 4, 5, 5, 6, 7, 8, 9),
        reasoning=(0, 0, 1, 1, 1, 2, 2, 2, 2, 2),
        bottlenecks=(0, 0, 1, 1, 2, 1, 1, 2, 2, 3),
        trials=(5, 6, 9, 6, 5, 2, 2, 2, 1, 1),  # games played by each habit, all of which must fail
        turns=(18, 22, 22, 30, 30, 42, 42, 55, 72, 75),
    )

    def generate(self, rng: Random) -> None:
        level = self.level
        self.size = level.size
        rim = [cave for cave, beside in tunnels(self.size).items() if len(beside) < 4]
        maps: list[tuple[tuple[int, int], Cell, list[Cell], Cell, list[Cell]]] = []  # winnable ones, the hardest last
        for draw in count(1):
            entrance = rng.choice(rim)
            distance = {cave: abs(cave[0] - entrance[0]) + abs(cave[1] - entrance[1]) for cave in tunnels(self.size)}
            pits = rng.sample([cave for cave in distance if distance[cave] > 1], level.pits)
            if far := [cave for cave in self.explore(entrance, pits, None).visited if distance[cave] >= level.distance]:
                lair = rng.choice(far[-4:])
                if (chart := self.explore(entrance, pits, lair)).target():
                    hardness = chart.efforts.count(level.reasoning), sum(chart.efforts)
                    habits = HABITS[: 4 if level.reasoning == COMPARING else 2] * level.trials
                    wins = (habit_wins(rng, Chart(self.size), entrance, pits, lair, habit) for habit in habits)
                    if (not maps or hardness > maps[-1][0]) and not any(wins):
                        maps.append((hardness, entrance, pits, lair, chart.visited[1:]))
            if maps and (draw >= 15 or maps[-1][0][0] >= level.bottlenecks):
                break
        _, self.entrance, self.pits, self.lair, self.worth_visiting = maps[-1]
        self.here = self.entrance
        self.visited = {self.here}
        self.killed = False

    def explore(self, entrance: Cell, pits: list[Cell], lair: Cell | None) -> Chart:
        chart, safe = Chart(self.size, self.level.reasoning), [entrance]
        while safe and not chart.target():
            for cave in safe:
                chart.record(cave, len(chart.beside[cave].intersection(pits)), lair in chart.beside[cave])
            safe = chart.safe_caves()
        return chart

    def goal(self) -> str:
        return (
            f"The grid has {self.size} rows and {self.size} columns; row 1 is north and column 1 is west. "
            f"You start at the entrance, in row {self.entrance[0]}, column {self.entrance[1]}."
        )

    def opening(self) -> str:
        beside = tunnels(self.size)[self.here]
        breezes, smell = len(beside.intersection(self.pits)), "yes" if self.lair in beside else "no"
        return f"Row {self.here[0]}, column {self.here[1]}. Breezes: {breezes}. Smell: {smell}."

    def doubts(self) -> tuple[list[Clue], list[Cell]]:
        """What the readings say of the pits in caves not yet visited, and the caves in which the wumpus could lie."""
        chart = Chart(self.size)
        for cave in sorted(self.visited):
            chart.record(cave, len(chart.beside[cave].intersection(self.pits)), self.lair in chart.beside[cave])
        return [(caves - self.visited, pits) for caves, pits in chart.clues], sorted(chart.lairs)

    def is_proved_safe(self, cave: Cell) -> bool:
        clues, lairs = self.doubts()
        if self.killed:
            lairs = [self.lair]
        elif cave in lairs:
            return False
        return not any(can_hold(clues, {cave: True, lair: False}) for lair in lairs if lair != cave)

    def is_lair_proved(self) -> bool:
        clues, lairs = self.doubts()
        return not any(can_hold(clues, {lair: False}) for lair in lairs if lair != self.lair)

    def go_on(self, text: str) -> Outcome:
        """Exploring is paid by the sixth, not by the cave, so that walking straight on is not paid at every step."""
        sixths = 6 * len(self.visited.intersection(self.worth_visiting)) // len(self.worth_visiting)
        return Outcome(text, (sixths / 2 + self.killed + (self.lair in self.visited)) / 5)

    @command("walk {directions}")
    def walk(self, directions: list[Way]) -> Outcome:
        """Take steps such as: north east east. You stop in the first cave not visited before, and drop the rest."""
        cave = self.here
        for direction in directions:
            cave = shifted(cave, WAYS[direction])
            if cave not in tunnels(self.size):
                return Outcome.refused(f"That leaves the grid. Keep to rows and columns 1 to {self.size}.")
            if cave not in self.visited or (cave == self.entrance and self.lair in self.visited):
                break
        self.here = cave
        if cave in self.pits:
            return Outcome.lost("You fall into a pit. You lose.")
        if cave == self.lair and not self.killed:
            return Outcome.lost("You wake the wumpus. You lose.")
        if cave not in self.visited and not self.is_proved_safe(cave):
            return Outcome.lost("Your readings did not prove that cave safe. You lose.")
        if cave == self.entrance and self.lair in self.visited:
            return Outcome.won("You reach the entrance with the gold. You win.")
        finds_gold = cave == self.lair and cave not in self.visited
        self.visited.add(cave)
        return self.go_on(self.opening() + (" You pick up the gold." if finds_gold else ""))

    @command("shoot {direction}")
    def shoot(self, direction: Way) -> Outcome:
        """Fire your arrow into the next cave north, south, east or west. It flies no farther."""
        if self.killed:
            return Outcome.refused("Your arrow is spent. Walk to the gold, then back to the entrance.")
        cave = shifted(self.here, WAYS[direction])
        if cave not in tunnels(self.size):
            return Outcome.refused("That points off the grid. Aim at a cave next to you.")
        if cave != self.lair:
            return Outcome.lost("Your arrow misses. You lose.")
        if not self.is_lair_proved():
            return Outcome.lost("Your readings did not prove where the wumpus is. You lose.")
        self.killed = True
        return self.go_on("The wumpus is dead.")


def solve(opening: str) -> Generator[str, str, None]:
    chart, view = Chart(int(re.findall(r"has (\d+) rows", opening)[0])), opening
    while True:
        row, column, breezes, smell = re.findall(r"Row (\d+), column (\d+)\. Breezes: (\d+)\. Smell: (\w+)", view)[0]
        here = int(row), int(column)
        chart.record(here, int(breezes), smell == "yes")
        safe = chart.safe_caves()
        if lair := chart.target():
            break
        view = yield f"walk {' '.join(chart.route(here, safe))}"
    *approach, last_step = chart.route(here, [lair])
    if approach:
        yield f"walk {' '.join(approach)}"
    yield f"shoot {last_step}"
    yield f"walk {last_step}"
    yield f"walk {' '.join(chart.route(lair, chart.visited[:1]))}"
