"""Wumpus: prove each step safe from overlapping clues, then spend the only arrow.

Every instance can be won: a map is kept only if exploring by deduction alone pins the wumpus down. Deductions only
accumulate, so any safe order does too, and the turns cover visiting every cave without a pit, the shot and the return.
A step or shot is judged against every map that fits the readings, so a gamble loses even where the true map is kind.
Low levels drop a map if the first smell tends to settle the lair, or if a player gets through who ignores the breezes.
From level 6, pits are moved until single counts run out on the way to the wumpus. The player must then name two counts
that settle more together, so a guess loses even if it lands on a cave that could have been proved safe.
At level 10 it is drawn for each stall whether comparing finds a pit or a safe cave, so only the counts tell which.
"""

import re
from collections.abc import Generator, Iterable
from functools import cache
from itertools import combinations, count, permutations
from random import Random
from typing import Literal

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import ROW_BITS, Cell, around, cell_mask, find_plan, grid_cells, shifted

Clue = tuple[frozenset[Cell], int]  # some caves, and how many of them hold a pit
Way = Literal["north", "south", "east", "west"]
WAYS = {"north": "up", "south": "down", "east": "right", "west": "left"}
HABITS = ("first smell", "no breezes")
ROOM = 2  # the fewest caves behind the last stall, where the wumpus lies
NO_BREEZE, COUNTING, COMPARING = 0, 1, 2  # kinds of reasoning, from easy to hard
SHOW_WORK = (
    " Here you must also show your reasoning. A cave is settled, as a pit or as free of pits, once that follows from"
    " one breeze count and the caves already settled. Visited caves are settled. When single counts settle nothing"
    " more, use compare: it settles all that follows from two counts together and the caves already settled, and you"
    " lose if that is nothing new. While the wumpus lives, you lose if you enter a cave that is not settled."
)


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
        self.origins: dict[Cell, Clue] = {}  # each visited cave's own count

    def record(self, cave: Cell, breezes: int, smell: bool) -> None:
        self.visited.append(cave)
        self.clear.add(cave)
        self.origins[cave] = self.beside[cave], breezes
        self.clues.append(self.origins[cave])
        self.lairs = (self.lairs & self.beside[cave] if smell else self.lairs - self.beside[cave]) - {cave}

    def settle(self, clues: Iterable[Clue]) -> bool:
        decisive = [(caves, pits) for caves, pits in clues if pits in (0, len(caves))]
        for caves, pits in decisive:
            (self.pits if pits else self.clear).update(caves)
        return bool(decisive)

    def reduced(self, clues: Iterable[Clue]) -> list[Clue]:
        """What the clues say of the caves that are not settled yet."""
        known = self.clear | self.pits
        return [(left, pits - len(caves & self.pits)) for caves, pits in clues if (left := caves - known)]

    def count_out(self) -> None:
        """Settle all that follows from one count at a time."""
        while self.settle(self.reduced(self.clues)):
            pass

    def compare(self, first: Cell, second: Cell) -> bool:
        """Once single counts have run out, settle what two visited caves' counts prove. Return whether any is new."""
        if self.beside[first].isdisjoint(self.beside[second]):
            return False
        pair = self.reduced([self.origins[first], self.origins[second]])
        cases = [(cave, pit) for caves, _ in pair for cave in caves for pit in (False, True)]
        return self.settle((frozenset([cave]), int(not pit)) for cave, pit in cases if not can_hold(pair, {cave: pit}))

    def safe_caves(self) -> list[Cell]:
        """The new caves that are proved safe, by reasoning no harder than it takes to get on."""
        effort = NO_BREEZE
        while True:
            self.clues = self.reduced(self.clues)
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
    calm, frontier = {cave}, [cave]

    def risk(new: Cell) -> int:
        readings = (chart.origins[near][1] for near in chart.beside[new] if near in chart.origins)
        return 0 if new in calm or habit == "no breezes" else sum(readings)

    while True:
        beside = chart.beside[cave]
        breezes = len(beside.intersection(pits))
        calm |= {cave} if breezes else {cave, *beside}
        chart.record(cave, breezes, lair in beside)
        chart.safe_caves()
        if chart.target() or (habit == "first smell" and lair in beside):
            return bool(chart.target())
        frontier += [new for new in rng.sample(sorted(beside), len(beside)) if new not in frontier]
        cave = min(
            (new for new in frontier if new not in chart.origins and new not in chart.lairs), key=risk, default=lair
        )
        if cave == lair or cave in pits or (cave not in chart.clear and can_hold(chart.clues, {cave: True})):
            return False


