"""Names and searches that several generators and solvers need. Environment files may import this module."""

import heapq
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import count, product
from random import Random
from string import ascii_lowercase
from typing import TypeVar

__all__ = ["cheapest_first", "first_names", "labels"]

_Node = TypeVar("_Node", bound=Hashable)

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
