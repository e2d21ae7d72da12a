"""Policies that once won without the skill. The gate holds each of them to its limits."""


def naive_blind_words(opening):
    """Run words blindly, and merge each with its likeliest match. It never tests a doubtful match."""
    import random
    import re

    states, _, longest, budget = map(int, re.findall(r"(?:[sht]:|most) (\d+)", opening))
    lamps = {}
    for run in range(budget):
        word = "".join("ab"[run >> at & 1 if 1 << at < budget else random.randrange(2)] for at in range(longest))
        shown = re.findall(r"[tab] ([01])", (yield f"run {word}"))
        lamps.update({word[:at]: lamp for at, lamp in enumerate(shown)})
    basis, table = [""], []
    for known in basis:
        table.append(lamps.get(known, "0"))
        for word in (f"{known}a", f"{known}b"):
            endings = {seen[len(word) :]: lamp for seen, lamp in lamps.items() if seen.startswith(word)}
            likeness = {
                one: sum(1 if lamps[one + end] == lamp else -999 for end, lamp in endings.items() if one + end in lamps)
                for one in basis
            }
            match = max(basis, key=likeness.get)
            if likeness[match] < 0 and len(basis) < states:
                basis.append(match := word)
            table.append(str(basis.index(match) + 1))
    yield f"submit {' '.join(table)}"
