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


def pack(sequences: Sequence[Tokens], tail_lengths: Sequence[int], limit: int, merges: bool = True) -> list[Tree]:
    """Trees of at most `limit` nodes, or else of one chain. Unless it `merges`, a chain holds only one sequence."""
    trees: list[Tree] = []
    path: list[int] = []
    previous: Tokens = ()
    for chain in _chains(sequences, merges):
        sequence = sequences[chain[-1]]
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
        tree.members += chain
        tree.tails += [path[len(sequences[index]) - tail_lengths[index] : len(sequences[index])] for index in chain]
        previous = sequence
    if trees:
        _close(trees[-1], path, 0)
    return trees


def share_out(sequences: Sequence[Tokens], parts: int, is_packed: bool, merges: bool = True) -> list[list[int]]:
    """The sequences' indices, in parts with about as many tokens to compute. Those that open alike stay together."""
    if parts == 1:
        return [list(range(len(sequences)))]
    chains = _chains(sequences, merges)
    neighbours = pairwise([(), *(sequences[chain[-1]] for chain in chains)])
    costs = [len(one) - (shared_length(before, one) if is_packed else 0) for before, one in neighbours]
    shares: list[list[int]] = [[] for _ in range(parts)]
    total = sum(costs) + 1
    for chain, cost, end in zip(chains, costs, accumulate(costs), strict=True):
        shares[parts * (2 * end - cost) // (2 * total)] += chain
    return shares


def _chains(sequences: Sequence[Tokens], merges: bool) -> list[list[int]]:
    """The indices, in runs where each sequence begins with the one before, as the turns of a conversation do.

    They are sorted, so each run shares the most with the one before it.
    """
    chains: list[list[int]] = []
    previous: Tokens = ()
    for index in sorted(range(len(sequences)), key=sequences.__getitem__):
        if not (merges and chains and sequences[index][: len(previous)] == previous):
            chains.append([])
        chains[-1].append(index)
        previous = sequences[index]
    return chains


def _close(tree: Tree, path: list[int], depth: int) -> None:
    """Leave the nodes of `path` from `depth` on: no later node descends from them."""
    for node in path[depth:]:
        tree.ends[node] = len(tree.tokens)
    del path[depth:]


def shared_length(first: Sequence[object], second: Sequence[object]) -> int:
    if second[: len(first)] == first:
        return len(first)
    candidates = range(min(len(first), len(second)))
    return bisect_left(candidates, True, key=lambda last: first[: last + 1] != second[: last + 1])
