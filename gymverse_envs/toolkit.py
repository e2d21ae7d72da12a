"""Names, grids and searches that several generators and solvers need. Environment files may import this module."""

import heapq
import re
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import count, product
from random import Random
from string import ascii_lowercase
from typing import TypeVar

__all__ = [
    "DIRECTIONS",
    "ROW_BITS",
    "Cell",
    "around",
    "cell_mask",
    "cheapest_first",
    "draw_grid",
    "find_plan",
    "first_names",
    "grid_cells",
    "labels",
    "listed",
    "numbers_in",
    "read_grid",
    "shifted",
    "steps_from",
]

_Node = TypeVar("_Node", bound=Hashable)
_Move = TypeVar("_Move")

Cell = tuple[int, int]
"""A row and a column, counted from 1 at the top left."""

DIRECTIONS: dict[str, Cell] = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}

ROW_BITS = 16
"""In a `cell_mask`, a shift by this many bits moves every cell by one row."""

# fmt: off
_FIRST_NAMES = (
    "Ada", "Ali", "Amy", "Ann", "Ben", "Bob", "Carl", "Chen", "Dan", "Eli", "Emma", "Eve", "Fred", "Gus", "Hans",
    "Ian", "Ivy", "Jack", "Joe", "Kim", "Lee", "Leo", "Max", "Mia", "Ned", "Omar", "Pat", "Raj", "Rose", "Sam",
    "Tom", "Zoe",
)
# fmt: on


def first_names(rng: Random, number: int) -> list[str]:
    """Draw up to 32 different short names."""
    return rng.sample(_FIRST_NAMES, number)


def labels(rng: Random, number: int) -> list[str]:
    """Draw different labels that carry no meaning: one letter while those last, else two."""
    width = 1 if number <= len(ascii_lowercase) else 2
    return ["".join(letters) for letters in rng.sample(list(product(ascii_lowercase, repeat=width)), number)]


def listed(items: Iterable[object], separator: str = ", ", empty: str = "none") -> str:
    return separator.join(map(str, items)) or empty


def numbers_in(text: str) -> list[int]:
    """The runs of digits in a text, without signs."""
    return [int(digits) for digits in re.findall("[0-9]+", text)]


def grid_cells(rows: int, columns: int) -> list[Cell]:
    """In reading order."""
    return list(product(range(1, rows + 1), range(1, columns + 1)))


def cell_mask(cells: Iterable[Cell]) -> int:
    """Different cells, of up to 15 columns, as one integer: each is the bit `row * ROW_BITS + column`."""
    return sum(1 << row * ROW_BITS + column for row, column in cells)


def shifted(cell: Cell, direction: str, steps: int = 1) -> Cell:
    down, right = DIRECTIONS[direction]
    return cell[0] + down * steps, cell[1] + right * steps


def around(cell: Cell, rows: int, columns: int, diagonals: bool = False) -> list[Cell]:
    """The neighbours that lie on the grid, in reading order."""
    row, column = cell
    return [
        (r, c)
        for r in range(max(row - 1, 1), min(row + 1, rows) + 1)
        for c in range(max(column - 1, 1), min(column + 1, columns) + 1)
        if (r, c) != cell and (diagonals or r == row or c == column)
    ]


def draw_grid(rows: int, columns: int, symbol: Callable[[Cell], object]) -> str:
    """A line of column numbers, then lines such as `2| # . x`. A symbol must hold no space."""
    lines = [("", [str(column) for column in range(1, columns + 1)])]
    lines += [
        (f"{row}|", [str(symbol((row, column))) for column in range(1, columns + 1)]) for row in range(1, rows + 1)
    ]
    margin, width = len(lines[-1][0]), max(len(item) for _, items in lines for item in items)
    return "\n".join(" ".join([head.rjust(margin), *(item.rjust(width) for item in items)]) for head, items in lines)


def read_grid(text: str) -> dict[Cell, str]:
    """The symbols of the grid that `draw_grid` drew in a text."""
    lines = re.findall(r"^ *(\d+)\| (.*)", text, re.MULTILINE)
    return {(int(row), column): item for row, items in lines for column, item in enumerate(items.split(), 1)}


def steps_from(starts: Iterable[_Node], neighbours: Callable[[_Node], Iterable[_Node]]) -> dict[_Node, int]:
    """Every node in reach, nearest first, with its fewest steps from one of the starts (breadth-first search)."""
    steps = dict.fromkeys(starts, 0)
    queue = list(steps)
    for node in queue:
        for after in neighbours(node):
            if after not in steps:
                steps[after] = steps[node] + 1
                queue.append(after)
    return steps


def find_plan(
    start: _Node,
    moves: Callable[[_Node], Iterable[tuple[_Move, _Node]]],
    is_goal: Callable[[_Node], object],
    estimate: Callable[[_Node], float] = lambda _: 0,
    most_states: int = 100_000,
) -> list[_Move] | None:
    """Moves from `start` to a goal, or None if the first `most_states` states hold none.

    `moves` gives a state's (move, next state) pairs. With no `estimate` of the moves left, the search is
    breadth-first and the plan is a shortest one. With one, it is faster, and the plan may be longer.
    """
    frontier: list[tuple[float, int, _Node, tuple[_Move, ...]]] = [(0, 0, start, ())]
    seen = {start}
    while frontier and len(seen) <= most_states:
        _, _, state, plan = heapq.heappop(frontier)
        if is_goal(state):
            return list(plan)
        for move, after in moves(state):
            if after not in seen:
                seen.add(after)
                heapq.heappush(frontier, (len(plan) + 1 + estimate(after), len(seen), after, (*plan, move)))
    return None


def cheapest_first(
    start: _Node, neighbours: Callable[[_Node], Iterable[tuple[_Node, int]]]
) -> Iterator[tuple[int, list[_Node]]]:
    """Yield the cost and a cheapest path to each reachable node, nearest first (Dijkstra's search).

    `neighbours` gives a node's (next node, cost) pairs. It is called only after that node has been yielded, so a
    solver can explore the node in between. With equal costs this is a breadth-first search.
    """
    order = count()
    frontier = [(0, next(order), [start])]
    settled = set()
    while frontier:
        cost, _, path = heapq.heappop(frontier)
        if path[-1] in settled:
            continue
        settled.add(path[-1])
        yield cost, path
        for node, step in neighbours(path[-1]):
            if node not in settled:
                heapq.heappush(frontier, (cost + step, next(order), [*path, node]))
