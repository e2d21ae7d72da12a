"""Battleship: pack a fleet to fit its row and column counts, take the certain hits first, and ration the risky ones.

The generator lists every layout that fits the counts, and follows the solver's firing policy down every branch of
answers. The misses allowed cover the worst branch, and only then is the hidden layout chosen, so none needs luck.
"""

import re
from collections.abc import Generator
from functools import cache, reduce
from itertools import product
from operator import or_
from random import Random
from typing import NamedTuple

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import ROW_BITS, Cell, around, cell_mask, draw_grid, grid_cells, listed, numbers_in, shifted

Layout = tuple[int, ...]  # each ship's cells, as a cell mask
MOST_NODES, MOST_EFFORT, MOST_LAYOUTS, MOST_MISSES = 2000, 4000, 40, 2
FIRST_ROW, FIRST_COLUMN = cell_mask(grid_cells(1, ROW_BITS - 1)), cell_mask(grid_cells(ROW_BITS - 1, 1))


class Ship(NamedTuple):
    length: int
    cells: int
    zone: int  # its cells and all that touch them
    counts: int  # packed


def tallies(cells: int, size: int) -> list[int]:
    """How many of the cells lie in each row, and then in each column."""
    rows = [((cells >> ROW_BITS * row) & FIRST_ROW).bit_count() for row in range(size)]
    return rows + [((cells >> column) & FIRST_COLUMN).bit_count() for column in range(size)]


def pack(counts: list[int]) -> int:
    return sum(number << 5 * line for line, number in enumerate(counts))


@cache
def placements(size: int, length: int) -> list[Ship]:
    ships = []
    for start, direction in product(grid_cells(size, size), ["right", "down"][:length]):
        cells = [shifted(start, direction, step) for step in range(length)]
        if max(cells[-1]) <= size:
            zone = {near for cell in cells for near in [cell, *around(cell, size, size, diagonals=True)]}
            ships.append(Ship(length, cell_mask(cells), cell_mask(zone), pack(tallies(cell_mask(cells), size))))
    return ships


def fitting_layouts(fleet: list[int], counts: list[int]) -> tuple[list[Layout], int]:
    """All layouts of a fleet (longest ship first) with these counts, or none if that takes too long; and the work."""
    guards = pack([16] * len(counts))  # a line's guard bit falls when its count is overdrawn
    start, nodes = guards + pack(counts), 0
    ships = [ship for length in dict.fromkeys(fleet) for ship in placements(len(counts) // 2, length)]
    layouts: list[Layout] = []
    stack: list[tuple[Layout, list[Ship], int]] = []
    stack.append(((), [ship for ship in ships if (start - ship.counts) & guards == guards], start))
    while stack and nodes <= MOST_NODES:
        placed, options, left = stack.pop()
        for index, (length, cells, zone, used) in enumerate(options):
            if length < fleet[len(placed)]:
                break
            nodes += 1
            if len(placed) + 1 == len(fleet):
                layouts.append((*placed, cells))
                continue
            rest, longest = left - used, fleet[len(placed) + 1]
            if fitting := [
                ship
                for ship in options[index + 1 :]
                if ship.length <= longest and not ship.cells & zone and (rest - ship.counts) & guards == guards
            ]:
                stack.append(((*placed, cells), fitting, rest))
    return ([] if stack else layouts), nodes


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


class Battleship(Task):
    """A fleet is hidden in a grid. Each ship is a straight horizontal or vertical line, and no two ships touch, even
    at a corner. You know how many ship cells each row and column holds, but several layouts fit. Hit every ship cell
    to win. You lose if you miss more often than allowed. Rows and columns count from 1 at the top left.
    """

    levels = Levels(
        size=(4, 4, 5, 5, 6, 7, 8, 8, 9, 9),
        fleet=(21, 211, 321, 3211, 3221, 43211, 433211, 433221, 5443322, 5433221),  # a digit for each ship's length
        layouts=(2, 2, 2, 3, 3, 5, 8, 10, 12, 16),
        least_misses=(1, 1, 0, 0, 0, 0, 0, 0, 0, 0),
        spare=(0, 0, 1, 1, 1, 1, 0, 0, 0, 0),
        turns=(8, 9, 12, 14, 16, 20, 24, 26, 32, 32),
    )

    def generate(self, rng: Random) -> None:
        level = self.level
        self.size, self.fleet = level.size, [int(digit) for digit in str(level.fleet)]
        self.lines = range(1, self.size + 1)
        best: list[Layout] = []
        effort = 0
        while not best or (len(best) < level.layouts and effort < MOST_EFFORT):
            counts = tallies(self.random_fleet(rng), self.size)
            layouts, nodes = fitting_layouts(self.fleet, counts)
            effort += nodes + 50
            if max(1, len(best)) < len(layouts) <= MOST_LAYOUTS and (worst := worst_misses(layouts)) <= MOST_MISSES:
                allowance = max(worst, level.least_misses) + level.spare
                crossings = sum(map(bool, counts[: self.size])) * sum(map(bool, counts[self.size :]))
                if allowance < crossings - sum(self.fleet):  # sweeping the crossings must not be safe
                    best, self.misses_left = layouts, allowance
        self.ships = rng.choice(best)
        self.fired = 0

    def random_fleet(self, rng: Random) -> int:
        cells = zone = 0
        for length in self.fleet:
            room = [ship for ship in placements(self.size, length) if not ship.cells & zone]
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
