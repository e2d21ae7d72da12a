"""PegSolitaire: order the jumps so that no peg is stranded and the last one lands on the target.

Every instance can be won: its pegs come from jumping backwards from one peg on the target, and every cell that those
jumps used is a hole. At the higher levels those jumps tend to scatter the pegs, so that the win leads through untidy
positions. A board is kept only if the solver's search finds a win within a fixed count of steps, and if it is beyond
luck (small boards) or beyond a beam search that keeps the pegs together (large ones). From level 9 there are two
boards, so that a rule of thumb must be lucky twice.
"""

import re
from collections.abc import Collection, Generator
from functools import cache
from itertools import product
from random import Random
from typing import Literal, NamedTuple

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import (
    DIRECTIONS,
    ROW_BITS,
    Cell,
    around,
    cell_mask,
    draw_grid,
    grid_cells,
    read_grid,
    shifted,
)

Jump = tuple[str, int, int]  # its words, the three holes that it changes, and the two of them that must hold pegs
COLUMNS = "abcdefg"
MOST_FAILURES = 20_000


class Board(NamedTuple):
    holes: dict[str, Cell]
    pegs: int
    target: Cell


def name_of(cell: Cell) -> str:
    return f"{COLUMNS[cell[1] - 1]}{cell[0]}"


def jumps_on(holes: Collection[Cell], target: Cell) -> list[Jump]:
    """Every jump that the holes have room for. Those that draw the pegs towards the target come first."""
    distance = {cell: abs(cell[0] - target[0]) + abs(cell[1] - target[1]) for cell in holes}
    ranked = []
    for start, direction in product(holes, DIRECTIONS):
        over, landing = shifted(start, direction), shifted(start, direction, 2)
        if over in distance and landing in distance:
            jump = f"{name_of(start)} {direction}", cell_mask([start, over, landing]), cell_mask([start, over])
            ranked.append((distance[landing] - distance[start] - distance[over], jump))
    return [jump for _, jump in sorted(ranked)]


def moves(pegs: int, jumps: list[Jump]) -> list[tuple[str, int]]:
    """Each legal jump, and the pegs after it."""
    return [(words, pegs ^ changed) for words, changed, needed in jumps if pegs & changed == needed]


def find_win(pegs: int, last_peg: int, jumps: list[Jump], most_failures: int = MOST_FAILURES) -> list[str] | None:
    """Winning jumps, found depth first, or None if none turn up before too many positions have failed."""
    failed: set[int] = set()

    def search(position: int) -> list[str] | None:
        if position == last_peg:
            return []
        for words, after in moves(position, jumps):
            if after not in failed and len(failed) < most_failures and (rest := search(after)) is not None:
                return [words, *rest]
        failed.add(position)
        return None

    return search(pegs)


def luck(pegs: int, last_peg: int, jumps: list[Jump]) -> float:
    """The chance that random legal jumps win."""

    @cache
    def chance(position: int) -> float:
        options = moves(position, jumps)
        return sum(chance(after) for _, after in options) / len(options) if options else float(position == last_peg)

    return chance(pegs)


@cache
def row_moments(row: int, bits: int) -> tuple[int, int, int]:
    columns = [column for column in range(ROW_BITS) if bits >> column & 1]
    return row * len(columns), sum(columns), sum(row**2 + column**2 for column in columns)


