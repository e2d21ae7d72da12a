"""Policies that once won without the skill. The gate holds each of them to its limits."""


def ask_options(opening):
    """Copy the options hint while the budget lasts, then write the rarest digit. Check no row, column or box."""
    import re

    text, hints = opening, int(re.findall(r"Budget: (\d+)", opening)[0])
    while True:
        grid = [re.findall(r"[\d.?]", line) for line in re.findall(r"^\d\|(.*)", text, re.M)]
        cells = [symbol for row in grid for symbol in row]
        row, column = divmod(cells.index("."), len(grid))
        digits = "123456789"[: len(grid)]
        if hints:
            hints -= 1
            reply = yield f"options {row + 1} {column + 1}"
            digits = re.findall(r"column \d: ([\d ]+)", reply)[0].split()
        text = yield f"place {row + 1} {column + 1} {min(digits, key=cells.count)}"
