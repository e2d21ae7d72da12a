"""Gridlock: look ahead through interlocking slides, with no spare ones to find the way by trial.

The generator parks X at the exit and lists every state that slides can reach. Slides can be undone, so each of those
states can be won. One far from any win is the start, and the budget is its true distance. At the lower levels,
every shortest win slides other vehicles both left and right, so neither direction is a safe habit, and the start
leaves so many wrong slides open that never reversing one is not enough. The upper levels put errands before the exit,
each far from the next, and the best way to one errand depends on those that follow.
At level 10, shoving the blockers aside one by one goes wrong in at least two of the four legs.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from itertools import pairwise, product
from operator import ne
from random import Random
from typing import Literal

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import ROW_BITS, Cell, cell_mask, draw_grid, grid_cells, read_grid, shifted, steps_from

State = tuple[int, ...]  # each vehicle's cells as a bit mask, with X first
Errand = tuple[int, int]  # a vehicle's place in the state, and the cells on which it must stand
Table = dict[int, int]  # from a state's number to its fewest slides, nearest first
MOST_STATES = 400
PROMISING = 8  # slides
LETTERS = "ABCDEFGHJKLMNP"


def ways_of(mask: int) -> tuple[str, str]:
    return ("left", "right") if mask & mask >> 1 else ("up", "down")


def slid(mask: int, direction: str) -> int:
    stride = 1 if direction in ("left", "right") else ROW_BITS
    return mask >> stride if direction in ("left", "up") else mask << stride


@cache
def all_spots(size: int, longest: int) -> list[int]:
    shapes = product(grid_cells(size, size), ("right", "down"), range(2, longest + 1))
    spots = (cell_mask(shifted(cell, way, step) for step in range(length)) for cell, way, length in shapes)
    return [spot for spot in spots if spot & cell_mask(grid_cells(size, size)) == spot]


@cache
def split_at(size: int, row: int) -> tuple[int, list[int]]:
    """The cells of one row as one mask, and each of the other cells."""
    cells = grid_cells(size, size)
    return cell_mask(cell for cell in cells if cell[0] == row), [cell_mask([cell]) for cell in cells if cell[0] != row]


def track(floor: int, mask: int) -> list[int]:
    """The spots between which a vehicle could slide if it were alone, from the left or the top."""
    stride = 1 if mask & mask >> 1 else ROW_BITS
    while not mask >> stride & ~floor:
        mask >>= stride
    spots = [mask]
    while not (mask := mask << stride) & ~floor:
        spots.append(mask)
    return spots


def slide_codes(floor: int, origin: State) -> tuple[int, list[int], list[tuple[int, int]]]:
    """Number every slide along the vehicles' tracks with a bit, so that one `&` finds those that a state allows.

    A state's code has two halves: the slides that start where a vehicle stands, and above them those that enter an
    empty cell. Return the origin's code and, for each bit of a half, the change of code and what moves where.
    """
    slides, entering = [], defaultdict[int, int](int)
    code = width = 0
    for index, mask in enumerate(origin):
        spots = track(floor, mask)
        code |= 3 << width + 2 * spots.index(mask)
        for back, ahead in pairwise(spots):
            slides.append((width, index, back, ahead))
            entering[ahead & ~back] |= 2 << width
            entering[back & ~ahead] |= 4 << width
            width += 2
        width += 2
    changes, moves = [0] * width, [(0, 0)] * width
    for place, index, back, ahead in slides:
        change = 15 << place | (entering[ahead & ~back] ^ entering[back & ~ahead]) << width
        changes[place + 1] = changes[place + 2] = change
        moves[place + 1], moves[place + 2] = (index, ahead), (index, back)
    taken = sum(origin)
    return code | sum(bits for cell, bits in entering.items() if not cell & taken) << width, changes, moves


@dataclass
class Layout:
    """The states that slides can reach in one car park, and each one's neighbours by number."""

    floor: int
    states: list[State]
    links: list[list[int]]

    @cached_property
    def numbers(self) -> dict[State, int]:
        return {state: number for number, state in enumerate(self.states)}

    def slide(self, number: int, after: int) -> tuple[int, int, int]:
        """Which vehicle moves between two neighbours, with its cells before and after."""
        state, then = self.states[number], self.states[after]
        index = list(map(ne, state, then)).index(True)
        return index, state[index], then[index]

    def distances(self, finish: int) -> Table:
        """The fewest slides that bring X to the finish."""
        wins = [number for number, state in enumerate(self.states) if state[0] == finish]
        return steps_from(wins, self.links.__getitem__)

    def by_way_of(self, errand: Errand, table: Table) -> Table:
        """The fewest slides, if an errand comes before what the table measures."""
        (index, spot), stops = errand, defaultdict[int, list[int]](list)
        for number, left in table.items():
            if self.states[number][index] == spot:
                stops[left].append(number)
        found: Table = {}
        distance, layer = min(stops), list[int]()
        while len(found) < len(table):
            fresh = {number: distance for number in layer + stops[distance] if number not in found}
            found |= fresh
            distance, layer = distance + 1, [after for number in fresh for after in self.links[number]]
        return found


