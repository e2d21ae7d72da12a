"""FlipMirrors: track and steer a hidden mechanism that every probe disturbs.

The generator plays the solver's deterministic survey, which sees only the replies, on a copy of each box. It keeps a
box only if the survey identifies it and a shortest finish then leaves two shots spare, so every instance can be won.
Every beam leaves, because its motion is reversible and the box has finitely many states.
"""

import re
from collections.abc import Generator, Iterator
from functools import cache
from itertools import product
from random import Random
from typing import Literal

from gymverse_envs import Levels, Outcome, Task, command

Cell = tuple[int, int]  # row, column
Heading = tuple[int, int]  # down, right
Port = tuple[str, int]
Box = dict[Cell, str]  # a slant, or "" for a cell that is known to be empty
Reply = tuple[tuple[int, ...], Port]  # the steps that clicked, and the way out
FLIPPED = {"/": "\\", "\\": "/"}
SPARE_SHOTS = 2


class FlipMirrors(Task):
    r"""A closed box is a grid in which some cells hide a mirror. A beam moves one cell per step until it leaves.
    A / mirror turns a beam moving right to up, up to right, left to down, down to left. A \ mirror turns right to
    down, down to right, left to up, up to left. Each hit clicks and at once flips the mirror to the other slant, which
    it keeps until hit again, even by the same beam. You learn only the steps that clicked (the first cell is step 1)
    and where the beam left. To win, make every mirror /, then open the box, naming exactly their cells. Any other
    opening loses. Rows count from the top, columns from the left.
    """

    levels = Levels(
        size=(4, 4, 4, 5, 5, 5, 5, 6, 6, 6),
        mirrors=(3, 3, 4, 4, 5, 5, 6, 6, 7, 7),
        links=(1, 2, 2, 3, 3, 4, 4, 5, 5, 6),
        depth=(1, 1, 1, 2, 2, 2, 2, 2, 3, 3),
        shots=(9, 18),
        turns=(13, 22),
    )

    def generate(self, rng: Random) -> None:
        self.size, self.budget = self.level.size, self.level.shots
        self.struck: set[Cell] = set()
        grid = list(product(range(1, self.size + 1), repeat=2))
        while True:
            cells = rng.sample(grid, self.level.mirrors)
            # A row or column with n mirrors holds n - 1 links.
            if sum(len(cells) - len(set(lines)) for lines in zip(*cells, strict=True)) < self.level.links:
                continue
            self.box = {cell: rng.choice("/\\") for cell in cells}
            if list(self.box.values()).count("\\") >= 2 and self.suits_level(self.box):
                return

    def suits_level(self, box: Box) -> bool:
        """Whether the solver wins with shots to spare, after a finish that is long enough."""
        survey, shots = Survey(self.size, len(box)), self.level.shots - SPARE_SHOTS
        while not survey.done():
            if shots <= self.level.depth:
                return False
            port = survey.next_port()
            reply, _, box = trace(box, self.size, port)
            survey.learn(port, reply)
            shots -= 1
        return self.level.depth <= len(shortest_finish(box, self.size)) <= shots

    def goal(self) -> str:
        return f"The box is {self.size}x{self.size} and hides {len(self.box)} mirrors."

    def cell_names(self) -> dict[str, Cell]:
        return {f"r{row}c{column}": (row, column) for row, column in product(range(1, self.size + 1), repeat=2)}

    def random_number(self, rng: Random) -> int:
        return rng.randint(1, self.size)

    def random_cells(self, rng: Random) -> list[str]:
        return rng.sample(list(self.cell_names()), len(self.box))

    @command("fire {side} {number}", cost=1, number=random_number)
    def fire(self, side: Literal["left", "right", "top", "bottom"], number: int) -> Outcome:
        """Fire into that row from the left or right, or that column from the top or bottom."""
        if not 1 <= number <= self.size:
            return Outcome.refused(f"Give a row or column from 1 to {self.size}.")
        (clicks, (exit_side, exit_number)), path, self.box = trace(self.box, self.size, (side, number))
        self.struck.update(cell for cell in path if cell in self.box)
        steps = f"{'steps' if len(clicks) > 1 else 'step'} {', '.join(map(str, clicks))}"
        heard = f"Clicks at {steps}." if clicks else "No clicks."
        return Outcome(f"{heard} The beam left at {exit_side} {exit_number}.", len(self.struck) / len(self.box) / 2)

    @command("open {cells}", cells=random_cells)
    def open_box(self, cells: list[str]) -> Outcome:
        """Name each mirror's cell once, in any order: r2c3 is row 2, column 3."""
        names, wanted = self.cell_names(), len(self.box)
        if len(cells) != wanted or len(names.keys() & set(cells)) != wanted:
            return Outcome.refused(f"Name exactly {wanted} different cells, from r1c1 to r{self.size}c{self.size}.")
        if {names[cell] for cell in cells} != set(self.box):
            return Outcome.lost("Those are not the mirrors' cells. You lose.")
        if "\\" in self.box.values():
            return Outcome.lost("Not every mirror is slanted /. You lose.")
        return Outcome.won("Those are the mirrors, and all are slanted /. You win.")


