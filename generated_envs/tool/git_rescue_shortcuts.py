"""Policies that once won without the skill. The gate holds each of them to its limits."""


def wander(opening):
    """Walk at random to new trees, and stop if one matches. Plan nothing and measure no progress."""
    import random
    import re

    lines = re.findall(r"(?:Required|Main): (.*)", opening)
    required, tree = (frozenset(re.findall(r"(\w+)=v(\d)", line)) for line in lines)
    frozen, moves, seen = re.findall(r"\w+", re.findall("Frozen: (.*)", opening)[0]), {}, []
    for file, _ in sorted(tree):
        for commit, old, new in re.findall(r"(\w+) \(\w+\): v(\d) -> v(\d)", (yield f"log {file}")):
            moves.setdefault(f"pick {commit}", []).append(((file, old), (file, new)))
            moves.setdefault(f"revert {commit}", []).append(((file, new), (file, old)))
    for _ in range(int(re.findall(r"Budget: (\d+)", opening)[0])):
        seen.append(tree)
        results = {
            move: tree ^ set(sum(changes, ()))
            for move, changes in moves.items()
            if all(before in tree and before[0] not in frozen for before, _ in changes)
        }
        if tree == required or not results:
            break
        move = min(results, key=lambda move: (results[move] != required, seen.count(results[move]), random.random()))
        tree = results[move]
        yield move
    yield "push"
