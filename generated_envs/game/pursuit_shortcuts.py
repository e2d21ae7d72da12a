"""Policies that once won without the skill. The gate holds each of them to its limits."""


def dog_the_fox(opening):
    """Keep moving hound a to the fox or beside it, where it can. Never read the map."""
    import random
    import re

    rng, view = random.Random(opening), opening
    while True:
        mine, _, foxes = ([place, *near.split()] for place, near in re.findall(r"is at (\d+) \(next to ([\d ]+)", view))
        close = [place for place in foxes if place in mine[1:]]
        view = yield f"move a {foxes[0] if foxes[0] in close else rng.choice(close or mine[1:])}"


def naive_shrink_territory(opening):
    """Take the move that leaves fewest places nearer the fox than a hound. Never considers the fox's replies."""
    import re

    paths = {int(a): list(map(int, b.split())) for a, b in re.findall(r"(?m)^(\d+): ([\d ]+)", opening)}
    steps = {(x, y): 0 if x == y else 1 if y in paths[x] else 99 for x in paths for y in paths}
    for via in paths:
        for x, y in steps:
            steps[x, y] = min(steps[x, y], steps[x, via] + steps[via, y])
    view, seen = (opening, set())
    while True:
        a, b, fox = map(int, re.findall(r"is at (\d+)", view))
        seen |= {(a, b, fox), (b, a, fox)}
        options = [("a", moved, b) for moved in paths[a]] + [("b", moved, a) for moved in paths[b]]

        def room(moved, other, fox=fox):
            return sum(steps[fox, x] < min(steps[moved, x], steps[other, x]) for x in paths)

        hound, moved = min(
            (
                (
                    moved != fox,
                    (moved, other, fox) in seen,
                    room(moved, other),
                    steps[moved, fox] ** 2 + steps[other, fox] ** 2,
                    -steps[moved, other],
                    hound,
                    moved,
                )
                for hound, moved, other in options
            )
        )[-2:]
        view = yield f"move {hound} {moved}"


def naive_close_in_and_spread(opening):
    """Always step closer to the fox, choosing the step that leaves it least room. No game search."""
    import re

    paths = {int(a): list(map(int, b.split())) for a, b in re.findall(r"(?m)^(\d+): ([\d ]+)", opening)}
    steps = {(x, y): 0 if x == y else 1 if y in paths[x] else 99 for x in paths for y in paths}
    for via in paths:
        for x, y in steps:
            steps[x, y] = min(steps[x, y], steps[x, via] + steps[via, y])
    view = opening
    while True:
        a, b, fox = map(int, re.findall(r"is at (\d+)", view))
        options = [("a", moved, b) for moved in paths[a]] + [("b", moved, a) for moved in paths[b]]

        def room(moved, other, fox=fox):
            return sum(steps[fox, x] < min(steps[moved, x], steps[other, x]) for x in paths)

        hound, moved = min(
            (
                (
                    moved != fox,
                    steps[moved, fox] + steps[other, fox],
                    room(moved, other),
                    max(steps[moved, fox], steps[other, fox]),
                    -steps[moved, other],
                    hound,
                    moved,
                )
                for hound, moved, other in options
            )
        )[-2:]
        view = yield f"move {hound} {moved}"
