"""Policies that once won without the skill. The gate holds each of them to its limits."""


def naive_no_loners(opening):
    """Greedily keep each peg near another, and one on the target's lattice. No search."""
    import re

    from gymverse_envs.toolkit import read_grid

    column, row = re.findall(r"hole: ([a-g])(\d)", opening)[0]
    target = complex(ord(column) - 96, int(row))
    holes = {complex(x, y): s for (y, x), s in read_grid(opening).items() if s != "#"}
    ways = {"up": -1j, "down": 1j, "left": -1, "right": 1}

    def jumps(pegs):
        return [
            (pegs ^ {peg, peg + step, peg + 2 * step}, peg, way)
            for peg in pegs
            for way, step in ways.items()
            if peg + step in pegs and peg + 2 * step in holes and (peg + 2 * step not in pegs)
        ]

    def untidiness(after):
        return sum(2 * min([abs(a - b) for b in after - {a}] or [0]) + abs(a - target) for a in after) + 50 * all(
            (a - target).real % 2 or (a - target).imag % 2 for a in after
        )

    path, bad = ([frozenset(peg for peg in holes if holes[peg] == "o")], set())
    while path:
        if options := [
            option for option in jumps(path[-1]) if option[0] not in bad and (option[0] == {target} or jumps(option[0]))
        ]:
            after, peg, way = min(options, key=lambda option: untidiness(option[0]))
            path.append(after)
            yield f"jump {chr(96 + int(peg.real))}{int(peg.imag)} {way}"
        else:
            bad.add(path.pop())
            yield "undo"
