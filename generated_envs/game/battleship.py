"""Battleship: pack a fleet to fit its row and column counts, take the certain hits first, and ration the risky ones.

The generator lists every layout that fits the counts, and follows the solver's firing policy down every branch of
answers. The misses allowed cover the worst branch, and only then is the hidden layout chosen, so none needs luck.
From level 7, it is one on which firing at the densest lines misses too often. Above level 10, few layouts fit, finding
any takes a long search, and there is at most one miss to spend.
"""

import re
from collections.abc import Generator, Iterator
from functools import cache, reduce
from itertools import product
from operator import or_
from random import Random
from typing import NamedTuple

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import ROW_BITS, Cell, cell_mask, draw_grid, grid_cells, listed, numbers_in, shifted

Layout = tuple[int, ...]  # each ship's cells, as a cell mask
MOST_NODES, MOST_LAYOUTS = 20_000, 40
BOARD_BITS = 15 * ROW_BITS


class Ship(NamedTuple):
    cells: int
    zone: int  # its cells and all that touch them
    counts: tuple[tuple[int, int], ...]  # each line that it lies in, with its cells there


@cache
def line_masks(size: int) -> list[int]:
    """The rows, and then the columns."""
    cells = grid_cells(size, size)
    return [cell_mask(cell for cell in cells if cell[axis] == line + 1) for axis in (0, 1) for line in range(size)]


def tallies(cells: int, size: int) -> list[int]:
    return [(cells & line).bit_count() for line in line_masks(size)]


def spread(cells: int) -> int:
    """The cells and all that touch them."""
    cells |= cells << 1 | cells >> 1
    return cells | cells << ROW_BITS | cells >> ROW_BITS


@cache
def placements(size: int, length: int) -> dict[int, Ship]:
    """Each place for a ship, by a number made of its length, its direction and its first cell."""
    ships = {}
    for (row, column), down in product(grid_cells(size, size), (0, 1)[:length]):
        cells = [shifted((row, column), "down" if down else "right", step) for step in range(length)]
        if max(cells[-1]) <= size:
            mask = cell_mask(cells)
            counts = tuple((line, count) for line, count in enumerate(tallies(mask, size)) if count)
            ships[(2 * length + down) * BOARD_BITS + row * ROW_BITS + column] = Ship(mask, spread(mask), counts)
    return ships


@cache
def tables(size: int, longest: int) -> tuple[dict[int, Ship], dict[int, int], list[list[int]], list[int]]:
    """The placements, and sets of them with a bit for each: touching a placement, putting more than so many cells in
    a line, and of each length.
    """
    by_length = [{}, *(placements(size, length) for length in range(1, longest + 1))]
    ships = {number: ship for group in by_length for number, ship in group.items()}
    heavier, covering = [[0] * (size + 1) for _ in range(2 * size)], [0] * (BOARD_BITS + ROW_BITS)
    for number, ship in ships.items():
        for line, count in ship.counts:
            for fewer in range(count):
                heavier[line][fewer] |= 1 << number
        for bit in bits_of(ship.cells):
            covering[bit] |= 1 << number
    touching = {number: reduce(or_, [covering[bit] for bit in bits_of(ship.zone)]) for number, ship in ships.items()}
    return ships, touching, heavier, [sum(1 << number for number in group) for group in by_length]


def bits_of(mask: int) -> Iterator[int]:
    while mask:
        yield (bit := (mask & -mask).bit_length() - 1)
        mask ^= 1 << bit


def fitting_layouts(fleet: list[int], counts: list[int]) -> tuple[list[Layout], int]:
    """All layouts of a fleet with these counts, or none if they are too many or take too long; and the work.

    Each step takes the line or length with the least choice, and either uses or rules out its longest placement.
    """
    size, longest, board = len(counts) // 2, max(fleet), (1 << BOARD_BITS) - 1
    (ships, touching, heavier, of_length), lines = tables(size, longest), line_masks(size)
    options = sum(of_length[length] for length in set(fleet))
    options &= ~reduce(or_, [heavier[line][count] for line, count in enumerate(counts)])
    layouts: list[Layout] = []
    stack: list[tuple[Layout, int, list[int], list[int]]] = [((), options, counts, fleet)]
    nodes = 0
    while stack and nodes <= MOST_NODES and len(layouts) <= MOST_LAYOUTS:
        placed, options, left, afloat = stack.pop()
        nodes += 1
        starts = across = down = 0
        for length in range(longest, 0, -1):  # the cells that some placement still covers
            starts |= options >> 2 * length * BOARD_BITS
            across, down = across << 1 | starts & board, down << ROW_BITS | starts >> BOARD_BITS & board
        reach = across | down
        choice = options & of_length[max(afloat)]
        least = choice.bit_count() / afloat.count(max(afloat)) * 0.3
        for line, count in enumerate(left):
            if count:
                room = (reach & lines[line]).bit_count()
                if room < count or not choice:
                    choice = 0
                    break
                if room - count + 0.5 < least:
                    least, choice = room - count + 0.5, options & heavier[line][0]
        if choice:
            number = choice.bit_length() - 1
            ship, rest, left_after, afloat_after = ships[number], options & ~touching[number], left[:], afloat[:]
            stack.append((placed, options ^ 1 << number, left, afloat))
            afloat_after.remove(length := ship.cells.bit_count())
            if length not in afloat_after:
                rest &= ~of_length[length]
            for line, count in ship.counts:
                left_after[line] -= count
                rest &= ~heavier[line][left_after[line]]
            if afloat_after:
                stack.append(((*placed, ship.cells), rest, left_after, afloat_after))
            else:
                layouts.append(tuple(sorted((*placed, ship.cells), key=lambda cells: (-cells.bit_count(), cells))))
    return ([] if stack or len(layouts) > MOST_LAYOUTS else layouts), nodes


