"""Sudoku: find a cell that is forced now, fill it, and reason again from the clues that this uncovers.

Every instance can be won: the generator plays it through by deduction alone. Wherever it stalls it adds a clue, either
covered beside a cell it has already filled, or open. Each clue is thus visible no later than it is needed, and since
more knowledge never spoils a deduction, any order of sound moves reaches the end. The budget for hints covers
at most a quarter of the empty cells.
"""

import re
from collections.abc import Generator
from functools import cache
from random import Random

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import Cell, around, grid_cells, read_grid

Candidates = dict[Cell, set[int]]  # the digits still possible in each undetermined cell
BOXES = {4: (2, 2), 6: (2, 3), 9: (3, 3)}  # a box's height and width, by the grid's size
ONE_DIGIT, ONE_PLACE, BOX_LINE = 1, 2, 3  # techniques; each includes those before it


def blank(size: int) -> Candidates:
    return {cell: set(range(1, size + 1)) for cell in grid_cells(size, size)}


@cache
def groups(size: int) -> list[list[Cell]]:
    """The rows, columns and boxes."""
    height, width = BOXES[size]
    found: dict[object, list[Cell]] = {}
    for row, column in grid_cells(size, size):
        for name in (("row", row), ("column", column), ((row - 1) // height, (column - 1) // width)):
            found.setdefault(name, []).append((row, column))
    return list(found.values())


@cache
def peers(cell: Cell, size: int) -> frozenset[Cell]:
    return frozenset(other for group in groups(size) if cell in group for other in group if other != cell)


def settle(candidates: Candidates, cell: Cell, digit: int, size: int) -> None:
    del candidates[cell]
    for other in candidates.keys() & peers(cell, size):
        candidates[other].discard(digit)


def deduce(candidates: Candidates, size: int, technique: int) -> tuple[Cell, int] | None:
    """An undetermined cell and its forced digit, if there is one. Candidates may be struck out on the way."""
    forced = next(((cell, min(digits)) for cell, digits in candidates.items() if len(digits) == 1), None)
    if forced or technique == ONE_DIGIT:
        return forced
    confined = []
    for group in groups(size):
        places: dict[int, list[Cell]] = {digit: [] for digit in range(1, size + 1)}
        for cell in group:
            for digit in candidates.get(cell, ()):
                places[digit].append(cell)
        for digit, cells in places.items():
            if len(cells) == 1:
                return cells[0], digit
            if technique == BOX_LINE and len(cells) in (2, 3):
                confined.append((digit, frozenset.intersection(*(peers(cell, size) for cell in cells))))
    # A cell that shares a group with every place left for a digit cannot hold that digit.
    struck = [(cell, digit) for digit, sharing in confined for cell in sharing if digit in candidates.get(cell, ())]
    for cell, digit in struck:
        candidates[cell].discard(digit)
    return deduce(candidates, size, technique) if struck else None


def random_solution(rng: Random, size: int) -> dict[Cell, int]:
    """Fill the cell with the fewest candidates first, and start again at a dead end."""
    solution: dict[Cell, int] = {}
    candidates = blank(size)
    while candidates:
        cell = min(candidates, key=lambda other: len(candidates[other]))
        if candidates[cell]:
            solution[cell] = rng.choice(sorted(candidates[cell]))
            settle(candidates, cell, solution[cell], size)
        else:
            solution, candidates = {}, blank(size)
    return solution


class Sudoku(Task):
    """Fill every empty cell (.) so that each row, column and box holds each digit once. A cell marked ? is a covered
    clue: you cannot write in it, and it is uncovered when you fill a cell directly above, below or beside it. Placing
    any digit other than that of the hidden solution loses at once. Some empty cell can always be deduced from what is
    visible, so you never need to guess.
    """

    revision = 2
    levels = Levels(
        size=(4, 4, 4, 6, 6, 6, 9, 9, 9, 9),
        clues=(12, 9, 5, 18, 13, 9, 36, 28, 22, 17),
        technique=(1, 1, 1, 2, 2, 2, 2, 3, 3, 3),
        hints=(1, 1, 1, 2, 2, 2, 3, 3, 3, 3),
        turns=(10, 13, 17, 26, 31, 36, 54, 63, 72, 80),
    )

    def generate(self, rng: Random) -> None:
        size = self.level.size
        self.numbers = range(1, size + 1)
        self.empty: list[Cell] = []
        self.covered: list[Cell] = []
        while len(self.empty) < 4 * self.level.hints:
            self.solution, self.empty, self.covered = random_solution(rng, size), [], []
            candidates = blank(size)
            for cell in rng.sample(list(candidates), self.level.clues):
                settle(candidates, cell, self.solution[cell], size)
            while candidates:
                if forced := deduce(candidates, size, self.level.technique):
                    self.empty.append(cell := forced[0])
                elif beside := [near for done in self.empty for near in around(done, size, size) if near in candidates]:
                    self.covered.append(cell := rng.choice(beside[-3:]))
                else:
                    cell = rng.choice(list(candidates))
                settle(candidates, cell, self.solution[cell], size)
        self.to_fill, self.budget = len(self.empty), self.level.hints

    def goal(self) -> str:
        height, width = BOXES[self.level.size]
        return f"Digits, rows and columns run from 1 to {self.level.size}. A box is {height} rows by {width} columns."

    def symbol(self, cell: Cell) -> str:
        return "." if cell in self.empty else "?" if cell in self.covered else str(self.solution[cell])

    def opening(self) -> str:
        (height, width), numbers = BOXES[self.level.size], self.numbers
        rows = [list(map(str, numbers)), *([self.symbol((row, column)) for column in numbers] for row in numbers)]
        head, *body = (" | ".join(" ".join(row[at : at + width]) for at in range(0, len(row), width)) for row in rows)
        border = "   " + re.sub(r"[^|]", "-", head).replace("|", "+")
        lines = ["Grid:", "   " + head.replace("|", " ")]
        for number, text in enumerate(body, 1):
            lines += [f"{number}| {text}"] + [border] * (number % height == 0 and number < len(body))
        return "\n".join(lines)

    @command("place {row} {column} {digit}", row="numbers", column="numbers", digit="numbers")
    def place(self, row: int, column: int, digit: int) -> Outcome:
        """Write a digit in an empty cell."""
        cell, size = (row, column), self.level.size
        if cell not in self.empty:
            return Outcome.refused("Give the row and column of an empty cell (.).")
        if digit != self.solution[cell]:
            return Outcome.lost(f"Row {row}, column {column} does not hold {digit}. You lose.")
        self.empty.remove(cell)
        if not self.empty:
            return Outcome.won("Every empty cell is filled. You win.")
        found = [near for near in around(cell, size, size) if near in self.covered]
        self.covered = [other for other in self.covered if other not in found]
        news = "".join(f" Uncovered: {self.solution[near]} at row {near[0]}, column {near[1]}." for near in found)
        return Outcome(f"Right.{news}\n{self.opening()}", 1 - len(self.empty) / self.to_fill)

    @command("options {row} {column}", cost=1, row="numbers", column="numbers")
    def options(self, row: int, column: int) -> Outcome:
        """List the digits not yet visible in an empty cell's row, column or box."""
        if (row, column) not in self.empty:
            return Outcome.refused("Give the row and column of an empty cell (.).")
        visible = {self.symbol(cell) for cell in peers((row, column), self.level.size)}
        left = " ".join(digit for digit in "123456789"[: self.level.size] if digit not in visible)
        return Outcome(f"Options for row {row}, column {column}: {left}.", 1 - len(self.empty) / self.to_fill)


def solve(opening: str) -> Generator[str, str, None]:
    size = int(re.findall(r"run from 1 to (\d+)", opening)[0])
    candidates, view = blank(size), opening
    while True:
        grid = read_grid(view.replace(" |", ""))
        for cell, symbol in grid.items():
            if symbol.isdigit() and cell in candidates:
                settle(candidates, cell, int(symbol), size)
        if not (forced := deduce(candidates, size, BOX_LINE)):
            return
        cell, digit = forced
        settle(candidates, cell, digit, size)
        if grid[cell] == ".":
            view = yield f"place {cell[0]} {cell[1]} {digit}"
