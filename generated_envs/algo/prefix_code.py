"""PrefixCode: build a Huffman tree with few comparisons, and no way back.

Huffman's merged trees arise in order of weight, so the lightest group is some of the oldest trees and some of the
rarest symbols. There are at most four such groups, and two comparisons find the right one. The first and last merges
need none, so the budget of two for each other merge covers every instance. The best code's lengths are drawn evenly
from all that are possible, and the counts are made to fit them, so no fixed plan of merges wins often.

Merges take three trees at every level, since with two, copying the outcome of one comparison nearly always gives the
right merge. At the low levels the number of symbols may be odd or even, so the size of the first merge varies too.
"""

import re
from collections import deque
from collections.abc import Callable, Generator
from itertools import pairwise
from operator import lt
from random import Random
from typing import NamedTuple

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import labels


class Tree(NamedTuple):
    weight: int
    members: int  # a bit for each of its symbols
    cost: int = 0  # the sum of count times code length


def joined(parts: list[Tree]) -> Tree:
    weight = sum(part.weight for part in parts)
    return Tree(weight, sum(part.members for part in parts), weight + sum(part.cost for part in parts))


def first_merge_size(symbols: int, limit: int) -> int:
    """The size that lets every later merge be a full one."""
    return 2 + (symbols - 2) % (limit - 1)


def random_counts(rng: Random, symbols: int, limit: int) -> list[int]:
    """Rising counts, for which every possible list of code lengths is equally likely to be the best."""
    merges = 1 + (symbols - 2) // (limit - 1)
    while True:
        widths = [1, 1]  # the inner nodes at each depth, from the root down
        for _ in range(merges - 2):
            if rng.random() < 0.5:
                widths.append(1)
            else:
                widths[-1] += 1
        if all(below <= limit * above for above, below in pairwise(widths)):
            break
    # Every node outweighs all deeper ones, so Huffman's method puts each symbol at the depth drawn for it.
    counts: list[int] = []
    for depth, (above, below) in enumerate(pairwise([*widths, 0]), 1):
        unit = 10**6 * limit ** (len(widths) - depth)
        counts += [rng.randrange(unit, 2 * unit) for _ in range(limit * above - below)]
    return sorted(counts)[-symbols:]  # a short first merge leaves one of the deepest places empty


def build(leaves: list[Tree], limit: int, prefers_tree: Callable[[int, int], bool]) -> tuple[list[Tree], int]:
    """Fill each merge one pick at a time, choosing between the oldest merged tree and the rarest symbol.

    `prefers_tree` is given their two weights. Return the trees made, and how many choices were faced.
    """
    symbols = deque(leaves)
    waiting: deque[Tree] = deque()
    made: list[Tree] = []
    size, choices = first_merge_size(len(leaves), limit), 0
    while (left := len(symbols) + len(waiting)) > 1:
        parts = []
        for _ in range(size):
            if symbols and waiting and left > size:
                choices += 1
                queue = waiting if prefers_tree(waiting[0].weight, symbols[0].weight) else symbols
            else:
                queue = symbols or waiting
            parts.append(queue.popleft())
        made.append(joined(parts))
        waiting.append(made[-1])
        size = limit
    return made, choices


