"""Minesweeper: combine overlapping counts, and tell what is proved from what is only likely.

The generator plays each board with the solver's own `deduce`, and keeps it only if that clears it within the turn
limit. The deductions are sound and open cells only add information, so no order of safe moves ever needs a guess.
"""

from collections.abc import Generator, Iterable
from functools import cache
from itertools import permutations, product
from random import Random
from string import ascii_lowercase

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import Cell, around, read_grid


def name_of(cell: Cell) -> str:
    return f"{ascii_lowercase[cell[1] - 1]}{cell[0]}"


@cache
def neighbours(side: int) -> dict[str, frozenset[str]]:
    """Each cell's name, in reading order, with the names of the cells around it."""
    cells = [(row, column) for row, column in product(range(1, side + 1), repeat=2)]
    return {name_of(cell): frozenset(map(name_of, around(cell, side, side, diagonals=True))) for cell in cells}


class Minesweeper(Task):
    """Open every cell that holds no mine before your turns run out. Opening a mine loses. An open cell shows how many
    of the up to eight cells around it hold mines, and a 0 opens all its neighbours for you, even flagged ones. Cells
    are named by column and row, such as c4. # is a closed cell. F is your own flag, a memory aid that is never checked
    and is not needed to win. The numbers always prove some closed cell safe, so you never need to guess.
    """

    levels = Levels(
        side=(4, 5, 6, 6, 7, 8, 9, 10, 11, 12),
        mines=(3, 4, 6, 7, 9, 12, 16, 20, 25, 30),
        waves=(2, 2, 3, 4, 5, 6, 7, 8, 10, 12),
        bottlenecks=(0, 0, 0, 1, 1, 1, 2, 2, 2, 3),
        turns=(12, 16, 22, 26, 34, 44, 56, 70, 85, 100),
    )

    def generate(self, rng: Random) -> None:
        near = neighbours(self.level.side)
        self.names = list(near)
        self.flags: set[str] = set()
        while True:
            start = rng.choice(self.names)
            spots = [cell for cell in self.names if cell != start and cell not in near[start]]
            self.mines = set(rng.sample(spots, self.level.mines))
            self.shown: dict[str, int] = {}
            self.spread([start], self.shown)
            if self.suits_level() and self.cells_away_from_zeros() >= 2:
                break
        self.safe_at_start = self.safe_left(self.shown)

    def suits_level(self) -> bool:
        """Whether deduction clears the board, in enough waves and with enough that need two numbers compared."""
        near, shown = neighbours(self.level.side), dict(self.shown)
        proved_mines: set[str] = set()
        waves = bottlenecks = 0
        while self.safe_left(shown):
            safe, compared = deduce(near, shown, proved_mines)
            if not safe or (compared and not self.level.bottlenecks):
                return False
            self.spread(safe, shown)
            waves += 1
            bottlenecks += compared
        return self.level.waves <= waves <= self.level.turns and bottlenecks >= self.level.bottlenecks

    def cells_away_from_zeros(self) -> int:
        """How many safe cells no 0 can open. Each must be named, so one lucky move cannot win."""
        near = neighbours(self.level.side)
        safe = near.keys() - self.mines
        zeros = {cell for cell in safe if near[cell].isdisjoint(self.mines)}
        return sum(near[cell].isdisjoint(zeros) for cell in safe - zeros)

    def spread(self, cells: Iterable[str], shown: dict[str, int]) -> None:
        """Add the numbers of these safe cells to `shown`, and go on from every 0."""
        near, pending = neighbours(self.level.side), sorted(cells)
        while pending:
            cell = pending.pop()
            if cell not in shown:
                shown[cell] = len(near[cell] & self.mines)
                if shown[cell] == 0:
                    pending += sorted(near[cell])

    def safe_left(self, shown: dict[str, int]) -> int:
        return len(self.names) - len(self.mines) - len(shown)

    def goal(self) -> str:
        return f"The board has {self.level.side} rows, {self.level.side} columns and {len(self.mines)} mines."

    def opening(self) -> str:
        side = self.level.side
        symbols = [str(self.shown.get(cell, "F" if cell in self.flags else "#")) for cell in self.names]
        rows = [f"{row + 1:>2}| {' '.join(symbols[row * side : (row + 1) * side])}" for row in range(side)]
        header = "    " + " ".join(ascii_lowercase[:side])
        return "\n".join(["Board:", header, *rows, f"Safe cells left: {self.safe_left(self.shown)}."])

    def look(self) -> Outcome:
        return Outcome(self.opening(), 1 - self.safe_left(self.shown) / self.safe_at_start)

    @command("open {cells}", cells="names")
    def uncover(self, cells: list[str]) -> Outcome:
        """Open one or more cells at once. None may be flagged. Open ones are skipped, but one must be closed."""
        if flagged := [cell for cell in cells if cell in self.flags]:
            return Outcome.refused(f"{flagged[0]} is flagged. Unflag it first, or leave it out.")
        if all(cell in self.shown for cell in cells):
            return Outcome.refused("Every cell you named is already open. Name a closed cell, shown as #.")
        if hit := [cell for cell in cells if cell in self.mines]:
            return Outcome.lost(f"{hit[0]} holds a mine. You lose.")
        self.spread(cells, self.shown)
        self.flags.difference_update(self.shown)
        return self.look() if self.safe_left(self.shown) else Outcome.won("Every safe cell is open. You win.")

    @command("flag {cells}", cells="names")
    def flag(self, cells: list[str]) -> Outcome:
        """Put flags on one or more closed cells."""
        if opened := [cell for cell in cells if cell in self.shown]:
            return Outcome.refused(f"{opened[0]} is open. Flag only closed cells, shown as #.")
        self.flags.update(cells)
        return self.look()

    @command("unflag {cells}", cells="names")
    def unflag(self, cells: list[str]) -> Outcome:
        """Take the flags off one or more flagged cells."""
        if bare := [cell for cell in cells if cell not in self.flags]:
            return Outcome.refused(f"{bare[0]} has no flag. Unflag only cells shown as F.")
        self.flags.difference_update(cells)
        return self.look()


def deduce(near: dict[str, frozenset[str]], shown: dict[str, int], mines: set[str]) -> tuple[set[str], bool]:
    """Closed cells that are proved safe, and whether two numbers had to be compared. Adds proved mines to `mines`."""
    closed = near.keys() - shown.keys()
    undecided = closed - mines
    frontier = [
        (near[cell] & closed, number)
        for cell, number in shown.items()
        if number and not near[cell].isdisjoint(undecided)
    ]
    for cells, number in frontier:
        if len(cells) == number:
            mines.update(cells)
    compared = False
    while True:
        clues = [(cells - mines, number - len(cells & mines)) for cells, number in frontier if not cells <= mines]
        safe = {cell for cells, missing in clues if missing == 0 for cell in cells}
        if safe:
            return safe, compared
        compared, known = True, len(mines)
        for (first, more), (second, fewer) in permutations(clues, 2):
            # If the first clue's extra mines fill the cells that only it sees, the shared cells satisfy the second.
            if more >= fewer and not first.isdisjoint(second) and more - fewer == len(first - second):
                mines.update(first - second)
                safe.update(second - first)
        if safe or len(mines) == known:
            return safe, compared


def solve(opening: str) -> Generator[str, str, None]:
    near, view = neighbours(max(read_grid(opening))[0]), opening
    mines: set[str] = set()
    while True:
        shown = {name_of(cell): int(symbol) for cell, symbol in read_grid(view).items() if symbol.isdigit()}
        safe, _ = deduce(near, shown, mines)
        view = yield f"open {' '.join(sorted(safe))}"
