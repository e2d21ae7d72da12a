"""Policies that once won without the skill. The gate holds each of them to its limits."""


def naive_random_merge(opening):
    """Make a random whole-run merge, else a random pour into an empty tube; restart if stuck. No planning."""
    import random
    import re

    height, view = int(re.findall(r"holds (\d+)", opening)[0]), opening
    while True:
        rows = re.findall(r"^\d+: ([a-z? ]+)", view, re.MULTILINE)
        tubes = ["".join(word[0] for word in row.split() if word != "empty") for row in rows]
        moves = []
        for source, giver in enumerate(tubes, 1):
            rest = giver.rstrip(giver[-1:])
            for target, taker in enumerate(tubes, 1):
                merges = taker[-1:] == giver[-1:] and len(giver + taker) - len(rest) <= height
                if giver and source != target and (merges if taker else rest):
                    moves.append((not taker, random.random(), f"pour {source} {target}"))
        view = yield min(moves)[-1] if moves else "restart"


def naive_pure_tubes_first(opening):
    """Merge onto one-colour tubes first, then anywhere, else move the commonest top to an empty tube. No lookahead."""
    import random
    import re

    height, view = int(re.findall(r"holds (\d+)", opening)[0]), opening
    while True:
        rows = re.findall(r"^\d+: ([a-z? ]+)", view, re.MULTILINE)
        tubes = ["".join(word[0] for word in row.split() if word != "empty") for row in rows]
        moves = []
        for source, giver in enumerate(tubes, 1):
            rest = giver.rstrip(giver[-1:])
            alike = sum(tube[-1:] == giver[-1:] for tube in tubes)
            for target, taker in enumerate(tubes, 1):
                merges = taker[-1:] == giver[-1:] and len(giver + taker) - len(rest) <= height
                if giver and source != target and (merges if taker else rest):
                    moves.append(
                        (not taker, len(set(taker)) > 1, -alike, len(rest), random.random(), f"pour {source} {target}")
                    )
        view = yield min(moves)[-1] if moves else "restart"


def naive_dig_shortest(opening):
    """Pour from the tube with least under its top run, merging when possible. No lookahead."""
    import random
    import re

    height, view = int(re.findall(r"holds (\d+)", opening)[0]), opening
    while True:
        rows = re.findall(r"^\d+: ([a-z? ]+)", view, re.MULTILINE)
        tubes = ["".join(word[0] for word in row.split() if word != "empty") for row in rows]
        moves = []
        for source, giver in enumerate(tubes, 1):
            rest = giver.rstrip(giver[-1:])
            for target, taker in enumerate(tubes, 1):
                merges = taker[-1:] == giver[-1:] and len(giver + taker) - len(rest) <= height
                if giver and source != target and (merges if taker else rest):
                    moves.append((not taker, len(rest), len(set(taker)), random.random(), f"pour {source} {target}"))
        view = yield min(moves)[-1] if moves else "restart"


def naive_any_useful_pour(opening):
    """Make any random pour that moves a whole run and is not a mere swap of tubes. Ranks and plans nothing."""
    import random
    import re

    height, view = int(re.findall(r"holds (\d+)", opening)[0]), opening
    while True:
        rows = re.findall(r"^\d+: ([a-z? ]+)", view, re.MULTILINE)
        tubes = ["".join(word[0] for word in row.split() if word != "empty") for row in rows]
        moves = []
        for source, giver in enumerate(tubes, 1):
            rest = giver.rstrip(giver[-1:])
            for target, taker in enumerate(tubes, 1):
                merges = taker[-1:] == giver[-1:] and len(giver + taker) - len(rest) <= height
                if giver and source != target and (merges if taker else rest):
                    moves.append((random.random(), f"pour {source} {target}"))
        view = yield min(moves)[-1] if moves else "restart"
