"""PeakFinder: fence in the only peak of a hidden landscape by halving the region that must hold it.

Cells get falling heights in an order in which each touches an earlier one, so the first is the only peak. A path
uphill from the highest cell seen cannot cross a fully probed line of lower cells, so a middle line and two more probes
either find the peak or halve the region. The budget is the worst case of that method, or of bisection on a single row,
so every instance can be won. Both methods end with the peak and its neighbours probed, which a win requires.

The grids are long and thin. The budget grows with the logarithm of their length, so probes that are chosen beforehand
cover only a small share of the cells.

At the elusive levels the heights are given out during play, from the lowest up. The cells without a height form one
connected region, and the last of them will be the peak. A probe in the region takes the next height, after any parts
that it cuts off. So each cell has a neighbour that is higher, or will be, and only a closed fence says where the peak
is. The part that stays is drawn with odds in proportion to its size.
"""

import re
from bisect import bisect_left
from collections.abc import Generator, Iterator
from itertools import accumulate, product
from random import Random

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import DIRECTIONS, Cell, around, shifted

ELUSIVE_RULES = (
    "The heights are not fixed in advance, but always fit one such grid. "
    "The peak avoids your probes for as long as it has an unprobed cell to move to, and cannot cross probed cells."
)


def halving_cost(rows: int, columns: int) -> int:
    """The most probes it takes to cut the longer side in two, again and again, until one cell is left."""
    shorter, longer = sorted((rows, columns))
    return 1 if longer == 1 else shorter + 2 + halving_cost(shorter, longer // 2)


class PeakFinder(Task):
    """Every cell of a hidden grid has a different height. Exactly one cell is a peak: higher than all its neighbours
    above, below, left and right, of those that exist. Probe cells to learn their heights, then name the peak. The
    budget is too small to probe every cell, and the way uphill may be long and winding.

    Rows and columns count from 1, and you must stay on the grid. You may probe each cell only once. You may answer
    only once, and you win only if you name the peak after probing it and all its neighbours.
    """

    revision = 2
    levels = Levels(
        rows=(1, 1, 2, 3, 4, 5, 5, 6, 7, 8),
        columns=(32, 64, 127, 127, 127, 127, 383, 383, 383, 511),
        ridge=(1, 1, 12, 30, 50, 80, 0, 0, 0, 0),
        elusive=(0, 0, 0, 0, 0, 0, 1, 1, 1, 1),
        turns=(14, 16, 33, 39, 46, 53, 62, 72, 82, 92),
    )

    def generate(self, rng: Random) -> None:
        self.rows, self.columns = self.level.rows, self.level.columns
        self.row_numbers, self.column_numbers = range(1, self.rows + 1), range(1, self.columns + 1)
        self.peak = rng.choice(self.row_numbers), rng.choice(self.column_numbers)
        self.heights = [[0] * self.columns for _ in range(self.rows)]
        height, widest_gap = rng.randint(100, 9000), rng.randint(8, 30)
        self.region = 0  # the cells that have no height yet, as bits
        self.hideouts: list[Cell] = []  # where the peak goes when it is probed: the last that is still in the region
        falling: list[Cell] = []
        if self.level.elusive:
            self.hideouts = list(product(self.row_numbers, self.column_numbers))
            rng.shuffle(self.hideouts)
            first_column = sum(self.bit((row, 1)) for row in self.row_numbers)
            self.region = sum(first_column << (self.rows + 1) * column for column in range(self.columns))
        else:
            falling = self.flood(rng, self.carve_ridge(rng))
        gaps = [rng.randint(1, widest_gap) for _ in range(self.rows * self.columns)]
        self.rising_heights = list(accumulate(gaps, initial=height))[1:]
        self.settled = 0
        self.settle(falling)
        self.probed: list[Cell] = []
        self.highest_seen = 0
        bisection_cost = 2 * (self.columns - 1).bit_length()
        self.budget = bisection_cost if self.rows == 1 else halving_cost(self.rows, self.columns)

    def carve_ridge(self, rng: Random) -> list[Cell]:
        """A winding path from the peak. The search takes steps of two cells, so the path never touches itself."""
        path, deepest, visited = [self.peak], [self.peak], {self.peak}
        while path and len(deepest) < self.level.ridge:
            ends = {way: shifted(path[-1], way, 2) for way in DIRECTIONS}
            ways = [way for way, end in ends.items() if self.is_on_grid(*end) and end not in visited]
            if not ways:
                del path[-2:]
                continue
            way = rng.choice(ways)
            path += [shifted(path[-1], way), ends[way]]
            visited.add(ends[way])
            if len(path) > len(deepest):
                deepest = list(path)
        return deepest[: self.level.ridge]

    def flood(self, rng: Random, ridge: list[Cell]) -> list[Cell]:
        """All cells from the highest to the lowest: the ridge, then the rest, each beside an earlier one."""
        order = dict.fromkeys(ridge)
        frontier = [near for cell in ridge for near in around(cell, self.rows, self.columns) if near not in order]
        while frontier:
            cell = frontier.pop(rng.randrange(len(frontier)))
            if cell not in order:
                order[cell] = None
                frontier += [near for near in around(cell, self.rows, self.columns) if near not in order]
        return list(order)

    def settle(self, falling: list[Cell]) -> None:
        """Give the cells the lowest heights that are left, and the first cell the highest of those."""
        for row, column in reversed(falling):
            self.heights[row - 1][column - 1] = self.rising_heights[self.settled]
            self.settled += 1

    def bit(self, cell: Cell) -> int:
        """Bits run down each column in turn. Row 0 stays empty, and keeps the columns apart."""
        return 1 << (cell[1] - 1) * (self.rows + 1) + cell[0]

    def beside(self, cells: int) -> int:
        return cells << 1 | cells >> 1 | cells << self.rows + 1 | cells >> self.rows + 1

    def ripples(self, start: int, within: int) -> Iterator[int]:
        """The start, then the cells at each distance from it in turn."""
        while start:
            yield start
            within &= ~start
            start = self.beside(start) & within

    def evade(self, cell: Cell) -> None:
        """Take a probed cell out of the region, with all that it cuts off from the peak."""
        probed = self.bit(cell)
        self.region ^= probed
        while self.region and not self.region & self.bit(self.peak):
            self.peak = self.hideouts.pop()
        unreached, cut_off = self.beside(probed) & self.region, 0
        for ripple in self.ripples(unreached & -unreached, self.region):
            if not (unreached := unreached & ~ripple):
                break  # The cell's neighbours are still joined, so the region is whole.
        if unreached:
            cut_off = self.region - sum(self.ripples(self.bit(self.peak), self.region))
        self.region -= cut_off
        falling: list[Cell] = []
        for ripple in self.ripples(probed, cut_off):
            while ripple:
                place = ripple.bit_length() - 1
                ripple ^= 1 << place
                falling.append((place % (self.rows + 1), place // (self.rows + 1) + 1))
        self.settle(falling)

    def goal(self) -> str:
        text = f"Rows: {self.rows}. Columns: {self.columns}."
        return f"{ELUSIVE_RULES}\n{text}" if self.level.elusive else text

    def is_on_grid(self, row: int, column: int) -> bool:
        return row in self.row_numbers and column in self.column_numbers

    @command("probe {row} {column}", cost=1, row="row_numbers", column="column_numbers")
    def probe(self, row: int, column: int) -> Outcome:
        """Learn the height of a cell."""
        if self.region & self.bit((row, column)):
            self.evade((row, column))
        height = self.heights[row - 1][column - 1]
        if (row, column) in self.probed:
            return Outcome.refused(f"You have probed that cell already: it has height {height}. Choose another.")
        self.probed = sorted([*self.probed, (row, column)])
        self.highest_seen = max(self.highest_seen, height)
        lower_cells = bisect_left(self.rising_heights, self.highest_seen)
        progress = 0.9 * lower_cells / (self.rows * self.columns - 1)
        return Outcome(f"Row {row}, column {column} has height {height}.", progress)

    @command("answer {row} {column}", row="row_numbers", column="column_numbers")
    def answer(self, row: int, column: int) -> Outcome:
        """Name the peak."""
        if not {(row, column), *around((row, column), self.rows, self.columns)} <= set(self.probed):
            return Outcome.lost("You have not probed that cell and all its neighbours. You lose.")
        if (row, column) == self.peak:
            return Outcome.won("That is the peak. You win.")
        return Outcome.lost("That cell has a higher neighbour. You lose.")


def survey(heights: dict[Cell, int], cells: list[Cell]) -> Generator[str, str, Cell]:
    """Probe those of the cells that are new, and return the highest cell seen so far."""
    for row, column in cells:
        if (row, column) not in heights:
            reply = yield f"probe {row} {column}"
            heights[row, column] = int(re.findall(r"height (\d+)", reply)[0])
    return max(heights, key=heights.__getitem__)


def search_row(columns: int) -> Generator[str, str, Cell]:
    heights: dict[Cell, int] = {}
    low, high = 1, columns
    while low < high:
        middle = (low + high) // 2
        yield from survey(heights, [(1, middle), (1, middle + 1)])
        low, high = (low, middle) if heights[1, middle] > heights[1, middle + 1] else (middle + 1, high)
    return 1, low


def search_grid(rows: int, columns: int) -> Generator[str, str, Cell]:
    """The region always holds the highest cell seen, and every cell just outside it has been probed."""
    heights: dict[Cell, int] = {}
    region = [range(1, rows + 1), range(1, columns + 1)]
    while True:
        axis = 0 if len(region[0]) >= len(region[1]) else 1
        side = region[axis]
        middle = side[len(side) // 2]
        line = [(middle, other) if axis == 0 else (other, middle) for other in region[1 - axis]]
        best = yield from survey(heights, line)
        if best[axis] == middle:
            best = yield from survey(heights, around(best, rows, columns))
        if best[axis] == middle:
            return best
        region[axis] = range(side.start, middle) if best[axis] < middle else range(middle + 1, side.stop)


def solve(opening: str) -> Generator[str, str, None]:
    rows, columns = map(int, re.findall(r"Rows: (\d+)\. Columns: (\d+)", opening)[0])
    search = search_row(columns) if rows == 1 else search_grid(rows, columns)
    row, column = yield from search
    yield f"answer {row} {column}"
