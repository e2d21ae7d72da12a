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


def naive_shrinking_darts(opening):
    """Throw random darts ever nearer the best cell, then climb. Probes no line and rules out no region."""
    import random
    import re

    R, C, B = map(int, re.findall(r"(?:Rows|Columns|Budget): (\d+)", opening))
    H, b, d, k = {}, (1, C // 2), (0, 1), B * 0.7
    for i in range(B):
        N = []
        if i < k:
            s = C / 2.5 * (5 / C) ** (i / k)
            N = [
                (random.randint(1, R), b[1] + round((-1) ** (i + j // 9) * s * random.uniform(0.4, 1.2)))
                for j in range(18)
            ]
        N += [(b[0] + x, b[1] + y) for x, y in (d, (0, 1), (0, -1), (1, 0), (-1, 0))]
        N = [p for p in N if 0 < p[0] <= R and 0 < p[1] <= C and p not in H]
        if not N:
            break
        p = N[0]
        H[p] = int(re.findall(r"height (\d+)", (yield f"probe {p[0]} {p[1]}"))[0])
        if H[p] >= H.get(b, 0):
            if i >= k:
                d = p[0] - b[0], p[1] - b[1]
            b = p
    yield f"answer {b[0]} {b[1]}"


def naive_stride_climb(opening):
    """Climb with long strides that shorten after misses, trying any row. Never fences off a region."""
    import random
    import re

    R, C, B = map(int, re.findall(r"(?:Rows|Columns|Budget): (\d+)", opening))
    H, b, s, w, d = {}, (1, C // 2), C / 4, 1, (0, 1)
    for _ in range(B):
        N = [b]
        if s > 1.6:
            N += [(r, b[1] + v * round(s)) for v in (w, -w) for r in random.sample(range(1, R + 1), R)]
        N += [(b[0] + x, b[1] + y) for x, y in (d, (0, w), (0, -w), (1, 0), (-1, 0))]
        N = [p for p in N if 0 < p[0] <= R and 0 < p[1] <= C and p not in H]
        if not N:
            break
        p = N[0]
        H[p] = int(re.findall(r"height (\d+)", (yield f"probe {p[0]} {p[1]}"))[0])
        if H[p] >= H[b]:
            if s <= 1.6:
                d = p[0] - b[0], p[1] - b[1]
            b = p
        else:
            w, s = -w, s * (6 / C) ** (1.9 / B)
    yield f"answer {b[0]} {b[1]}"