def untidiness(pegs: int) -> float:
    """The squared distances of the pegs from their centre, plus two for each that has no neighbour."""
    rows = columns = squares = 0
    for row in range(1, pegs.bit_length() // ROW_BITS + 1):
        down, across, squared = row_moments(row, pegs >> row * ROW_BITS & (1 << ROW_BITS) - 1)
        rows, columns, squares = rows + down, columns + across, squares + squared
    loners = pegs & ~(pegs << 1 | pegs >> 1 | pegs << ROW_BITS | pegs >> ROW_BITS)
    return squares - (rows**2 + columns**2) / pegs.bit_count() + 2 * loners.bit_count()


def wins_tidily(pegs: int, last_peg: int, jumps: list[Jump], width: int) -> bool:
    """Whether it wins to keep, after each jump, only so many of the positions that are tidiest around the target."""
    beam = [pegs]
    while beam and last_peg not in beam:
        reached = dict.fromkeys(after for position in beam for _, after in moves(position, jumps))
        beam = sorted(reached, key=lambda after: untidiness(after | last_peg))[:width]
    return bool(beam)


class PegSolitaire(Task):
    """Jump pegs until only one is left, standing in the target hole. A peg jumps up, down, left or right over a
    neighbouring peg into the empty hole just behind it, and the peg jumped over is removed. On the board, o is a peg,
    . is an empty hole and # has no hole.

    A jump cannot be taken back. You lose if you have not won and cannot jump, or if the turns run out.
    """

    revision = 2
    levels = Levels(
        boards=(1, 1, 1, 1, 1, 1, 1, 1, 2, 2),
        pegs=(4, 5, 6, 7, 8, 9, 11, 13, 13, 15),
        size=(4, 4, 4, 5, 5, 5, 6, 6, 6, 6),
        holes=(10, 11, 13, 15, 17, 18, 20, 22, 22, 24),
        luck=(20, 17, 8, 7, 6, 5, 1, 0, 0, 0),  # the most that random jumps may win, in percent; 0 for no check
        scatter=(1, 1, 1, 1, 1, 1, 2, 2, 2, 3),  # each backward jump is the untidiest of so many
        beam=(0, 0, 0, 0, 0, 0, 0, 3, 3, 8),  # the width of the beam search that must fail
        least_effort=(0,) * 10,  # the failed positions within which the search must not find a win
        effort=(500,) * 10,  # the failed positions within which the search must find a win
        turns=(8, 9, 10, 11, 13, 14, 16, 18, 30, 34),
    ).up_to(20, pegs=22, size=7, holes=29, least_effort=100, effort=2000, turns=52)

    def generate(self, rng: Random) -> None:
        self.waiting = [self.random_board(rng) for _ in range(self.level.boards)]
        self.holes, self.pegs, self.target = self.waiting.pop()

    def random_board(self, rng: Random) -> Board:
        level = self.level
        frame = grid_cells(level.size, level.size)
        frame_jumps = jumps_on(frame, frame[0])
        while True:
            target = rng.choice(frame)
            pegs = used = last_peg = cell_mask([target])
            # A backward jump is a forward jump with pegs and empty holes swapped.
            while pegs.bit_count() < level.pegs and (options := moves(~pegs, frame_jumps)):
                pegs = max((~after for _, after in rng.choices(options, k=level.scatter)), key=untidiness)
                used |= pegs
            if pegs.bit_count() < level.pegs:
                continue
            holes = [cell for cell in frame if used & cell_mask([cell])]
            while len(holes) < level.holes:
                if (cell := rng.choice(around(rng.choice(holes), level.size, level.size))) not in holes:
                    holes.append(cell)
            jumps = jumps_on(holes, target)
            if level.luck and 100 * luck(pegs, last_peg, jumps) > level.luck:
                continue
            if find_win(pegs, last_peg, jumps, level.least_effort) or wins_tidily(pegs, last_peg, jumps, level.beam):
                continue
            if find_win(pegs, last_peg, jumps, level.effort):
                return Board({name_of(hole): hole for hole in sorted(holes)}, pegs, target)

    def goal(self) -> str:
        return "Clear one board." if self.level.boards == 1 else f"Clear {self.level.boards} boards, one after another."

    def symbol(self, cell: Cell) -> str:
        return "#" if cell not in self.holes.values() else "o" if self.pegs & cell_mask([cell]) else "."

    def opening(self) -> str:
        size = self.level.size
        _, *rows = draw_grid(size, size, self.symbol).splitlines()
        heading = f"Target hole: {name_of(self.target)}. Pegs left: {self.pegs.bit_count()}."
        return "\n".join([heading, f"   {' '.join(COLUMNS[:size])}", *rows])

    def share_cleared(self) -> float:
        each = self.level.pegs - 1
        return 1 - (self.pegs.bit_count() - 1 + each * len(self.waiting)) / (each * self.level.boards)

    @command("jump {hole} {direction}", hole="holes")
    def jump(self, hole: str, direction: Literal["up", "down", "left", "right"]) -> Outcome:
        """Jump with the peg in a hole, named by its column letter and row number."""
        start, over, landing = (shifted(self.holes[hole], direction, steps) for steps in range(3))
        if self.symbol(start) != "o":
            return Outcome.refused(f"Hole {hole} is empty. Choose a hole with a peg (o).")
        if self.symbol(over) != "o":
            return Outcome.refused("There is no peg to jump over. Jump towards a neighbouring peg.")
        if self.symbol(landing) != ".":
            return Outcome.refused("There is nowhere to land. Jump over a peg with an empty hole (.) just behind it.")
        self.pegs ^= cell_mask([start, over, landing])
        if self.pegs == cell_mask([self.target]):
            if not self.waiting:
                return Outcome.won("The last peg stands in the target hole. You win.")
            self.holes, self.pegs, self.target = self.waiting.pop()
            return Outcome(f"The board is cleared. Here is the next. {self.opening()}", self.share_cleared())
        if not moves(self.pegs, jumps_on(self.holes.values(), self.target)):
            return Outcome.lost("No jump is left. You lose.", self.share_cleared())
        return Outcome(f"The peg at {name_of(over)} is removed. {self.opening()}", self.share_cleared())


def solve(opening: str) -> Generator[str, str, None]:
    view = opening
    while True:
        holes = {cell: symbol for cell, symbol in read_grid(view).items() if symbol != "#"}
        column, row = re.findall(r"Target hole: ([a-z])(\d)", view)[0]
        target = int(row), COLUMNS.index(column) + 1
        pegs = cell_mask(cell for cell, symbol in holes.items() if symbol == "o")
        if not (win := find_win(pegs, cell_mask([target]), jumps_on(holes, target))):
            return
        for words in win:
            view = yield f"jump {words}"
