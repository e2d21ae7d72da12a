"""Policies that once won without the skill. The gate holds each of them to its limits."""


def flip_any_on_screen(opening):
    """Flip the first variable of the clause on screen that was not flipped before. Remembers no clause."""
    import re

    reply, flipped = opening, set()
    while shown := re.search(r"Violated: (.*)\.", reply):
        name = min(re.findall(r"\w+", shown[1]), key=flipped.__contains__)
        flipped.add(name)
        reply = yield f"flip {name}"
    yield "submit"


def flip_all_fresh(opening):
    """Flip every never-flipped variable of the clause on screen, else the stalest. Remembers no clause."""
    import re

    reply, last = opening, {}
    for turn in range(int(re.findall(r"Budget: (\d+)", opening)[0])):
        shown = re.search(r"Violated: (.*)\.", reply)
        if not shown:
            break
        names = re.findall(r"\w+", shown[1])
        chosen = [v for v in names if v not in last] or [min(names, key=last.get)]
        last.update(dict.fromkeys(chosen, turn))
        reply = yield "flip " + " ".join(chosen)
    yield "submit"