def explore(floor: int, origin: State, is_hasty: bool = False) -> Layout:
    """What the origin can reach, or nothing if there are too many states.

    A hasty search also gives up when it finds new states so fast that there will nearly always be too many.
    """
    first, changes, moves = slide_codes(floor, origin)
    codes, numbers, links, arrivals, width = [first], {first: 0}, list[list[int]](), [], len(moves)
    for code in codes:
        allowed, neighbours = code & code >> width, []
        while allowed:
            slide = (allowed ^ (allowed := allowed & allowed - 1)).bit_length() - 1  # the lowest bit, which is dropped
            if (number := numbers.get(after := code ^ changes[slide])) is None:
                number = numbers[after] = len(codes)
                codes.append(after)
                arrivals.append((len(links), moves[slide]))
            neighbours.append(number)
        links.append(neighbours)
        if len(codes) > MOST_STATES or (is_hasty and len(codes) > 20 + 1.5 * len(links)):
            return Layout(floor, [], [])
    states = [origin]
    for before, (index, spot) in arrivals:
        state = list(states[before])
        state[index] = spot
        states.append(tuple(state))
    return Layout(floor, states, links)


@lru_cache(maxsize=16)
def legs(floor: int, finish: int, origin: State, errands: tuple[Errand, ...]) -> list[dict[State, int]]:
    """For each number of errands done, the fewest slides to a win from each state."""
    layout = explore(floor, origin)
    tables = [layout.distances(finish)]
    for errand in reversed(errands):
        tables.insert(0, layout.by_way_of(errand, tables[0]))
    return [{layout.states[number]: left for number, left in table.items()} for table in tables]


def errands_done(errands: Sequence[Errand], done: int, state: State) -> int:
    while done < len(errands) and state[errands[done][0]] == errands[done][1]:
        done += 1
    return done


@cache
def cells_of(mask: int) -> str:
    return " ".join(str(divmod(bit, ROW_BITS)) for bit in range(mask.bit_length()) if mask >> bit & 1)


def shoved(floor: int, state: State, errand: Errand) -> State:
    """The state after a vehicle is pushed to its goal, and each push is passed on until some vehicle moves."""
    free, pushes = floor ^ sum(state), [(errand[0], ways_of(errand[1])[errand[1] > state[errand[0]]])]
    for index, way in pushes:
        moved = slid(state[index], way)
        if moved & free:
            return (*state[:index], moved, *state[index + 1 :])
        for other, mask in enumerate(state):
            if other != index and (cell := mask & moved):
                exits = []
                for side in ways_of(mask):
                    swept, ahead = 0, mask
                    while ahead & cell:
                        swept |= (ahead := slid(ahead, side))
                    if swept & floor == swept and (other, side) not in pushes:
                        exits.append(((swept & ~free & ~mask).bit_count(), swept.bit_count(), side))
                pushes += [(other, side) for *_, side in sorted(exits)]
    return state