def spread(mask: int) -> int:
    return mask << 1 | mask >> 1 | mask << ROW_BITS | mask >> ROW_BITS


def behind_stalls(floor: int, seen: int, pits: int, kinds: list[bool]) -> list[int]:
    """Explore on bit masks. For each stall that only comparing ends, the safe caves then still out of smell.

    The kinds say in turn whether comparing must find a pit or a safe cave. Exploring ends at a stall that differs.
    """
    unknown, smelt, stalled = floor ^ seen, list[int](), False
    while True:
        mixed = seen & spread(unknown & pits) & spread(unknown & ~pits)
        if not (new := spread(seen ^ mixed) & unknown):
            for diagonal in (ROW_BITS - 1, ROW_BITS + 1):
                pairs = mixed & mixed >> diagonal
                while pairs:
                    pairs ^= (low := pairs & -pairs)
                    part, big = sorted((spread(low) & unknown, spread(low << diagonal) & unknown))
                    new |= big ^ part if part & big == part else 0
            if len(smelt) < len(kinds) and new & (~pits if kinds[len(smelt)] else pits):
                new = 0
            if not (stalled := bool(new)):
                return [behind for near in smelt if (behind := seen & ~near)]
        if stalled and new & ~pits:
            smelt, stalled = [*smelt, spread(seen)], False
        unknown, seen = unknown ^ new, seen | new & ~pits


