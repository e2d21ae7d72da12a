"""Policies that once won without the skill. The gate holds each of them to its limits."""


def random_legal(opening):
    """Play a random legal move, stacks and starts first. Never look at buried cards."""
    import random
    import re

    rng, view, used = (random.Random(opening), opening, [])
    while True:
        columns = [re.findall(r"[hsdc]\d", line) for line in re.findall(r"Column \d: (.*)", view)]
        cells = re.findall("Cells: (.*)", view)[0]
        tops, options = ([column[-1] for column in columns if column], [])
        for card in tops + re.findall(r"[hsdc]\d", cells):
            options += [
                (0, f"stack {card} {target}")
                for target in tops
                if int(target[1]) == int(card[1]) + 1 and (card[0] in "hd") != (target[0] in "hd")
            ]
            if [] in columns and [card] not in columns:
                options.append((1 + 2 * (card in cells), f"start {card}"))
            if "empty" in cells and card in tops:
                options.append((2 + 2 * ([card] in columns), f"park {card}"))
        used.append(min(options, key=lambda option: option[0] + 3 * used.count(option[1]) + rng.random())[1])
        view = yield used[-1]
