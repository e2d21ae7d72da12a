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
