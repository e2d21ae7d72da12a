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


def _read_map(opening):
    """Each place's neighbours, and the steps between any two places."""
    import re

    from gymverse_envs.toolkit import steps_from

    paths = {int(a): list(map(int, b.split())) for a, b in re.findall(r"(?m)^(\d+): ([\d ]+)", opening)}
    return paths, {place: steps_from([place], paths.get) for place in paths}


def _options(paths, a, b):
    return [("a", moved, b) for moved in paths[a]] + [("b", moved, a) for moved in paths[b]]


def _least(opening, paths, score):
    """Always take the move with the least score of the moved hound's place, the other's and the fox's."""
    import re

    view = opening
    while True:
        a, b, fox = map(int, re.findall(r"is at (\d+)", view))
        scores = {(hound, moved): score(moved, other, fox) for hound, moved, other in _options(paths, a, b)}
        view = yield "move {} {}".format(*min(scores, key=scores.get))


def contrary_opening(opening):
    """Open with a move that plain chasing would not pick, then close in without going back. Weighs no reply."""
    import re

    (paths, steps), view, left = _read_map(opening), opening, {}
    while True:
        a, b, fox = map(int, re.findall(r"is at (\d+)", view))
        stands, away = {"a": a, "b": b}, steps[fox]
        ranks = {
            (hound, moved): (
                moved != fox,
                not left and away[moved] < away[stands[hound]],
                left.get(hound) == moved,
                away[moved] + away[other],
                -steps[moved][other],
                -len(paths[moved]),
            )
            for hound, moved, other in _options(paths, a, b)
        }
        hound, moved = min(ranks, key=ranks.get)
        left[hound] = stands[hound]
        view = yield f"move {hound} {moved}"


def naive_spread_and_squeeze(opening):
    """Keep the hounds apart and shrink the area that the fox can roam. A static score, with no lookahead."""
    paths, steps = _read_map(opening)

    def score(a, b, fox):
        if fox in (a, b):
            return -99
        safe, land = {place for place in paths if min(steps[a][place], steps[b][place]) > 1}, [fox]
        for place in land:
            land += [near for near in paths[place] if near in safe and near not in land]
        remotest = max(steps[a][place] + steps[b][place] for place in land)
        return len(safe.intersection(land)) + 0.6 * remotest - 0.35 * steps[a][b]

    yield from _least(opening, paths, score)


def naive_one_reply(opening):
    """Minimise the fox's room and distance after its next step only. Skips solving the game."""
    paths, steps = _read_map(opening)

    def room(a, b, fox):
        land = [steps[a][x] + steps[b][x] for x in paths if steps[fox][x] < min(steps[a][x], steps[b][x])]
        return len(land) + 0.5 * max(land) + 0.1 * (steps[a][fox] + steps[b][fox])

    def score(a, b, fox):
        safe = [place for place in (fox, *paths[fox]) if min(steps[a][place], steps[b][place]) > 1]
        return -9 if fox in (a, b) else max((room(a, b, place) for place in safe), default=0)

    yield from _least(opening, paths, score)


def naive_shallow_lookahead(opening):
    """Look two moves ahead, and score by room and distance. Ignores the budget and never finds the forced capture."""
    from functools import cache

    paths, steps = _read_map(opening)

    def room(a, b, fox):
        land = [steps[a][x] + steps[b][x] for x in paths if steps[fox][x] < min(steps[a][x], steps[b][x])]
        return len(land) + 0.7 * max(land)

    @cache
    def value(a, b, fox, depth):
        if fox in (a, b):
            return -99
        safe = [place for place in (fox, *paths[fox]) if min(steps[a][place], steps[b][place]) > 1]
        if not depth:
            return max((room(a, b, place) for place in safe), default=0)
        options = _options(paths, a, b)
        return max((min(value(x, y, place, 0) for _, x, y in options) for place in safe), default=-50)

    yield from _least(opening, paths, lambda a, b, fox: (value(a, b, fox, 1), value(a, b, fox, 0)))
