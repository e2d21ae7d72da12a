"""Policies that once won without the skill. The gate holds each of them to its limits."""


def naive_split_the_difference(opening):
    """On a conflict, move both packages towards each other. It never works out which must give way."""
    import re

    def ranges(text):
        return {name: (int(low), int(high)) for name, low, high in re.findall(r"(\w+) (\d+)-(\d+)", text)}

    def within(version, bounds):
        return min(max(version, bounds[0]), bounds[1])

    names = re.search(r"order: (.*)\. Each", opening)[1].split(", ")
    top, budget = map(int, re.findall(r"(?:s 1 to|Budget:) (\d+)", opening))
    allowed = dict.fromkeys(names, (1, top)) | ranges(opening.split("project needs")[1])
    picked, known = {name: sum(allowed[name]) // 2 for name in names}, {name: {} for name in names}
    for turn, name in enumerate(names * 40):
        if budget and picked[name] not in known[name] and {} not in known[name].values():
            known[name][picked[name]] = ranges((yield f"inspect {name} {picked[name]}"))
            budget -= 1
        for other, bounds in known[name].get(picked[name], {}).items():
            wanted = within(picked[other], bounds)
            picked[other] = within((picked[other] + wanted + turn // len(names) % 2) // 2, allowed[other])
            picked[name] = within(picked[name] + picked[other] - wanted, allowed[name])
    yield f"lock {' '.join(map(str, picked.values()))}"
