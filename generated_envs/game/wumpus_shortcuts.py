"""Policies that once won without the skill. The gate holds each of them to its limits."""


def shoot_at_first_smell(opening):
    """Prefer calm caves, and shoot the farthest candidate at the first smell; prove nothing."""
    import re

    size = int(re.findall(r"has (\d+) rows", opening)[0])
    view = opening
    readings = {}
    routes = {}
    ways = {-1: "north", 1: "south", 1j: "east", -1j: "west"}
    caves = {row + 1 + column * 1j + 1j for row in range(size) for column in range(size)}

    def beside(here):
        return {here + step for step in ways} & caves

    def go(a, b):
        return "walk " + " ".join([ways[-step] for step in a[::-1]] + [ways[step] for step in b])

    def risk(cave):
        return all(readings.get(x, 1) for x in beside(cave)) * sum(readings.get(x, 0) for x in beside(cave))

    while 1:
        row, column, b, smell = re.findall(r"(\d+), column (\d+). Breezes: (\d). Smell: (.)", view)[0]
        here = int(row) + int(column) * 1j
        readings[here] = int(b)
        route = routes.setdefault(here, [])
        lairs = beside(here) - set(routes)
        for cave in lairs:
            routes[cave] = [*route, cave - here]
        if smell == "y":
            break
        view = yield go(route, routes[min((cave for cave in routes if cave not in readings), key=risk)])
    step = max(lairs, key=lambda cave: abs(cave - next(iter(readings)))) - here
    yield ("shoot " + ways[step])
    yield ("walk " + ways[step])
    yield go([*route, step], [])


def ignore_breezes(opening):
    """Explore outwards without reading any breeze, and shoot far at the first smell."""
    import re

    size = int(re.findall(r"has (\d+) rows", opening)[0])
    view = opening
    readings = []
    routes = {}
    ways = {-1: "north", 1: "south", 1j: "east", -1j: "west"}
    caves = {row + 1 + column * 1j + 1j for row in range(size) for column in range(size)}

    def go(a, b):
        return "walk " + " ".join([ways[-step] for step in a[::-1]] + [ways[step] for step in b])

    while 1:
        row, column, smell = re.findall(r"(\d+), column (\d+). Breezes: \d. Smell: (.)", view)[0]
        here = int(row) + int(column) * 1j
        readings.append(here)
        route = routes.setdefault(here, [])
        lairs = ({here + step for step in ways} & caves) - set(routes)
        for cave in lairs:
            routes[cave] = [*route, cave - here]
        if smell == "y":
            break
        view = yield go(
            route,
            routes[
                min(
                    (cave for cave in routes if cave not in readings),
                    key=lambda cave: (len(routes[cave]), -abs(cave - (size + 1) * (0.5 + 0.5j))),
                )
            ],
        )
    step = max(lairs, key=lambda cave: abs(cave - readings[0])) - here
    yield ("shoot " + ways[step])
    yield ("walk " + ways[step])
    yield go([*route, step], [])


def naive_local_odds(opening):
    """Gamble on the best local odds; never mark pits or compare clues."""
    import re

    size = int(re.findall(r"has (\d+) rows", opening)[0])
    view = opening
    readings = {}
    routes = {}
    calm = set()
    ways = {-1: "north", 1: "south", 1j: "east", -1j: "west"}
    caves = {row + 1 + column * 1j + 1j for row in range(size) for column in range(size)}
    lairs = caves

    def beside(here):
        return {here + step for step in ways} & caves

    def go(a, b):
        return "walk " + " ".join([ways[-step] for step in a[::-1]] + [ways[step] for step in b])

    def risk(cave):
        return cave not in calm and max(readings[x] / len(beside(x) - calm) for x in beside(cave) if x in readings)

    while 1:
        row, column, b, smell = re.findall(r"(\d+), column (\d+). Breezes: (\d). Smell: (.)", view)[0]
        here = int(row) + int(column) * 1j
        readings[here] = int(b)
        route = routes.setdefault(here, [])
        calm |= {here} if readings[here] else beside(here) | {here}
        lairs = (lairs & beside(here) if smell == "y" else lairs - beside(here)) - {here}
        for cave in beside(here):
            routes.setdefault(cave, [*route, cave - here])
        cave = min(set(routes) - set(readings), key=lambda cave: risk(cave) + 2 * (cave in lairs))
        if lairs <= set(routes) and (len(lairs) == 1 or risk(cave) > 0.4 or cave in lairs):
            break
        view = yield go(route, routes[cave])
    to_lair = routes[min(lairs, key=risk)]
    yield go(route, to_lair[:-1])
    yield ("shoot " + ways[to_lair[-1]])
    yield go([], to_lair[-1:])
    yield go(to_lair, [])