def tangle(
    rng: Random, size: int, entrance: Cell, pits: list[Cell], wanted: int, kinds: list[bool]
) -> tuple[list[Cell], list[Cell]]:
    """Move pits until exploring stalls often enough. Return them and the caves behind the stalls, or nothing."""
    bits = {cave: cell_mask([cave]) for cave in tunnels(size)}
    floor, start, placed, best = sum(bits.values()), bits[entrance], [bits[cave] for cave in pits], (0, 0)
    spots = [bit for bit in bits.values() if not bit & (start | spread(start))]
    for _ in range(1500 if kinds else 400):
        if (spot := rng.choice(spots)) not in placed:
            trial = [*placed]
            trial[rng.randrange(len(trial))] = spot
            behind = behind_stalls(floor, start, sum(trial), kinds)[:wanted]
            if (score := (len(behind), min(behind[-1].bit_count(), ROOM) if behind else 0)) >= best:
                placed, best = trial, score
                if best == (wanted, ROOM):
                    return [cave for cave in bits if bits[cave] in placed], [
                        cave for cave in bits if bits[cave] & behind[-1]
                    ]
    return [], []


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
        size=(4, 4, 4, 5, 5, 6, 6, 7, 8, 9),
        pits=(2, 3, 3, 4, 5, 6, 7, 9, 11, 16),
        distance=(2, 3, 3, 4, 5, 5, 5, 6, 6, 6),
        reasoning=(0, 0, 1, 1, 1, 2, 2, 2, 2, 2),
        bottlenecks=(0, 0, 1, 1, 2, 1, 1, 1, 1, 2),
        drawn=(0, 0, 0, 0, 0, 0, 0, 0, 0, 2),  # stalls for which it is drawn whether comparing finds a pit
        trials=(5, 6, 9, 6, 5, 0, 0, 0, 0, 0),  # games played by each habit, all of which must fail
        turns=(18, 22, 22, 30, 30, 46, 46, 60, 78, 100),
    )

    def generate(self, rng: Random) -> None:
        level = self.level
        self.size = level.size
        rim = [cave for cave, beside in tunnels(self.size).items() if len(beside) < 4]
        maps: list[tuple[tuple[int, int], Cell, list[Cell], Cell, list[Cell]]] = []  # winnable ones, the hardest last
        kinds = rng.sample([False, True] * level.drawn, level.drawn)
        for draw in count(1):
            entrance = rng.choice(rim)
            distance = {cave: abs(cave[0] - entrance[0]) + abs(cave[1] - entrance[1]) for cave in tunnels(self.size)}
            pits = rng.sample([cave for cave in distance if distance[cave] > 1], level.pits)
            if level.reasoning == COMPARING:
                pits, far = tangle(rng, self.size, entrance, pits, level.bottlenecks, kinds)
            else:
                far = self.explore(entrance, pits, None).visited
            if far := [cave for cave in far if distance[cave] >= level.distance]:
                lair = rng.choice(far if level.reasoning == COMPARING else far[-4:])
                if (chart := self.explore(entrance, pits, lair)).target():
                    hardness = chart.efforts.count(level.reasoning), sum(chart.efforts)
                    habits = HABITS * level.trials
                    wins = (habit_wins(rng, Chart(self.size), entrance, pits, lair, habit) for habit in habits)
                    if (not maps or hardness > maps[-1][0]) and not any(wins):
                        maps.append((hardness, entrance, pits, lair, chart.visited[1:]))
            if maps and ((draw >= 15 and level.reasoning < COMPARING) or maps[-1][0][0] >= level.bottlenecks):
                break
        _, self.entrance, self.pits, self.lair, self.worth_visiting = maps[-1]
        self.here = self.entrance
        self.visited = {self.here}
        self.killed = False
        self.compared: set[Cell] = set()  # the caves that were settled at the last comparison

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
        ) + (SHOW_WORK if self.level.reasoning == COMPARING else "")

    def opening(self) -> str:
        beside = tunnels(self.size)[self.here]
        breezes, smell = len(beside.intersection(self.pits)), "yes" if self.lair in beside else "no"
        return f"Row {self.here[0]}, column {self.here[1]}. Breezes: {breezes}. Smell: {smell}."

    def chart(self) -> Chart:
        chart = Chart(self.size)
        for cave in sorted(self.visited):
            chart.record(cave, len(chart.beside[cave].intersection(self.pits)), self.lair in chart.beside[cave])
        return chart

    def settled(self) -> Chart:
        """What single counts and the comparisons so far have settled."""
        chart = self.chart()
        chart.settle((frozenset([cave]), int(cave in self.pits)) for cave in self.compared)
        chart.count_out()
        return chart

    def doubts(self) -> tuple[list[Clue], list[Cell]]:
        """What the readings say of the pits in caves not yet visited, and the caves in which the wumpus could lie."""
        chart = self.chart()
        return [(caves - self.visited, pits) for caves, pits in chart.clues], sorted(chart.lairs)

    def is_proved_safe(self, cave: Cell) -> bool:
        if self.level.reasoning == COMPARING and not self.killed and cave not in self.settled().clear:
            return False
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
            return Outcome.lost("You had not proved that cave safe. You lose.")
        if cave == self.entrance and self.lair in self.visited:
            return Outcome.won("You reach the entrance with the gold. You win.")
        finds_gold = cave == self.lair and cave not in self.visited
        self.visited.add(cave)
        return self.go_on(self.opening() + (" You pick up the gold." if finds_gold else ""))

    def random_line(self, rng: Random) -> int:
        return rng.randint(1, self.size)

    @command(
        "compare {row} {column} {row2} {column2}",
        row=random_line,
        column=random_line,
        row2=random_line,
        column2=random_line,
    )
    def compare(self, row: int, column: int, row2: int, column2: int) -> Outcome:
        """Combine two visited caves' breeze counts, if told to below."""
        if self.level.reasoning < COMPARING:
            return Outcome.refused("You need not show your reasoning here. Walk or shoot.")
        if not {(row, column), (row2, column2)} <= self.visited:
            return Outcome.refused("Give the row and column of two caves that you have visited.")
        if not (chart := self.settled()).compare((row, column), (row2, column2)):
            return Outcome.lost("Those two counts settle nothing new. You lose.")
        self.compared = chart.clear | chart.pits
        return self.go_on("Those two counts settle something new.")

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
    chart, view = Chart(int(re.findall(r"has (\d+) rows", opening)[0]), COUNTING), opening
    while True:
        row, column, breezes, smell = re.findall(r"Row (\d+), column (\d+)\. Breezes: (\d+)\. Smell: (\w+)", view)[0]
        here = int(row), int(column)
        chart.record(here, int(breezes), smell == "yes")
        while not (safe := chart.safe_caves()) and not chart.target():
            first, second = next(pair for pair in combinations(chart.visited, 2) if chart.compare(*pair))
            yield f"compare {first[0]} {first[1]} {second[0]} {second[1]}"
        if lair := chart.target():
            break
        view = yield f"walk {' '.join(chart.route(here, safe))}"
    *approach, last_step = chart.route(here, [lair])
    if approach:
        yield f"walk {' '.join(approach)}"
    yield f"shoot {last_step}"
    yield f"walk {last_step}"
    yield f"walk {' '.join(chart.route(lair, chart.visited[:1]))}"