@cache
def ports(size: int) -> dict[Port, tuple[Cell, Heading]]:
    """Where each port's beam starts, just outside the box, and its heading."""
    starts: dict[Port, tuple[Cell, Heading]] = {}
    for line in range(1, size + 1):
        starts["left", line], starts["right", line] = ((line, 0), (0, 1)), ((line, size + 1), (0, -1))
        starts["top", line], starts["bottom", line] = ((0, line), (1, 0)), ((size + 1, line), (-1, 0))
    return starts


@cache
def exits(size: int) -> dict[Cell, Port]:
    return {cell: port for port, (cell, _) in ports(size).items()}


def turn(heading: Heading, slant: str) -> Heading:
    down, right = heading
    return (-right, -down) if slant == "/" else (right, down)


def mirror_cells(box: Box) -> list[Cell]:
    return [cell for cell, slant in box.items() if slant]


def trace(box: Box, size: int, port: Port) -> tuple[Reply, list[Cell], Box]:
    """A shot's reply, its path and the box after it. Unknown cells count as empty."""
    cell, heading = ports(size)[port]
    after, outside, path, clicks = dict(box), exits(size), [], []
    while (cell := (cell[0] + heading[0], cell[1] + heading[1])) not in outside:
        path.append(cell)
        if slant := after.get(cell):
            clicks.append(len(path))
            heading, after[cell] = turn(heading, slant), FLIPPED[slant]
    return (tuple(clicks), outside[cell]), path, after


def shortest_finish(box: Box, size: int) -> list[Port]:
    """The fewest shots that make every mirror /, or none if none do. A state has a bit set for each wrong mirror."""
    bits = {cell: 1 << index for index, cell in enumerate(mirror_cells(box))}

    @cache
    def next_mirror(cell: Cell, heading: Heading) -> Cell | None:
        cell = cell[0] + heading[0], cell[1] + heading[1]
        if cell in exits(size):
            return None
        return cell if cell in bits else next_mirror(cell, heading)

    queue = [sum(bit for cell, bit in bits.items() if box[cell] == "\\")]
    plans: dict[int, list[Port]] = {queue[0]: []}
    for state in queue:
        if 0 in plans:
            return plans[0]
        for port, (cell, heading) in ports(size).items():
            after = state
            while cell := next_mirror(cell, heading):
                heading = turn(heading, "\\" if after & bits[cell] else "/")
                after ^= bits[cell]
            if after not in plans:
                plans[after] = [*plans[state], port]
                queue.append(after)
    return []


class Survey:
    """All the partial boxes that fit the replies so far, as they stand now."""

    def __init__(self, size: int, mirrors: int) -> None:
        self.size, self.mirrors = size, mirrors
        self.boxes: list[Box] = [{}]

    def full(self, box: Box) -> bool:
        return len(mirror_cells(box)) == self.mirrors

    def done(self) -> bool:
        return len(self.boxes) == 1 and self.full(self.boxes[0])

    def next_port(self) -> Port:
        """Explore the first box or, once it has all its mirrors, tell it from its rivals."""
        first = self.boxes[0]
        compared = self.boxes[:4] if self.full(first) else [first]

        def promise(port: Port) -> tuple[int, int, int]:
            shots = [trace(box, self.size, port) for box in compared]
            (clicks, _), path, _ = shots[0]
            return len({shot[0] for shot in shots}), len(set(path).difference(first)), len(clicks)

        return max(ports(self.size), key=promise)

    def learn(self, port: Port, reply: Reply) -> None:
        self.boxes = [after for box in self.boxes for after in self.explain(box, port, reply)]

    def explain(self, box: Box, port: Port, reply: Reply) -> Iterator[Box]:
        """Walk the beam through a partial box in every way that gives this reply."""
        (clicks, way_out), outside = reply, exits(self.size)
        beams = [(dict(box), *ports(self.size)[port], 1)]
        while beams:
            known, cell, heading, step = beams.pop()
            cell = cell[0] + heading[0], cell[1] + heading[1]
            if cell in outside:
                if outside[cell] == way_out and step > max(clicks, default=0):
                    yield known
            elif step not in clicks:
                if not known.setdefault(cell, ""):
                    beams.append((known, cell, heading, step + 1))
            elif cell in known or not self.full(known):
                for slant, flipped in FLIPPED.items():
                    if known.get(cell, slant) == slant:
                        beams.append(({**known, cell: flipped}, cell, turn(heading, slant), step + 1))


def solve(opening: str) -> Generator[str, str, None]:
    size, mirrors = map(int, re.findall(r"is (\d+)x\d+ and hides (\d+) mirrors", opening)[0])
    survey = Survey(size, mirrors)
    while not survey.done():
        port = survey.next_port()
        text = yield f"fire {port[0]} {port[1]}"
        steps, side, number = re.findall(r"([\d, ]*)\. The beam left at (\w+) (\d+)", text)[0]
        survey.learn(port, (tuple(map(int, re.findall(r"\d+", steps))), (side, int(number))))
    for side, number in shortest_finish(survey.boxes[0], size):
        yield f"fire {side} {number}"
    yield "open " + " ".join(f"r{row}c{column}" for row, column in sorted(mirror_cells(survey.boxes[0])))
