"""Policies that once won without the skill. The gate holds each of them to its limits."""


def naive_nearest_gem(opening):
    """Go to the nearest gem each time, then to the exit. Never weighs the order of the gems or one-way slides."""
    from gymverse_envs.toolkit import read_grid

    ice = {complex(x, y): symbol for (y, x), symbol in read_grid(opening).items() if symbol != "#"}
    here, goal = (next(cell for cell in ice if ice[cell] == symbol) for symbol in "@E")
    gems = {cell for cell in ice if ice[cell] == "*"}
    while True:
        queue, seen, hits = [(here, [])], {here}, []
        for stop, route in queue:
            for way, step in {"up": -1j, "down": 1j, "left": -1, "right": 1}.items():
                cell, left = stop, set(gems)
                while cell + step in ice:
                    cell += step
                    left.discard(cell)
                if left != gems or (not gems and cell == goal != stop):
                    hits.append((cell, [*route, way], left))
                if cell not in seen:
                    seen.add(cell)
                    queue.append((cell, [*route, way]))
        if not hits:
            return
        here, route, gems = min(hits, key=lambda hit: (len(hit[1]), len(hit[2])))
        for way in route:
            yield f"slide {way}"


def naive_blind_rollouts(opening):
    """Imagine random walks that mostly turn at each stop, and play the first that wins. Reasons about no order."""
    import re
    from functools import cache
    from random import Random

    from gymverse_envs.toolkit import read_grid

    ice = {complex(x, y): symbol for (y, x), symbol in read_grid(opening).items() if symbol != "#"}
    start, goal = (next(cell for cell in ice if ice[cell] == symbol) for symbol in "@E")
    gems = {cell for cell in ice if ice[cell] == "*"}
    ways, rng = {-1j: "up", 1j: "down", -1: "left", 1: "right"}, Random(0)
    budget = int(re.findall(r"Budget: (\d+)", opening)[0])

    @cache
    def slides(stop, last):
        """The slides from a stop. Each is listed 20 times, but only 3 times if it turns back."""
        options = []
        for step in ways:
            path = [stop]
            while path[-1] + step in ice:
                path.append(path[-1] + step)
            if len(path) > 1:
                options += [(step, path[-1], gems.intersection(path))] * (3 if step == -last else 20)
        return options

    for _ in range(4000):
        cell, step, left, route = start, 0, set(gems), []
        while len(route) < budget and (left or cell != goal):
            options = slides(cell, step)
            step, cell, found = options[int(rng.random() * len(options))]
            route.append(step)
            left -= found
        if not left and cell == goal:
            break
    for step in route:
        yield f"slide {ways[step]}"


def blind_corners(opening):
    """Alternate the axis and prefer untried open directions. Ignores where the gems and the exit are."""
    import random
    from collections import Counter

    from gymverse_envs.toolkit import DIRECTIONS, read_grid, shifted

    view, used, last = opening, Counter(), None
    while True:
        grid = read_grid(view)
        here = next(cell for cell in grid if grid[cell] == "@")
        ways = [way for way in DIRECTIONS if grid.get(shifted(here, way), "#") != "#"]
        way = min(ways, key=lambda w: 2 * used[here, w] + 3 * ((w in ("left", "right")) == last) + random.random())
        used[here, way] += 1
        last = way in ("left", "right")
        view = yield f"slide {way}"
