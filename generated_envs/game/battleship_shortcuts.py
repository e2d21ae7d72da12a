"""Policies that once won without the skill. The gate holds each of them to its limits."""


def naive_densest_line(opening):
    """Fire in the line with the fewest open cells per count, favouring cells by hits. Ignores ship lengths."""
    import re

    rows, columns = (
        [int(x) for x in line.split()] for line in re.findall(r"(?:Row|Column) counts: ([\d ]+)\.", opening)
    )
    untried, hits = ([(row, column) for row in range(len(rows)) for column in range(len(columns))], set())

    def near(cell, ship):
        return any((abs(cell[0] - x) + abs(cell[1] - y) == 1 for x, y in ship))

    def odds(cell):
        x, y = (
            rows[cell[0]] / sum(other[0] == cell[0] for other in untried),
            columns[cell[1]] / sum(other[1] == cell[1] for other in untried),
        )
        return x * y / (1.001 - x) / (1.001 - y) * (1 + 5 * near(cell, hits))

    while untried := [cell for cell in untried if rows[cell[0]] and columns[cell[1]]]:
        row, column = max(untried, key=odds)
        untried.remove((row, column))
        if "Miss." not in (reply := (yield f"fire {row + 1} {column + 1}")):
            rows[row], columns[column], ship = (rows[row] - 1, columns[column] - 1, {(row, column)})
            hits |= ship
            for _ in range(4):
                ship |= {hit for hit in hits if near(hit, ship)}
            untried = [
                cell
                for cell in untried
                if not (abs(cell[0] - row) == abs(cell[1] - column) == 1 or ("Sunk" in reply and near(cell, ship)))
            ]


def naive_scaled_heat(opening):
    """Scale a heat map to the counts and fire at its peak. Lists no layouts and ignores ship lengths."""
    import re

    counts = [[int(x) for x in line.split()] for line in re.findall(r"(?:Row|Column) counts: ([\d ]+)\.", opening)]
    untried, hits = ([(row, column) for row in range(len(counts[0])) for column in range(len(counts[0]))], set())

    def near(cell, ship):
        return any((abs(cell[0] - x) + abs(cell[1] - y) == 1 for x, y in ship))

    while untried := [cell for cell in untried if counts[0][cell[0]] and counts[1][cell[1]]]:
        heat = {cell: 1 + 7 * near(cell, hits) for cell in untried}
        for axis in [0, 1] * 12:
            totals = [
                sum((weight / (1 + weight) for cell, weight in heat.items() if cell[axis] == i))
                for i in range(len(counts[0]))
            ]
            heat = {cell: weight * counts[axis][cell[axis]] / totals[cell[axis]] for cell, weight in heat.items()}
        row, column = max(untried, key=heat.get)
        untried.remove((row, column))
        if "Miss." not in (reply := (yield f"fire {row + 1} {column + 1}")):
            counts[0][row], counts[1][column], ship = (counts[0][row] - 1, counts[1][column] - 1, {(row, column)})
            hits |= ship
            for _ in range(4):
                ship |= {hit for hit in hits if near(hit, ship)}
            untried = [
                cell
                for cell in untried
                if not (abs(cell[0] - row) == abs(cell[1] - column) == 1 or ("Sunk" in reply and near(cell, ship)))
            ]