def answer_to(shot: int, layout: Layout, fired: int) -> str:
    for ship in layout:
        if ship & shot:
            return "Hit." if ship & ~(fired | shot) else f"Sunk: length {ship.bit_count()}."
    return "Miss."


def best_shot(layouts: list[Layout], fired: int) -> int:
    """The untried cell that holds a ship in the most layouts, and the first such in reading order."""
    untried = [sum(layout) & ~fired for layout in layouts]
    anywhere = reduce(or_, untried)
    shots = [1 << bit for bit in range(anywhere.bit_length()) if anywhere >> bit & 1]
    return max(shots, key=lambda shot: sum(1 for cells in untried if cells & shot))


def worst_misses(layouts: list[Layout], fired: int = 0) -> int:
    if len(layouts) == 1:
        return 0
    shot = best_shot(layouts, fired)
    branches: dict[str, list[Layout]] = {}
    for layout in layouts:
        branches.setdefault(answer_to(shot, layout, fired), []).append(layout)
    return max((text == "Miss.") + worst_misses(branch, fired | shot) for text, branch in branches.items())


def falls_to_density(layout: Layout, size: int, allowance: int) -> bool:
    """Whether it wins to fire where the open cells of the row and column are fullest, favouring those beside a hit."""
    hidden, lines = sum(layout), line_masks(size)
    untried, hits = sum(lines[:size]), 0
    while hits != hidden and allowance >= 0:
        left = tallies(hidden & ~hits, size)
        untried &= ~reduce(or_, [line for line, count in zip(lines, left, strict=True) if not count], 0)
        odds = [count / (room - count + 0.01) for count, room in zip(left, tallies(untried, size), strict=True)]
        beside = hits << 1 | hits >> 1 | hits << ROW_BITS | hits >> ROW_BITS
        heat = {
            bit: odds[bit // ROW_BITS - 1] * odds[size + bit % ROW_BITS - 1] * (6 if beside >> bit & 1 else 1)
            for bit in bits_of(untried)
        }
        untried ^= (shot := 1 << max(heat, key=heat.__getitem__))
        hits, allowance = hits | shot & hidden, allowance - (not shot & hidden)
        ends = hits << 1 | hits >> 1
        untried &= ~(ends << ROW_BITS | ends >> ROW_BITS | spread(sum(ship for ship in layout if not ship & ~hits)))
    return allowance >= 0


class Battleship(Task):
    """A fleet is hidden in a grid. Each ship is a straight horizontal or vertical line, and no two ships touch, even
    at a corner. You know how many ship cells each row and column holds, but several layouts may fit. Hit every ship
    cell to win. You lose if you miss more often than allowed. Rows and columns count from 1 at the top left.
    """

    revision = 2
    levels = Levels(
        size=(4, 4, 5, 5, 6, 7, 8, 8, 9, 9),
        fleet=(21, 211, 321, 3211, 3221, 43211, 433211, 433221, 5443322, 5433221),  # a digit for each ship's length
        layouts=(2, 2, 2, 3, 3, 5, 8, 8, 6, 8),  # how many should fit
        risk=(2, 2, 2, 2, 2, 2, 2, 2, 1, 1),  # the most misses that the solver should need
        effort=(1500,) * 10,  # the search steps after which the generator settles for the nearest to those two
        search=(0,) * 10,  # the fewest steps in which the layouts may be listed
        least_misses=(1, 1, 0, 0, 0, 0, 0, 0, 0, 0),
        spare=(0, 0, 1, 1, 1, 1, 0, 0, 0, 0),
        margin=(0, 0, 0, 0, 0, 0, 1, 1, 2, 2),  # the further misses with which firing by density must still lose
        turns=(8, 9, 12, 14, 16, 20, 24, 26, 32, 32),
    ).up_to(
        20,
        size=(10, 10, 10, 11, 11, 11, 12, 12, 12, 12),
        fleet=(
            *(65443332, 55443322, 554433322, 655444333, 655443332),
            *(6554433322, 7665544433, 7655444333, 76554443333, 66554443333),
        ),
        layouts=(4, 4, 3, 3, 2, 2, 1, 1, 1, 1),
        risk=(1, 1, 1, 1, 0, 0, 0, 0, 0, 0),
        effort=32_000,
        search=(300, 500, 800, 1100, 1500, 2000, 2500, 3000, 4000, 5000),
        turns=(40, 40, 42, 46, 46, 48, 56, 56, 56, 56),
    )

    def generate(self, rng: Random) -> None:
        level = self.level
        self.size, self.fleet = level.size, [int(digit) for digit in str(level.fleet)]
        self.lines, self.fired = range(1, self.size + 1), 0
        best: tuple[int, ...] = ()  # how near the sea so far comes to the level's risk and layouts
        effort = 0
        while not best or (best < (-level.risk, level.layouts) and effort < level.effort):
            counts = tallies(self.random_fleet(rng), self.size)
            layouts, nodes = fitting_layouts(self.fleet, counts)
            effort += nodes + 25
            if len(layouts) < min(2, level.layouts) or nodes < level.search:
                continue
            worst = worst_misses(layouts)
            allowance = max(worst, level.least_misses) + level.spare
            merit = -max(worst, level.risk), min(len(layouts), level.layouts)
            crossings = sum(map(bool, counts[: self.size])) * sum(map(bool, counts[self.size :]))
            can_sweep = allowance >= crossings - sum(self.fleet)
            if merit <= best or worst > max(1, level.risk) or can_sweep:
                continue
            for ships in rng.sample(layouts, min(4, len(layouts))):
                if not (level.margin and falls_to_density(ships, self.size, allowance + level.margin)):
                    best, self.ships, self.misses_left = merit, ships, allowance
                    break

    def random_fleet(self, rng: Random) -> int:
        cells = zone = 0
        for length in self.fleet:
            room = [ship for ship in placements(self.size, length).values() if not ship.cells & zone]
            if not room:
                return self.random_fleet(rng)
            ship = rng.choice(room)
            cells, zone = cells | ship.cells, zone | ship.zone
        return cells

    def summary(self, fired: int) -> str:
        counts = tallies(sum(self.ships) & ~fired, self.size)
        lengths = " ".join(str(ship.bit_count()) for ship in self.ships if ship & ~fired)
        rows, columns = listed(counts[: self.size], " "), listed(counts[self.size :], " ")
        return f"Ship lengths: {lengths}.\nRow counts: {rows}.\nColumn counts: {columns}."

    def goal(self) -> str:
        return f"The grid is {self.size} by {self.size}.\n{self.summary(0)}"

    def opening(self) -> str:
        return f"Misses still allowed: {self.misses_left}."

    def share_hit(self) -> float:
        return (sum(self.ships) & self.fired).bit_count() / sum(self.fleet)

    def symbol(self, cell: Cell) -> str:
        shot = cell_mask([cell]) & self.fired
        return "." if not shot else "X" if shot & sum(self.ships) else "o"

    @command("fire {row} {column}", row="lines", column="lines")
    def fire(self, row: int, column: int) -> Outcome:
        """Fire at an untried cell. You learn whether it is a miss, a hit, or sinks a ship, and of what length."""
        if (shot := cell_mask([(row, column)])) & self.fired:
            return Outcome.refused("You have already fired there. Choose an untried cell.")
        text = answer_to(shot, self.ships, self.fired)
        self.fired |= shot
        if not sum(self.ships) & ~self.fired:
            return Outcome.won(f"{text} The whole fleet is sunk. You win.")
        if text == "Miss.":
            if not self.misses_left:
                return Outcome.lost("Miss. That is one more than allowed. You lose.")
            self.misses_left -= 1
        return Outcome(f"{text} {self.opening()}", self.share_hit())

    @command("chart")
    def chart(self) -> Outcome:
        """Draw your hits (X) and misses (o), with the ships afloat and the counts of cells not yet hit."""
        grid = draw_grid(self.size, self.size, self.symbol)
        return Outcome(f"{grid}\nStill to hit:\n{self.summary(self.fired)}\n{self.opening()}", self.share_hit())


def solve(opening: str) -> Generator[str, str, None]:
    lists = re.findall(r"(?:Ship lengths|Row counts|Column counts): ([\d ]+)\.", opening)
    fleet, rows, columns = map(numbers_in, lists[:3])
    layouts, _ = fitting_layouts(fleet, rows + columns)
    fired = 0
    while sum(layouts[0]) & ~fired:
        shot = best_shot(layouts, fired)
        row, column = divmod(shot.bit_length() - 1, ROW_BITS)
        reply = yield f"fire {row} {column}"
        layouts = [layout for layout in layouts if answer_to(shot, layout, fired) in reply]
        fired |= shot