def tangled_legs(layout: Layout, stops: Sequence[Errand], tables: list[Table], number: int) -> int:
    """In how many legs of a shortest way shoving wastes a slide other than by undoing the last one."""
    tangled: set[int] = set()
    done, before = 0, number
    while (done := errands_done(stops, done, layout.states[number])) < len(stops):
        table, after = tables[done], layout.numbers[shoved(layout.floor, layout.states[number], stops[done])]
        if table[after] >= table[number]:
            tangled |= {done} if after != before else set()
            after = min(layout.links[number], key=table.__getitem__)
        before, number = number, after
    return len(tangled)


def sides_needed(layout: Layout, table: Table) -> Callable[[int], set[str]]:
    """For a state, which of left and right some vehicle other than X slides in every shortest win."""

    @cache
    def sides(number: int) -> set[str]:
        needed = {"left", "right"} if table[number] else set()
        for after in layout.links[number]:
            if needed and table[after] < table[number]:
                index, mask, moved = layout.slide(number, after)
                needed &= sides(after) | ({ways_of(mask)[moved > mask]} if index else set())
        return needed

    return sides


def blind_chance(layout: Layout, table: Table, first: int) -> float:
    """How often a player wins who slides at random, but reverses a vehicle only if it must, and favours X's lane.

    It drives X right when it can, and else moves a vehicle that stands in X's way, if one is free.
    """
    start = layout.states[first]
    lane = sum(start[0] << step for step in range(2, 7, 2))

    @cache
    def chance(number: int) -> float:
        if not table[number]:
            return 1
        ranks = {}
        for after in layout.links[number]:
            index, mask, moved = layout.slide(number, after)
            ranks[after] = (
                mask != start[index] and (moved > mask) != (mask > start[index]),
                not (moved > mask if index == 0 else mask & lane),
                bool(index) and bool(mask & lane),
            )
        best = min(ranks.values())
        options = [after for after in ranks if ranks[after] == best]
        return sum(chance(after) for after in options if table[after] < table[number]) / len(options)

    return chance(first)


