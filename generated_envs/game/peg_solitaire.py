"""PegSolitaire: order the jumps so that no peg is stranded and the last one lands on the target.

Every instance can be won: its pegs come from jumping backwards from one peg on the target, and every cell that those
jumps used is a hole. A board is kept only if the solver's search finds a win within a fixed count of steps and, at
the higher levels, players who judge one jump at a time find none.
"""

import re
from collections.abc import Callable, Collection, Generator
from itertools import product
from operator import mul
from random import Random
from typing import Literal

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
HABITS = ((1, 0, 2), (0, 1, 0), (1, 1, 1))  # weights for the three measures of untidiness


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


def play_at_random(rng: Random, pegs: int, jumps: list[Jump]) -> int:
    while options := moves(pegs, jumps):
        _, pegs = rng.choice(options)
    return pegs


def untidiness(pegs: int, target: Cell) -> tuple[float, float, int]:
    """How far the pegs are from the target and from each other, and how many have no neighbour."""
    points, rest = [], pegs
    while rest:
        points.append(complex(*divmod(rest.bit_length() - 1, ROW_BITS)) - complex(*target))
        rest ^= 1 << rest.bit_length() - 1
    centre = sum(points) / len(points)
    loners = pegs & ~(pegs << 1 | pegs >> 1 | pegs << ROW_BITS | pegs >> ROW_BITS)
    return sum(map(abs, points)), sum(abs(point - centre) for point in points), loners.bit_count()


def wins_greedily(pegs: int, last_peg: int, jumps: list[Jump], undos: int, cost: Callable[[int], float]) -> bool:
    """Whether it wins to take the cheapest jump that is not stuck at once, and to undo at a dead end."""
    path, failed = [pegs], set[int]()
    while path and len(failed) <= undos:
        options = sorted((after for _, after in moves(path[-1], jumps) if after not in failed), key=cost)
        if last_peg in options:
            return True
        if chosen := next((after for after in options if moves(after, jumps)), 0):
            path.append(chosen)
        else:
            failed.add(path.pop())
    return False


class PegSolitaire(Task):
    """Jump pegs until only one is left, standing in the target hole. A peg jumps up, down, left or right over a
    neighbouring peg into the empty hole just behind it, and the peg jumped over is removed. On the board, o is a peg,
    . is an empty hole and # has no hole.

    You may undo jumps while the budget lasts. You lose if you have not won and can neither jump nor undo, or if the
    turns run out.
    """

    revision = 2
    levels = Levels(
        pegs=(4, 5, 6, 7, 8, 9, 10, 12, 13, 15),
        size=(4, 4, 4, 5, 5, 5, 6, 6, 6, 6),
        holes=(10, 11, 13, 15, 17, 18, 20, 22, 23, 25),
        undos=(2, 2, 2, 2, 2, 1, 1, 1, 1, 1),
        lucky_wins=(12, 8, 2, 2, 2, 0, 0, 0, 0, 0),  # the most that 20 games of random legal jumps may win
        habits=(0, 0, 0, 0, 0, 0, 0, 1, 2, 3),  # how many of HABITS must fail
        least_effort=(0,) * 10,  # the failed positions within which the search must not find a win
        effort=(1000,) * 10,  # the failed positions within which the search must find a win
        turns=(8, 9, 10, 11, 13, 13, 14, 17, 18, 20),
    ).up_to(20, pegs=24, size=7, holes=33, undos=0, least_effort=250, effort=3000, turns=30)

    def generate(self, rng: Random) -> None:
        level = self.level
        frame = grid_cells(level.size, level.size)
        frame_jumps = jumps_on(frame, frame[0])
        while True:
            self.target = rng.choice(frame)
            self.pegs = used = last_peg = cell_mask([self.target])
            # A backward jump is a forward jump with pegs and empty holes swapped.
            while self.pegs.bit_count() < level.pegs and (options := moves(~self.pegs, frame_jumps)):
                self.pegs = ~rng.choice(options)[1]
                used |= self.pegs
            if self.pegs.bit_count() < level.pegs:
                continue
            holes = [cell for cell in frame if used & cell_mask([cell])]
            while len(holes) < level.holes:
                if (cell := rng.choice(around(rng.choice(holes), level.size, level.size))) not in holes:
                    holes.append(cell)
            jumps = jumps_on(holes, self.target)
            lucky_wins = sum(play_at_random(rng, self.pegs, jumps) == last_peg for _ in range(20))
            if lucky_wins > level.lucky_wins or any(self.falls_to(habit, jumps) for habit in HABITS[: level.habits]):
                continue
            is_easy = find_win(self.pegs, last_peg, jumps, level.least_effort)
            if not is_easy and find_win(self.pegs, last_peg, jumps, level.effort):
                break
        self.holes = {name_of(hole): hole for hole in sorted(holes)}
        self.earlier: list[int] = []
        self.budget = level.undos

    def falls_to(self, habit: tuple[int, ...], jumps: list[Jump]) -> bool:
        def cost(pegs: int) -> float:
            return round(sum(map(mul, habit, untidiness(pegs, self.target))), 6)

        return wins_greedily(self.pegs, cell_mask([self.target]), jumps, self.level.undos, cost)

    def goal(self) -> str:
        return f"Target hole: {name_of(self.target)}."

    def symbol(self, cell: Cell) -> str:
        return "#" if cell not in self.holes.values() else "o" if self.pegs & cell_mask([cell]) else "."

    def opening(self) -> str:
        size = self.level.size
        _, *rows = draw_grid(size, size, self.symbol).splitlines()
        return "\n".join([f"Pegs left: {self.pegs.bit_count()}.", f"   {' '.join(COLUMNS[:size])}", *rows])

    def share_cleared(self) -> float:
        return len(self.earlier) / (len(self.earlier) + self.pegs.bit_count() - 1)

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
        self.earlier.append(self.pegs)
        self.pegs ^= cell_mask([start, over, landing])
        if self.pegs == cell_mask([self.target]):
            return Outcome.won("The last peg stands in the target hole. You win.")
        if not self.budget and not moves(self.pegs, jumps_on(self.holes.values(), self.target)):
            return Outcome.lost("You can neither jump nor undo. You lose.", self.share_cleared())
        return Outcome(f"The peg at {name_of(over)} is removed. {self.opening()}", self.share_cleared())

    @command("undo", cost=1)
    def undo(self) -> Outcome:
        """Take back the latest jump that still stands, if there is one."""
        if not self.earlier:
            return Outcome.refused("This is the starting position. Make a jump first.")
        self.pegs = self.earlier.pop()
        return Outcome(f"The jump is undone. {self.opening()}", self.share_cleared())


def solve(opening: str) -> Generator[str, str, None]:
    holes = {cell: symbol for cell, symbol in read_grid(opening).items() if symbol != "#"}
    column, row = re.findall(r"Target hole: ([a-z])(\d)", opening)[0]
    target = int(row), COLUMNS.index(column) + 1
    pegs = cell_mask(cell for cell, symbol in holes.items() if symbol == "o")
    for words in find_win(pegs, cell_mask([target]), jumps_on(holes, target)) or []:
        yield f"jump {words}"