def naive_count_then_gamble(opening):
    """Use one breeze count at a time, and when stuck gamble on the lowest sum of odds. Never compare two counts."""
    import re

    lines = range(1, int(re.search(r"has (\d+)", opening)[1]) + 1)
    ways = {"north": -1, "south": 1, "east": 1j, "west": -1j}
    caves = {row + column * 1j for row in lines for column in lines}
    readings, lairs, safe, pits, view = {}, caves, set(), set(), opening

    def beside(cave):
        return {cave + step for step in ways.values()} & caves

    def route(start, end):
        routes, queue = {start: []}, [start]
        for cave in queue:
            for way, step in ways.items():
                if cave in readings and cave + step not in routes:
                    routes[cave + step] = [*routes[cave], way]
                    queue.append(cave + step)
        return routes[end]

    def odds(cave):
        return (readings[cave] - len(beside(cave) & pits)) / (len(beside(cave) - safe - pits) or 1)

    while True:
        row, column, breezes = map(int, re.findall(r"(\d+), column (\d+). Breezes: (\d)", view)[0])
        here = row + column * 1j
        readings[here] = breezes
        safe.add(here)
        for cave in [*readings] * 4:
            {0: safe, 1: pits}.get(odds(cave), set()).update(beside(cave) - safe - pits)
        lairs = (lairs & beside(here) if ": yes" in view else lairs - beside(here)) - {here} - pits
        frontier = {new for cave in readings for new in beside(cave)} - {*readings} - pits
        if len(lairs) == 1 and lairs <= frontier:
            break
        cave = min(frontier - lairs, key=lambda new: new not in safe and sum(map(odds, beside(new) & {*readings})))
        view = yield "walk " + " ".join(route(here, cave))
    (lair,) = lairs
    *approach, way = route(here, lair)
    readings[lair] = 0
    if approach:
        yield "walk " + " ".join(approach)
    yield "shoot " + way
    yield "walk " + way
    yield "walk " + " ".join(route(lair, next(iter(readings))))


def naive_compare_by_shape(opening):
    """When single counts run out, name a pair by its shape and assume the odd cave is safe. Never subtracts."""
    import re

    lines = range(1, int(re.search(r"has (\d+)", opening)[1]) + 1)
    ways = {"north": -1, "south": 1, "east": 1j, "west": -1j}
    caves = {row + column * 1j for row in lines for column in lines}
    readings, lairs, safe, pits, view = {}, caves, set(), set(), opening

    def beside(cave):
        return {cave + step for step in ways.values()} & caves

    def route(start, end):
        routes, queue = {start: []}, [start]
        for cave in queue:
            for way, step in ways.items():
                if cave in readings and cave + step not in routes:
                    routes[cave + step] = [*routes[cave], way]
                    queue.append(cave + step)
        return routes[end]

    def odds(cave):
        return (readings[cave] - len(beside(cave) & pits)) / (len(beside(cave) - safe - pits) or 1)

    while True:
        row, column, breezes = map(int, re.findall(r"(\d+), column (\d+). Breezes: (\d)", view)[0])
        here = row + column * 1j
        readings[here] = breezes
        safe.add(here)
        for cave in [*readings] * 4:
            {0: safe, 1: pits}.get(odds(cave), set()).update(beside(cave) - safe - pits)
        lairs = (lairs & beside(here) if ": yes" in view else lairs - beside(here)) - {here} - pits
        frontier = {new for cave in readings for new in beside(cave)} - {*readings} - pits
        if len(lairs) == 1 and lairs <= frontier:
            break
        if not safe - lairs - {*readings}:
            left = {cave: beside(cave) - safe - pits for cave in readings}
            a, b = [(a, b) for b in left for a in left if len(left[a]) == 2 and left[a] < left[b]][-1]
            yield f"compare {a.real:.0f} {a.imag:.0f} {b.real:.0f} {b.imag:.0f}"
            safe |= left[b] - left[a]
        cave = min(safe - lairs - {*readings}, key=lambda new: abs(new - here))
        view = yield "walk " + " ".join(route(here, cave))
    (lair,) = lairs
    *approach, way = route(here, lair)
    readings[lair] = 0
    if approach:
        yield "walk " + " ".join(approach)
    yield "shoot " + way
    yield "walk " + way
    yield "walk " + " ".join(route(lair, next(iter(readings))))
