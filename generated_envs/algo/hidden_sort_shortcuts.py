"""Policies that once won without the skill. The gate holds each of them to its limits."""


def naive_first_unsettled_pair(opening):
    """Ask the first listed pair that does not yet follow from the answers. Never picks an informative one."""
    import itertools
    import re

    items = re.findall(r"Items: (.*)\.", opening)[0].split()
    left = int(re.findall(r"Budget: (\d+)", opening)[-1])
    up = {x: {x} for x in items}
    for a, b in itertools.combinations(items, 2):
        if left and a not in up[b] and b not in up[a]:
            left -= 1
            x, y = re.findall(r"(\w+) is lighter than (\w+)", (yield f"compare {a} {b}"))[0]
            for z in items:
                if x in up[z]:
                    up[z] |= up[y]
    yield "order " + " ".join(sorted(items, key=lambda x: -len(up[x])))


def naive_random_unsettled_pair(opening):
    """Ask random pairs that are still open, then rank by what is known. Plans no comparison."""
    import itertools
    import random
    import re

    items = re.findall(r"Items: (.*)\.", opening)[0].split()
    left = int(re.findall(r"Budget: (\d+)", opening)[-1])
    up, pairs = {x: {x} for x in items}, list(itertools.combinations(items, 2))
    random.Random(0).shuffle(pairs)
    for a, b in pairs:
        if left and a not in up[b] and b not in up[a]:
            left -= 1
            x, y = re.findall(r"(\w+) is lighter than (\w+)", (yield f"compare {a} {b}"))[0]
            for z in items:
                if x in up[z]:
                    up[z] |= up[y]
    yield "order " + " ".join(sorted(items, key=lambda x: sum(x in s for s in up.values()) - len(up[x])))