class PrefixCode(Task):
    """Symbols have hidden counts and are listed from the rarest to the most common. Each starts as a tree of its own,
    with an empty code, and a tree weighs the sum of its counts. A merge joins two or more trees, up to the merge
    limit, under a new root. It uses those trees up, adds one digit to the code of each symbol in them, and cannot be
    undone. Merge until one tree is left, before your turns run out. You win if the sum of count times code length
    over all symbols is then the least possible, and lose otherwise. You may compare weights, but the budget is small.
    """

    revision = 2
    levels = Levels(
        symbols=(12, 14, 18, 20, 25, 30, 37, 44, 51, 60),
        extra_symbols=(1, 1, 1, 1, 0, 0, 0, 0, 0, 0),  # at most
        limit=(3, 3),
        tight_budget=(0, 0, 0, 0, 0, 0, 1, 1, 1, 1),
        turns=(18, 24, 30, 36, 38, 47, 56, 68, 77, 92),
    )

    def generate(self, rng: Random) -> None:
        level = self.level
        names = labels(rng, level.symbols + rng.randint(0, level.extra_symbols))
        while True:
            counts = random_counts(rng, len(names), level.limit)
            self.lay_out(dict(zip(names, counts, strict=True)), level.limit)
            leaves = list(self.forest.values())
            chain, _ = build(leaves, self.limit, lambda tree, symbol: True)
            balanced, _ = build(leaves, self.limit, lambda tree, symbol: False)
            best, comparisons = build(leaves, self.limit, lt)
            self.budget = allowed = 2 * (len(best) - 2)
            needs_comparing = self.least_cost < min(chain[-1].cost, balanced[-1].cost)
            if needs_comparing and (comparisons > allowed or not level.tight_budget):
                return

    def lay_out(self, counts: dict[str, int], limit: int) -> None:
        """Start from these symbols, given from the rarest to the most common."""
        self.limit = limit
        self.symbols = list(counts)
        self.forest = {name: Tree(count, 1 << place) for place, (name, count) in enumerate(counts.items())}
        best, _ = build(list(self.forest.values()), limit, lt)
        self.least_cost = best[-1].cost
        self.best_nodes = [tree.members for tree in best]
        self.built_nodes: list[int] = []

    @property
    def remaining(self) -> list[str]:
        return list(self.forest)

    def goal(self) -> str:
        return f"Merge limit: {self.limit} trees."

    def opening(self) -> str:
        symbols = " ".join(name for name in self.forest if name in self.symbols)
        merged = " ".join(name for name in self.forest if name not in self.symbols)
        return f"Symbols left, rarest first: {symbols or 'none'}. Merged trees, oldest first: {merged or 'none'}."

    def progress(self) -> float:
        return sum(node in self.best_nodes for node in self.built_nodes) / len(self.best_nodes)

    @command("compare {first} {second}", cost=1, first="remaining", second="remaining")
    def compare(self, first: str, second: str) -> Outcome:
        """Learn which of two different remaining trees is lighter."""
        if first == second:
            return Outcome.refused("Compare two different trees.")
        if self.forest[first].weight == self.forest[second].weight:
            return Outcome(f"{first} and {second} weigh the same.", self.progress())
        relation = "lighter" if self.forest[first].weight < self.forest[second].weight else "heavier"
        return Outcome(f"{first} is {relation} than {second}.", self.progress())

    @command("merge {trees}", trees="remaining")
    def merge(self, trees: list[str]) -> Outcome:
        """Join different remaining trees. This is free, and works even when the budget is empty."""
        if len(set(trees)) < len(trees) or not 2 <= len(trees) <= self.limit:
            return Outcome.refused(f"Name at least 2 and at most {self.limit} trees, each only once.")
        tree = joined([self.forest.pop(part) for part in trees])
        self.built_nodes.append(tree.members)
        name = f"T{len(self.built_nodes)}"
        self.forest[name] = tree
        made = f"Made {name} from {', '.join(trees[:-1])} and {trees[-1]}."
        if len(self.forest) > 1:
            return Outcome(f"{made} {self.opening()}", self.progress())
        if tree.cost == self.least_cost:
            return Outcome.won(f"{made} No code has a smaller sum. You win.")
        return Outcome.lost(f"{made} Another code has a smaller sum. You lose.", self.progress())


def solve(opening: str) -> Generator[str, str, None]:
    limit = int(re.findall(r"Merge limit: (\d+)", opening)[0])
    symbols = re.findall(r"rarest first: ([^.]*)\.", opening)[0].split()
    merged: list[str] = []
    size = first_merge_size(len(symbols), limit)
    while True:
        # Search for the number of merged trees among the lightest `size` trees.
        low, high = max(0, size - len(symbols)), min(size, len(merged))
        while low < high:
            middle = (low + high) // 2
            reply = yield f"compare {merged[middle]} {symbols[size - middle - 1]}"
            low, high = (middle + 1, high) if reply.startswith(f"{merged[middle]} is lighter") else (low, middle)
        reply = yield f"merge {' '.join(merged[:low] + symbols[: size - low])}"
        merged = merged[low:] + re.findall(r"Made (\w+)", reply)[:1]
        symbols, size = symbols[size - low :], limit
