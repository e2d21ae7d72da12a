"""Nonogram: paint the cells that a clue forces, and so open the clues that cross them.

Every instance can be won: a picture is kept only if painting forced cells along open lines finishes it within two
thirds of the turns, which also proves it unique. Painted cells and open clues only accumulate, so no order of sound
moves reaches a dead end.
"""

import re
from collections.abc import Generator
from functools import cache, lru_cache, reduce
from operator import and_, or_
from random import Random

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import draw_grid, listed, numbers_in

Line = tuple[str, int]  # "row" or "column", and its number
Clue = tuple[int, ...]
Views = dict[Line, str]  # the cells of each line: b, w, or u for unpainted
Move = tuple[Line, str]
ACROSS = {"row": "column", "column": "row"}


@cache
def layouts(clue: Clue, length: int) -> list[int]:
    """Every placement of the runs, as a mask with a bit for each black cell."""
    if not clue:
        return [0]
    run = clue[0]
    return [
        ((2**run - 1) << start) | (later << (start + run + 1))
        for start in range(length - run + 1)
        for later in layouts(clue[1:], length - start - run - 1)
    ]


@lru_cache(maxsize=4096)
def forced(clue: Clue, view: str) -> str:
    """The pattern that paints the new cells on which all fitting layouts agree."""
    black, white = (sum(1 << at for at, cell in enumerate(view) if cell == colour) for colour in "bw")
    fitting = [layout for layout in layouts(clue, len(view)) if layout & (black | white) == black]
    new_black, new_white = reduce(and_, fitting) & ~black, ~(reduce(or_, fitting) | white)
    return "".join("b" if (new_black >> at) & 1 else "w" if (new_white >> at) & 1 else "u" for at in range(len(view)))


def sound_moves(clues: dict[Line, Clue], views: Views) -> list[Move]:
    """The moves that these clues force, starting with the one that paints the most."""
    moves = [(line, pattern) for line, clue in clues.items() if (pattern := forced(clue, views[line])).strip("u")]
    return sorted(moves, key=lambda move: move[1].count("u"))


def blank(size: int) -> Views:
    return {(kind, number): "u" * size for kind in ACROSS for number in range(1, size + 1)}


def paint(views: Views, line: Line, pattern: str) -> None:
    kind, number = line
    for place, letter in enumerate(pattern, 1):
        if letter != "u":
            for changed, at in ((line, place), ((ACROSS[kind], place), number)):
                views[changed] = views[changed][: at - 1] + letter + views[changed][at:]