class Gridlock(Task):
    """Vehicles stand in a car park, each drawn as two or three cells with the same letter; '.' is empty and '#' is a
    fixed pillar. A slide moves one vehicle one cell along its own length, into an empty cell inside the grid. You win
    as soon as your car X touches the right edge with no errand left to do. Every slide spends 1 from the budget, and
    you lose if it runs out first.
    """

    revision = 2
    levels = Levels(
        size=(5, 5, 6, 6, 6, 6, 6, 6, 6, 6),
        vehicles=(8, 8, 11, 11, 11, 12, 11, 12, 12, 12),
        pillars=(3, 2, 3, 3, 3, 2, 3, 2, 2, 2),
        longest=(2, 3, 3, 3, 3, 3, 3, 3, 3, 3),
        least_slides=(5, 6, 7, 8, 8, 9, 7, 7, 7, 7),
        most_slides=(9, 10, 11, 13, 15, 17, 17, 17, 17, 17),
        effort=(0, 0, 400, 400, 400, 400, 400, 400, 400, 400),  # states spent on deepening a layout
        sides=(2, 2, 2, 2, 2, 2, 1, 1, 1, 1),  # of left and right, how many the way to the exit needs
        luck=(15, 15, 5, 5, 5, 5, 100, 100, 100, 100),  # the percentage of its games that a blind player may win
        errands=(0, 0, 0, 0, 0, 0, 2, 3, 2, 3),
        tangled=(0, 0, 0, 0, 0, 0, 1, 1, 2, 2),  # legs that shoving gets wrong
        turns=(13, 15, 17, 20, 24, 27, 55, 70, 80, 100),
    )

    def generate(self, rng: Random) -> None:
        self.errands: tuple[Errand, ...] = ()
        start = None
        while start is None:
            layout, table = self.design_park(rng)
            start = self.choose_start(rng, layout, table)
            if start is not None and self.level.errands:
                table, start = self.set_errands(rng, layout, table)
        self.start, self.done = layout.states[start], 0
        self.vehicles = dict(zip(["X", *rng.sample(LETTERS, len(self.start) - 1)], self.start, strict=True))
        self.budget = table[start]

    def choose_start(self, rng: Random, layout: Layout, table: Table) -> int | None:
        """One of the states farthest from a win, among those that the level allows."""
        level, sides = self.level, sides_needed(layout, table)
        starts = [number for number, left in table.items() if level.least_slides <= left <= level.most_slides]
        for start in sorted(starts, key=lambda number: rng.random() - table[number]):
            if len(sides(start)) >= level.sides and (
                level.luck == 100 or 100 * blind_chance(layout, table, start) <= level.luck
            ):
                return start
        return None

    def set_errands(self, rng: Random, layout: Layout, last_leg: Table) -> tuple[Table, int | None]:
        """Choose errands from the last to the first. Return the distances and a start, if enough legs are tangled."""
        for _ in range(4):
            self.errands, tables = (), [last_leg]
            for _ in range(self.level.errands):
                rest: dict[Errand, int] = {}
                states = [layout.states[number] for number in reversed(tables[0])]
                for index, spots in enumerate(zip(*states, strict=True)):
                    nearest = dict(zip(spots, reversed(tables[0].values()), strict=True))  # to a win, as it comes last
                    rest |= {(index, spot): left for spot, left in nearest.items()}
                options = [errand for errand in rest if errand not in self.errands]
                errand = rng.choice(sorted(options, key=lambda errand: rest[errand] + rng.random())[-3:])
                self.errands, tables = (errand, *self.errands), [layout.by_way_of(errand, tables[0]), *tables]
            start = next(reversed(tables[0]))
            stops = [*self.errands, (0, self.finish)]
            if (
                tables[0][start] <= self.level.turns
                and not errands_done(stops, 0, layout.states[start])
                and tangled_legs(layout, stops, tables, start) >= self.level.tangled
            ):
                return tables[0], start
        return {}, None

    def design_park(self, rng: Random) -> tuple[Layout, Table]:
        """Lay out a car park in which X can back away and let others close in, then deepen it if it shows promise."""
        level = self.level
        row = rng.randint(2, level.size - 1)
        lane, others = split_at(level.size, row)
        self.floor = lane + sum(others) - sum(rng.sample(others, level.pillars))
        self.finish = cell_mask([(row, level.size - 1), (row, level.size)])
        spots = [spot for spot in all_spots(level.size, level.longest) if spot & lane != spot]
        layout, table = self.survey(rng, [self.finish], [spot for spot in spots if not spot & lane])
        depth, work = max(table.values(), default=0), 0
        while PROMISING <= depth < level.most_slides and work < level.effort:
            solved = layout.states[rng.choice([number for number, left in table.items() if not left])]
            kept = [self.finish, *rng.sample(solved[1:], len(solved) - 2)]  # one vehicle is parked anew
            trial, found = self.survey(rng, kept, [spot for spot in spots if spot not in solved])
            work += 10 + (len(found) or MOST_STATES)
            if (trial_depth := max(found.values(), default=0)) >= depth:
                layout, table, depth = trial, found, trial_depth
        return layout, table

    def survey(self, rng: Random, parked: list[int], spots: list[int]) -> tuple[Layout, Table]:
        """Fill the car park with vehicles from some spots, and measure the layout."""
        free = self.floor ^ sum(parked)
        for spot in sorted([spot for spot in spots if spot & free == spot], key=lambda _: rng.random()):
            if spot & free == spot and len(parked) < self.level.vehicles:
                parked, free = [*parked, spot], free ^ spot
        layout = explore(self.floor, tuple(parked), is_hasty=True)
        return layout, layout.distances(self.finish)

    def symbol(self, cell: Cell) -> str:
        bit = 1 << cell[0] * ROW_BITS + cell[1]
        for name, mask in self.vehicles.items():
            if mask & bit:
                return name
        return "." if self.floor & bit else "#"

    def goal(self) -> str:
        if not self.errands:
            return f"Bring X to column {self.level.size}."
        return (
            f"Run these errands in order, then bring X to column {self.level.size}. An errand is done once it is"
            " next and its vehicle stands on its cells, given as (row, column). The vehicle may then move on.\n"
            f"Errands: {'; '.join(map(self.describe, self.errands))}."
        )

    def describe(self, errand: Errand) -> str:
        return f"{list(self.vehicles)[errand[0]]} to {cells_of(errand[1])}"

    def opening(self) -> str:
        park = "Car park:\n" + draw_grid(self.level.size, self.level.size, self.symbol)
        if not self.errands:
            return park
        return f"{park}\nNext errand: {next(map(self.describe, self.errands[self.done :]), 'none')}."

    def open_ways(self, vehicle: str) -> list[str]:
        mask = self.vehicles[vehicle]
        room = (self.floor ^ sum(self.vehicles.values())) | mask
        return [way for way in ways_of(mask) if not slid(mask, way) & ~room]

    def report(self, text: str) -> Outcome:
        tables = legs(self.floor, self.finish, self.start, self.errands)
        return Outcome(text, max(0, 1 - tables[self.done][tuple(self.vehicles.values())] / tables[0][self.start]))

    @command("slide {vehicle} {direction}", cost=1, vehicle="vehicles")
    def slide(self, vehicle: str, direction: Literal["up", "down", "left", "right"]) -> Outcome:
        """Move a vehicle one cell."""
        if direction not in (ways := self.open_ways(vehicle)):
            along = direction in ways_of(self.vehicles[vehicle])
            reason = "a vehicle, a pillar or the edge is in the way" if along else "that is across its length"
            advice = f"It can slide {' or '.join(ways)}." if ways else "It is stuck, so move another vehicle."
            return Outcome.refused(f"{vehicle} cannot slide {direction}: {reason}. {advice}")
        self.vehicles[vehicle] = slid(self.vehicles[vehicle], direction)
        self.done = errands_done(self.errands, self.done, tuple(self.vehicles.values()))
        if self.vehicles["X"] == self.finish and self.done == len(self.errands):
            return Outcome.won("X reaches the right edge. You win.")
        if self.budget == 1:
            return Outcome.lost("That was your last slide. You lose.")
        return self.report(self.opening())

    @command("look")
    def look(self) -> Outcome:
        """See the car park, with each vehicle's directions and cells as (row, column)."""
        lines = [self.opening()]
        for name, mask in sorted(self.vehicles.items()):
            lines.append(f"{name} ({'-'.join(ways_of(mask))}): {cells_of(mask)}")
        return self.report("\n".join(lines))


