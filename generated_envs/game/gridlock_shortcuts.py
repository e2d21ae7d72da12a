"""Policies that once won without the skill. The gate holds each of them to its limits."""


def lift_the_blocker(opening):
    """Drive X right, and push what is in front of it up, or down once that is refused. Never look past it."""
    from gymverse_envs.toolkit import read_grid

    grid, way = read_grid(opening), "up"
    while True:
        row, nose = max(cell for cell in grid if grid[cell] == "X")
        ahead = grid.get((row, nose + 1), ".")
        reply = yield ("slide X right" if ahead == "." else f"slide {ahead} {way}")
        if "cannot" in reply:
            way = "down"
        else:
            grid = read_grid(reply)


def drift_left(opening):
    """Drive X right, move lane vehicles, and otherwise shift the rightmost free vehicle left. No lookahead."""
    import random

    from gymverse_envs.toolkit import read_grid

    view, ways, last = opening, {1: "right", -1: "left", 1j: "down", -1j: "up"}, {}
    while True:
        grid = {column + row * 1j: item for (row, column), item in read_grid(view).items()}
        parked = {
            name: [cell for cell in grid if grid[cell] == name] for name in sorted(set(grid.values()) - set(".#"))
        }
        nose, options = parked["X"][1], []
        for name, cells in parked.items():
            for step, end in ((cells[1] - cells[0], cells[-1]), (cells[0] - cells[1], cells[0])):
                if grid.get(end + step) == ".":
                    score = 20 * step.real if name == "X" else -6 * ((end + step).imag == nose.imag)
                    score += 8 * any(cell.imag == nose.imag and cell.real > nose.real for cell in cells)
                    score += 3 * (step == -1) + cells[-1].real / 2 - 15 * (last.get(name) == -step)
                    options.append((score + random.random() / 4, name, step))
        _, name, step = max(options, key=lambda option: option[0])
        last[name] = step
        view = yield f"slide {name} {ways[step]}"


def naive_lane_hill_climb(opening):
    """Take the one slide that leaves X's lane looking clearest, without repeats. Searches no sequences."""
    import random

    from gymverse_envs.toolkit import read_grid, shifted

    grid, seen = (read_grid(opening), [])

    def cost(after):
        row, nose = max(cell for cell in after if after[cell] == "X")

        def side(other, k, s):
            return sum(
                {other: 0, ".": 1, "#": 99}.get(after.get((row + s * i + s, k), "#"), 3)
                for i in range([*after.values()].count(other))
            )

        return (
            sum(
                (
                    min(side(other, k, 1), side(other, k, -1))
                    for (r, k), other in after.items()
                    if r == row and k > nose and (other != ".")
                )
            )
            - nose / 2
        )

    while True:
        seen, options = ([*seen, grid], [])
        for vehicle in sorted(set(grid.values()) - set(".#")):
            cells = [cell for cell in grid if grid[cell] == vehicle]
            for direction in ("left", "right") if cells[0][0] == cells[1][0] else ("up", "down"):
                moved = [shifted(cell, direction) for cell in cells]
                if all(grid.get(cell) in (vehicle, ".") for cell in moved):
                    after = grid | dict.fromkeys(cells, ".") | dict.fromkeys(moved, vehicle)
                    options.append((after in seen, cost(after), random.random(), vehicle, direction, after))
        *_, vehicle, direction, grid = min(options)
        yield f"slide {vehicle} {direction}"


def naive_one_way_traffic(opening):
    """Move X right, else lane blockers, else nearby cars, and avoid reversing any. No planning."""
    import random

    from gymverse_envs.toolkit import read_grid, shifted

    grid, way = (read_grid(opening), {"X": "right"})
    for _ in range(40):
        row, nose = max(cell for cell in grid if grid[cell] == "X")
        options = []
        for vehicle in sorted(set(grid.values()) - set(".#")):
            cells = [cell for cell in grid if grid[cell] == vehicle]
            lane = [cell for cell in cells if cell[0] == row and cell[1] > nose]
            for direction in ("left", "right") if cells[0][0] == cells[1][0] else ("up", "down"):
                if all(grid.get(shifted(cell, direction)) in (vehicle, ".") for cell in cells):
                    stuck = any(
                        grid.get(shifted(cell, direction, i + 1), "#") == "#"
                        for cell in lane
                        for i in range(len(cells))
                    )
                    crosses = any((grid[row, k] != "." for r, k in cells if k > nose and r != row))
                    enters = not lane and any(shifted(cell, direction)[0] == row for cell in cells)
                    options.append(
                        (
                            way.get(vehicle, direction) != direction or stuck,
                            vehicle != "X",
                            not lane,
                            enters,
                            not crosses,
                            random.random(),
                            vehicle,
                            direction,
                        )
                    )
        *_, vehicle, direction = min(options)
        way[vehicle] = "right" if vehicle == "X" else direction
        grid = read_grid((yield f"slide {vehicle} {direction}"))


