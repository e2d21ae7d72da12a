"""Policies that once won without the skill. The gate holds each of them to its limits."""


def naive_single_counts_then_rough_weights(opening):
    """Use one number at a time, and when stuck gamble on the lowest averaged weight. Proves nothing from overlaps."""
    import itertools
    import re

    text, mines = opening, set()
    while True:
        rows = re.findall(r"\d\|(.*)", text)
        grid = {(x, y): symbol for y, row in enumerate(rows) for x, symbol in enumerate(row.split())}
        closed = {cell for cell in grid if grid[cell] == "#"}
        clues = [
            (closed.intersection(itertools.product((x - 1, x, x + 1), (y - 1, y, y + 1))), int(symbol))
            for (x, y), symbol in grid.items()
            if symbol != "#"
        ]
        mines.update(cell for cells, number in clues if len(cells) == number for cell in cells)
        clues = [(cells - mines, number - len(cells & mines)) for cells, number in clues if cells - mines]
        safe = sorted({cell for cells, number in clues if number == 0 for cell in cells})
        weights = dict.fromkeys(sorted(closed - mines), 0.4)
        for cells, number in clues * 3:
            gap = (number - sum(weights[cell] for cell in cells)) / len(cells)
            for cell in cells:
                weights[cell] += gap
        text = yield "open " + " ".join(f"{chr(97 + x)}{y + 1}" for x, y in safe or [min(weights, key=weights.get)])


def naive_few_rounds_of_odds(opening):
    """When stuck, open the lowest cell after a few rounds of averaging, and guess which two numbers prove it."""
    from gymverse_envs.toolkit import read_grid

    text, mines = opening, set()
    while True:
        grid = read_grid(text)
        closed = [cell for cell in grid if grid[cell] == "#"]
        clues = [
            ({cell for cell in closed if abs(cell[0] - row) < 2 > abs(cell[1] - column)}, int(symbol), (row, column))
            for (row, column), symbol in grid.items()
            if symbol.isdigit()
        ]
        mines.update(*(cells for cells, number, _ in clues if len(cells) == number))
        clues = [(cells - mines, number - len(cells & mines), at) for cells, number, at in clues if cells - mines]
        move = sorted({cell for cells, number, _ in clues if not number for cell in cells})
        if not move:
            odds = {cell: 0.5 for cells, _, _ in clues for cell in cells}
            for cells, number, _ in clues * 15:
                gap = (number - sum(odds[cell] for cell in cells)) / len(cells)
                for cell in cells:
                    odds[cell] = min(1, max(0, odds[cell] + gap))
            move = [min(odds, key=odds.get)]
            if "proofs" in opening:
                first = min((clue for clue in clues if move[0] in clue[0]), key=lambda clue: clue[1] / len(clue[0]))
                second = max(clues, key=lambda clue: (move[0] not in clue[0], sum(map(odds.get, clue[0] & first[0]))))
                move += [first[2], second[2]]
        text = yield "open " + " ".join(f"{chr(96 + column)}{row}" for row, column in move)


def naive_subsets_only(opening):
    """Compare two numbers only when one's cells lie within the other's, else gamble. Ignores partial overlaps."""
    from gymverse_envs.toolkit import read_grid

    text, mines = opening, set()
    while True:
        grid = read_grid(text)
        closed = [cell for cell in grid if grid[cell] == "#"]
        clues = [
            ({cell for cell in closed if abs(cell[0] - row) < 2 > abs(cell[1] - column)}, int(symbol), [(row, column)])
            for (row, column), symbol in grid.items()
            if symbol.isdigit()
        ]
        mines.update(*(cells for cells, number, _ in clues if len(cells) == number))
        clues = [(cells - mines, number - len(cells & mines), at) for cells, number, at in clues if cells - mines]
        move = sorted({cell for cells, number, _ in clues if not number for cell in cells})
        if not move:
            rests = [(a - b, m - n, here + there) for a, m, here in clues for b, n, there in clues if b < a]
            cells, number, pair = min(rests or clues, key=lambda rest: (0 < rest[1] < len(rest[0]), rest[1]))
            if number == len(cells):
                mines.update(cells)
                if "proofs" not in opening:
                    continue
                cells = set()
            move = sorted(cells)[: 1 if number else None] + (pair if "proofs" in opening else [])
        text = yield "open " + " ".join(f"{chr(96 + column)}{row}" for row, column in move)