def read_park(text: str) -> tuple[int, int, dict[str, int]]:
    """The cells that are not pillars, X's cells at the right edge, and the vehicles with X first."""
    grid = read_grid(text)
    names = ["X", *sorted(set(grid.values()) - set("X.#"))]
    size, row = max(grid)[1], next(cell[0] for cell in grid if grid[cell] == "X")
    vehicles = {name: cell_mask(cell for cell in grid if grid[cell] == name) for name in names}
    return cell_mask(cell for cell in grid if grid[cell] != "#"), cell_mask([(row, size - 1), (row, size)]), vehicles


def solve(opening: str) -> Generator[str, str, None]:
    floor, finish, vehicles = read_park(opening)
    orders = re.findall(r"(\w) to ([(\d, )]+)", "".join(re.findall(r"Errands: .*", opening)))
    errands = tuple(
        (
            list(vehicles).index(name),
            cell_mask((int(row), int(column)) for row, column in re.findall(r"(\d), (\d)", cells)),
        )
        for name, cells in orders
    )
    tables, done = legs(floor, finish, tuple(vehicles.values()), errands), 0
    slides = [(name, way) for name, mask in vehicles.items() for way in ways_of(mask)]
    for left in reversed(range(tables[0][tuple(vehicles.values())])):
        for name, way in slides:
            after = vehicles | {name: slid(vehicles[name], way)}
            if tables[done].get(state := tuple(after.values())) == left:  # a table holds only legal states
                vehicles, done = after, errands_done(errands, done, state)
                yield f"slide {name} {way}"
                break