def naive_shove_far_first(opening):
    """Shove aside what blocks the next errand or X, farthest first, and never undo the last slide. No search."""
    import re

    view, last, ways = opening, None, {1: "right", -1: "left", 9: "down", -9: "up"}

    def cells_of(vehicle):
        return [cell for cell in grid if grid[cell] == vehicle]

    def exits(cell):
        if grid.get(cell, "#") in "#.":
            return []
        cells = cells_of(grid[cell])
        stride, place = cells[1] - cells[0], cells.index(cell)
        sides = ((stride, cells[-1], place + 1), (-stride, cells[0], len(cells) - place))
        paths = [([grid.get(end + step * (i + 1), "#") for i in range(far)], step) for step, end, far in sides]
        paths.sort(key=lambda path: 2 * len(path[0]) - path[0].count("."))
        return [(grid[cell], step) for path, step in paths if "#" not in path]

    while "|" in view:
        rows = re.findall(r"\d\| (.*)", view)
        grid = {9 * row + column: item for row, line in enumerate(rows) for column, item in enumerate(line.split())}
        mover, step, end = "X", 1, cells_of("X")[0] // 9 * 9 + len(rows) - 1
        if errand := re.search(r"Next errand: (\w) to (.*)", view):
            mover = errand[1]
            goal = [9 * int(row) + int(column) - 10 for row, column in re.findall(r"(\d), (\d)", errand[2])]
            step, end = (goal[1] - goal[0], goal[-1]) if goal > cells_of(mover) else (goal[0] - goal[1], goal[0])
        nose = cells_of(mover)[-1 if step > 0 else 0]
        pushes = [push for cell in range(end, nose, -step) for push in exits(cell)] + [(mover, step)]
        for vehicle, step in pushes:
            ahead = cells_of(vehicle)[-1 if step > 0 else 0] + step
            if grid.get(ahead) == "." and (vehicle, step) != last:
                break
            pushes += [push for push in exits(ahead) if push not in pushes]
        last = None if errand and vehicle == mover else (vehicle, -step)
        view = yield f"slide {vehicle} {ways[step]}"


def oldest_open_slide(opening):
    """Never reverse, and take X, else a car in its row, else the slide that has been open longest. No lookahead."""
    import re

    view, used, opened, ways = opening, set(), {}, {-9: "up", 9: "down", -1: "left", 1: "right"}
    for turn in range(100):
        rows = re.findall(r"\d\|(.*)", view)
        grid = {9 * row + column: item for row, line in enumerate(rows) for column, item in enumerate(line.split())}
        parked = {name: [cell for cell in grid if grid[cell] == name] for name in grid.values() if name.isalpha()}
        nose = parked["X"][1]
        lane = {grid[cell] for cell in grid if cell > nose and cell // 9 == nose // 9}
        slides = [
            (name, step)
            for name, cells in parked.items()
            for step in (cells[1] - cells[0], cells[0] - cells[1])
            if all(grid.get(cell + step) in (".", name) for cell in cells)
        ]
        opened = {slide: opened.get(slide, turn) for slide in slides}
        ranks = {
            (name, step): (
                (name, -step) in used,
                (name, step) != ("X", 1),
                name not in lane,
                abs(step) > 1 and (name, step) in used,
                since,
            )
            for (name, step), since in opened.items()
        }
        name, step = min(slides, key=ranks.get)
        used.add((name, step))
        view = yield f"slide {name} {ways[step]}"


def newest_open_slide(opening):
    """Use up the slides open at the start, then follow whichever has just opened, never reversing. No lookahead."""
    import re

    view, used, opened, ways = opening, set(), {}, {-9: "up", 9: "down", -1: "left", 1: "right"}
    for turn in range(100):
        rows = re.findall(r"\d\|(.*)", view)
        grid = {9 * row + column: item for row, line in enumerate(rows) for column, item in enumerate(line.split())}
        parked = {name: [cell for cell in grid if grid[cell] == name] for name in grid.values() if name.isalpha()}
        nose = parked["X"][1]
        lane = {grid[cell] for cell in grid if cell > nose and cell // 9 == nose // 9}
        slides = [
            (name, step)
            for name, cells in parked.items()
            for step in (cells[1] - cells[0], cells[0] - cells[1])
            if all(grid.get(cell + step) in (".", name) for cell in cells)
        ]
        opened = {slide: opened.get(slide, turn) for slide in slides}
        ranks = {
            (name, step): (
                (name, -step) in used,
                (name, step) != ("X", 1),
                name not in lane,
                since > 0 or (name, step) in used,
                -since,
            )
            for (name, step), since in opened.items()
        }
        name, step = min(slides, key=ranks.get)
        used.add((name, step))
        del opened[name, step]
        view = yield f"slide {name} {ways[step]}"
