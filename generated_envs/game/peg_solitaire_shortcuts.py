"""Policies that once won without the skill. The gate holds each of them to its limits."""


def naive_no_loners(opening):
    """Greedily keep each peg near another, and one on the target's lattice. No search."""
    import re

    from gymverse_envs.toolkit import read_grid

    ways = {"up": -1j, "down": 1j, "left": -1, "right": 1}

    def jumps(pegs):
        return [
            (pegs ^ {peg, peg + step, peg + 2 * step}, peg, way)
            for peg in pegs
            for way, step in ways.items()
            if peg + step in pegs and peg + 2 * step in holes and (peg + 2 * step not in pegs)
        ]

    def untidiness(after):
        if after != {target} and not jumps(after):
            return 9999
        return sum(2 * min([abs(a - b) for b in after - {a}] or [0]) + abs(a - target) for a in after) + 50 * all(
            (a - target).real % 2 or (a - target).imag % 2 for a in after
        )

    view = opening
    while True:
        column, row = re.findall(r"hole: ([a-g])(\d)", view)[0]
        target = complex(ord(column) - 96, int(row))
        holes = {complex(x, y): s for (y, x), s in read_grid(view).items() if s != "#"}
        options = jumps(frozenset(peg for peg in holes if holes[peg] == "o"))
        _, peg, way = min(options, key=lambda option: untidiness(option[0]))
        view = yield f"jump {chr(96 + int(peg.real))}{int(peg.imag)} {way}"


def first_legal_jump(opening):
    """Make the first legal jump in reading order. Ignores the target and looks nowhere ahead."""
    from gymverse_envs.toolkit import DIRECTIONS, read_grid, shifted

    view = opening
    while True:
        grid = read_grid(view)
        view = yield next(
            f"jump {chr(96 + cell[1])}{cell[0]} {way}"
            for cell in grid
            for way in DIRECTIONS
            if [grid.get(shifted(cell, way, steps)) for steps in range(3)] == ["o", "o", "."]
        )


def naive_tidy_after_three(opening):
    """Take the jump that can leave the pegs most compact three jumps on. Never searches for a full win."""
    import re
    from functools import cache

    from gymverse_envs.toolkit import read_grid

    ways = {"up": -1j, "down": 1j, "left": -1, "right": 1}

    def jumps(pegs):
        return [
            (pegs ^ {peg, peg + step, peg + 2 * step}, peg, way)
            for peg in pegs
            for way, step in ways.items()
            if peg + step in pegs and peg + 2 * step in holes and peg + 2 * step not in pegs
        ]

    @cache
    def value(pegs, depth):
        if pegs == {target}:
            return -9
        if not (options := jumps(pegs)):
            return 9999
        if depth:
            return min(value(after, depth - 1) for after, _, _ in options)
        centre = sum(pegs) / len(pegs)
        loners = sum(all(peg + step not in pegs for step in ways.values()) for peg in pegs)
        return 1.5 * loners + sum(abs(peg - centre) ** 2 + 0.3 * abs(peg - target) for peg in pegs)

    view = opening
    while True:
        column, row = re.findall(r"hole: ([a-g])(\d)", view)[0]
        target = complex(ord(column) - 96, int(row))
        holes = {complex(x, y): s for (y, x), s in read_grid(view).items() if s != "#"}
        value.cache_clear()
        options = jumps(frozenset(peg for peg in holes if holes[peg] == "o"))
        _, peg, way = min(options, key=lambda option: value(option[0], 2))
        view = yield f"jump {chr(96 + int(peg.real))}{int(peg.imag)} {way}"