class Nonogram(Task):
    """Paint every cell of a hidden picture black or white. A line's clue gives the lengths of its black runs in order,
    from the left or top, with white between runs (0 means no black). You may paint only along lines with an open
    clue. One wrong cell loses, but no guess is ever needed.

    A pattern is one word with a letter for each cell: b (black), w (white) or u (leave as it is). It must paint a new
    cell and change no painted one.
    """

    levels = Levels(
        size=(4, 5, 6, 7, 8, 9, 10, 11, 12, 12),
        black_percent=(70, 60),
        open_percent=(75, 25),
        cells_to_open=(1, 4),
        turns=(12, 18, 26, 34, 44, 56, 68, 82, 96, 100),
    )

    def generate(self, rng: Random) -> None:
        level = self.level
        self.cells_to_open = level.cells_to_open
        weights = level.black_percent, 100 - level.black_percent
        while True:
            self.hide(["".join(rng.choices("bw", weights, k=level.size)) for _ in range(level.size)])
            self.open_at_start = rng.sample(list(self.clues), len(self.clues) * level.open_percent // 100)
            # The first rehearsal opens the clues that are needed, so the second is the solver's own run.
            is_playable = self.rehearse(rng) and len(self.open_at_start) < len(self.clues)
            if is_playable and 3 * self.rehearse(rng) <= 2 * level.turns:
                return

    def hide(self, rows: list[str]) -> None:
        """Make these rows the hidden picture, with nothing painted yet."""
        self.size = len(rows)
        self.numbers = range(1, self.size + 1)
        self.views = blank(self.size)
        columns = ["".join(row[at] for row in rows) for at in range(self.size)]
        self.picture = dict(zip(self.views, rows + columns, strict=True))
        self.clues = {line: tuple(len(run) for run in cells.split("w") if run) for line, cells in self.picture.items()}

    def rehearse(self, rng: Random) -> int:
        """Count the moves of forced play, adding a starting clue at each stall. Return 0 if no clue helps."""
        views, moves = blank(self.size), 0
        while any("u" in view for view in views.values()):
            if options := sound_moves(self.open_clues(views), views):
                paint(views, *options[0])
                moves += 1
            elif options := sound_moves(self.clues, views):
                self.open_at_start.append(rng.choice(options)[0])
            else:
                return 0
        return moves

    def open_clues(self, views: Views) -> dict[Line, Clue]:
        """The open clues of the unfinished lines."""
        return {
            line: self.clues[line]
            for line, view in views.items()
            if "u" in view and (self.size - view.count("u") >= self.cells_to_open or line in self.open_at_start)
        }

    def goal(self) -> str:
        return (
            f"The grid is {self.size} by {self.size}; dots are unpainted. "
            f"A covered clue opens once its line has {self.cells_to_open} or more painted cells."
        )

    def opening(self) -> str:
        grid = draw_grid(self.size, self.size, lambda cell: self.views["row", cell[0]][cell[1] - 1].replace("u", "."))
        clues = [
            f"{kind.title()} {number}: {listed(clue, ' ', empty='0')}"
            for (kind, number), clue in self.open_clues(self.views).items()
        ]
        return "\n".join([grid, "Open clues of unfinished lines:", *clues])

    def random_pattern(self, rng: Random) -> str:
        return "".join(rng.choices("bwu", k=self.size))

    @command("row {number} {pattern}", number="numbers", pattern=random_pattern)
    def row(self, number: int, pattern: str) -> Outcome:
        """Paint a row from left to right."""
        return self.paint_line(("row", number), pattern)

    @command("column {number} {pattern}", number="numbers", pattern=random_pattern)
    def column(self, number: int, pattern: str) -> Outcome:
        """Paint a column from top to bottom."""
        return self.paint_line(("column", number), pattern)

    def paint_line(self, line: Line, pattern: str) -> Outcome:
        view, open_before = self.views[line], self.open_clues(self.views)
        if line not in open_before:
            reason = "has a covered clue" if "u" in view else "is finished"
            return Outcome.refused(f"That {line[0]} {reason}. Choose an unfinished line with an open clue.")
        if len(pattern) != self.size or pattern.strip("bwu"):
            return Outcome.refused(f"A pattern is one word of {self.size} letters, each b, w or u.")
        changes = [at for at, letter in enumerate(pattern) if letter not in ("u", view[at])]
        if any(view[at] != "u" for at in changes):
            return Outcome.refused("That contradicts a painted cell. Write u or the same colour for painted cells.")
        if not changes:
            return Outcome.refused("That paints nothing new. Write b or w for at least one unpainted cell.")
        if wrong := [at + 1 for at in changes if pattern[at] != self.picture[line][at]]:
            return Outcome.lost(f"Cell {wrong[0]} of that {line[0]} is wrong. You lose.")
        paint(self.views, line, pattern)
        unpainted = sum(self.views["row", number].count("u") for number in self.numbers)
        if not unpainted:
            return Outcome.won("The picture is complete. You win.")
        opened = [listed(other, " ") for other in self.open_clues(self.views) if other not in open_before]
        news = f"Opened: {listed(opened)}." if opened else "No new clues."
        return Outcome(f"Painted. {news}\n{self.opening()}", 1 - unpainted / self.size**2)


def solve(opening: str) -> Generator[str, str, None]:
    views, text = blank(int(re.findall(r"The grid is (\d+) by", opening)[0])), opening
    while shown := re.findall(r"^(Row|Column) (\d+): ([\d ]+)", text, re.MULTILINE):
        clues = {(kind.lower(), int(number)): tuple(filter(None, numbers_in(runs))) for kind, number, runs in shown}
        line, pattern = sound_moves(clues, views)[0]
        paint(views, line, pattern)
        text = yield f"{line[0]} {line[1]} {pattern}"
