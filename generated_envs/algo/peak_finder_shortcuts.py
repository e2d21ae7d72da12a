"""Policies that once won without the skill. The gate holds each of them to its limits."""


def highest_of_a_sample(opening):
    """Probe random cells and name the highest. No probe depends on an earlier one."""
    import random
    import re

    rows, columns, budget = map(int, re.findall(r"(?:Rows|Columns|Budget): (\d+)", opening))
    cells = [(row, column) for column in range(1, columns + 1) for row in range(1, rows + 1)]
    heights = {}
    for row, column in random.Random(0).sample(cells, budget):
        reply = yield f"probe {row} {column}"
        heights[row, column] = int(re.findall(r"height (\d+)", reply)[0])
    row, column = max(heights, key=heights.get)
    yield f"answer {row} {column}"


def highest_of_a_block(opening):
    """Probe the leftmost cells and name the highest. No probe depends on an earlier one."""
    import re

    rows, columns, budget = map(int, re.findall(r"(?:Rows|Columns|Budget): (\d+)", opening))
    cells = [(row, column) for column in range(1, columns + 1) for row in range(1, rows + 1)]
    heights = {}
    for row, column in cells[:budget]:
        reply = yield f"probe {row} {column}"
        heights[row, column] = int(re.findall(r"height (\d+)", reply)[0])
    row, column = max(heights, key=heights.get)
    yield f"answer {row} {column}"


def naive_climb_from_centre(opening):
    """Walk uphill from the centre, one cell at a time and straight on first. No sampling and no halving."""
    import re

    rows, columns, budget = map(int, re.findall(r"(?:Rows|Columns|Budget): (\d+)", opening))
    row, column, heights = (rows + 1) // 2, (columns + 1) // 2, {}
    for _ in range(budget):
        reply = yield f"probe {row} {column}"
        heights[row, column] = int(re.findall(r"height (\d+)", reply)[0])
        row, column = max(heights, key=heights.get)
        steps = [
            (heights.get((row - down, column - across), 0), row + down, column + across)
            for down, across in ((-1, 0), (0, -1), (0, 1), (1, 0))
            if 0 < row + down <= rows
            and 0 < column + across <= columns
            and (row + down, column + across) not in heights
        ]
        if not steps:
            break
        _, row, column = max(steps, key=lambda step: step[0])
    row, column = max(heights, key=heights.get)
    yield f"answer {row} {column}"
