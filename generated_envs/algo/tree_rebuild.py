"""TreeRebuild: rebuild a tree from path lengths, and let the part already built choose the next measurement.

Once the upper tree is known, the distance from a node to one possible parent confirms it, or confines the true parent
to one side branch. No node has more than two children, so asking about the candidate that is reached by always taking
the branch with more candidates leaves at most half of them, rounded down. The budget gives each node
floor(log2(width of the layer above)) questions, which is therefore enough on every tree.
"""

import re
from collections import Counter
from collections.abc import Generator
from itertools import pairwise
from random import Random

from gymverse_envs import Levels, Outcome, Task, command

# A level fills these layers from the top, until its nodes run out.
WIDTHS = (1, 2, 3, 5, 7, 7, 7, 7, 7, 11, 15, 15, 15)


def edges_between(parents: dict[int, int], first: int, second: int) -> int:
    """Nodes are numbered layer by layer, so the one with the larger number is never an ancestor of the other."""
    edges = 0
    while first != second:
        first, second = min(first, second), parents[max(first, second)]
        edges += 1
    return edges


def still_possible(parents: dict[int, int], candidates: list[int], asked: int, edges: int) -> list[int]:
    """The candidates whose child would lie this many edges from `asked`, a node of their own layer."""
    return [parent for parent in candidates if 1 + edges_between(parents, parent, asked) == edges]


class TreeRebuild(Task):
    """Numbered nodes form a hidden tree with root 1. Every other node has one parent, in the layer just above its
    own, and no node has more than two children. The distance between two nodes is the number of edges on the path
    between them.

    Measure distances, then name every node's parent. The budget is too small to try every possible parent. You may
    answer only once, and any mistake loses.
    """

    levels = Levels(
        nodes=(8, 10, 13, 16, 20, 25, 30, 35, 40, 46),
        turns=(10, 12, 17, 23, 31, 41, 51, 61, 71, 83),
    ).up_to(
        20,
        nodes=(52, 57, 62, 67, 72, 78, 84, 90, 96, 102),
        turns=(95, 105, 120, 135, 150, 168, 186, 204, 222, 240),
    )

    def generate(self, rng: Random) -> None:
        self.nodes: list[int] = list(range(1, self.level.nodes + 1))
        self.layers: list[list[int]] = []
        for width in WIDTHS:
            placed = sum(map(len, self.layers))
            if layer := self.nodes[placed : placed + width]:
                self.layers.append(layer)
        self.parents: dict[int, int] = {}
        self.above: dict[int, list[int]] = {}
        for upper, lower in pairwise(self.layers):
            for node, parent in zip(lower, rng.sample(upper * 2, len(lower)), strict=True):
                self.parents[node], self.above[node] = parent, list(upper)
        self.candidates: dict[int, list[int]] = {
            node: list(upper) for node, upper in self.above.items() if len(upper) > 1
        }
        self.budget = sum(len(upper).bit_length() - 1 for upper in self.above.values())

    def goal(self) -> str:
        lines = [f"Layer {depth}: {' '.join(map(str, layer))}" for depth, layer in enumerate(self.layers, 1)]
        return "\n".join(["The layers, from the top:", *lines, f"An answer lists {self.answer_form()}."])

    def answer_form(self) -> str:
        return f"{len(self.parents)} numbers: the parents of nodes 2 to {len(self.nodes)}, in that order"

    @command("distance {first} {second}", cost=1, first="nodes", second="nodes")
    def distance(self, first: int, second: int) -> Outcome:
        """Learn the distance between any two different nodes."""
        if first == second:
            return Outcome.refused("Name two different nodes.")
        edges = edges_between(self.parents, first, second)
        upper, lower = sorted((first, second))
        if lower in self.candidates and upper in self.above[lower]:
            self.candidates[lower] = still_possible(self.parents, self.candidates[lower], upper, edges)
        settled = sum(len(left) == 1 for left in self.candidates.values())
        text = f"Nodes {first} and {second} are {edges} {'edge' if edges == 1 else 'edges'} apart."
        return Outcome(text, settled / len(self.candidates))

    @command("answer {parents}", parents="nodes")
    def answer(self, parents: list[int]) -> Outcome:
        """Give the parent of node 2, of node 3, and so on. Each must lie in the layer just above its child."""
        if len(parents) != len(self.parents):
            return Outcome.refused(f"Give {self.answer_form()}.")
        given = dict(enumerate(parents, 2))
        for node, parent in given.items():
            if parent not in self.above[node]:
                options = " ".join(map(str, self.above[node]))
                return Outcome.refused(f"The parent of node {node} must be in the layer just above it: {options}.")
        if mistakes := sum(parent != self.parents[node] for node, parent in given.items()):
            return Outcome.lost(f"You got {mistakes} of the {len(given)} parents wrong. You lose.")
        return Outcome.won("That is the tree. You win.")


def best_question(parents: dict[int, int], candidates: list[int]) -> int:
    """The candidate whose worst answer leaves the fewest."""

    def largest_group(asked: int) -> int:
        return max(Counter(edges_between(parents, asked, other) for other in candidates).values())

    return min(candidates, key=largest_group)


def solve(opening: str) -> Generator[str, str, None]:
    layers = [[int(node) for node in line.split()] for line in re.findall(r"Layer \d+: ([\d ]+)", opening)]
    parents: dict[int, int] = {}
    for upper, lower in pairwise(layers):
        for node in lower:
            candidates = upper
            while len(candidates) > 1:
                asked = best_question(parents, candidates)
                reply = yield f"distance {node} {asked}"
                edges = int(re.findall(r"are (\d+) edge", reply)[0])
                candidates = still_possible(parents, candidates, asked, edges)
            parents[node] = candidates[0]
    yield f"answer {' '.join(map(str, parents.values()))}"
