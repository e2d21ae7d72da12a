"""Pack token sequences into prefix trees, so that what they share is computed once."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

Tokens = tuple[int, ...]


@dataclass
class Tree:
    """Nodes in depth-first order. Node j is an ancestor of node i, or i itself, exactly when j <= i < ends[j]."""

    tokens: list[int] = field(default_factory=list)
    positions: list[int] = field(default_factory=list)
    ends: list[int] = field(default_factory=list)
    members: list[int] = field(default_factory=list)
    """The indices of the sequences in this tree."""
    tails: list[list[int]] = field(default_factory=list)
    """For each member, the nodes of its last tokens."""

    @property
    def is_chain(self) -> bool:
        return self.positions[-1] == len(self.tokens) - 1


def pack(sequences: Sequence[Tokens], tail_lengths: Sequence[int], limit: int) -> list[Tree]:
    """Trees of at most `limit` nodes. A longer sequence gets a tree to itself; so does every one, if `limit` is 0."""
    trees: list[Tree] = []
    path: list[int] = []
    previous: Tokens = ()
    # Sorted, each sequence shares the most with the one before it.
    for index in sorted(range(len(sequences)), key=sequences.__getitem__):
        sequence = sequences[index]
        shared = shared_length(previous, sequence)
        if not trees or len(trees[-1].tokens) + len(sequence) - shared > limit:
            if trees:
                _close(trees[-1], path, 0)
            trees.append(Tree())
            shared = 0
        tree = trees[-1]
        _close(tree, path, shared)
        path += range(len(tree.tokens), len(tree.tokens) + len(sequence) - shared)
        tree.tokens += sequence[shared:]
        tree.positions += range(shared, len(sequence))
        tree.ends += [0] * (len(sequence) - shared)
        tree.members.append(index)
        tree.tails.append(path[len(path) - tail_lengths[index] :])
        previous = sequence
    if trees:
        _close(trees[-1], path, 0)
    return trees


def share_out(sequences: Sequence[Tokens], parts: int, is_packed: bool) -> list[list[int]]:
    """The sequences' indices, in parts with about as many tokens to compute. Those that open alike stay together."""
    order = sorted(range(len(sequences)), key=sequences.__getitem__)
    if parts == 1:
        return [order]
    neighbours = pairwise([(), *(sequences[index] for index in order)])
    costs = [len(one) - (shared_length(before, one) if is_packed else 0) for before, one in neighbours]
    shares: list[list[int]] = [[] for _ in range(parts)]
    total = sum(costs) + 1
    for index, cost, end in zip(order, costs, accumulate(costs), strict=True):
        shares[parts * (2 * end - cost) // (2 * total)].append(index)
    return shares


def _close(tree: Tree, path: list[int], depth: int) -> None:
    """Leave the nodes of `path` from `depth` on: no later node descends from them."""
    for node in path[depth:]:
        tree.ends[node] = len(tree.tokens)
    del path[depth:]


def shared_length(first: Tokens, second: Tokens) -> int:
    candidates = range(min(len(first), len(second)))
    return bisect_left(candidates, True, key=lambda last: first[: last + 1] != second[: last + 1])
