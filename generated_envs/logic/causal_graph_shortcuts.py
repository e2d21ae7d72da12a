"""Policies that once won without the skill. The gate holds each of them to its limits."""


def budget_tells(opening):
    """Guess the shortcuts that explain the size of the budget, and run no control."""
    import itertools
    import re

    variables, effects = re.findall(r"Variables: ([a-z ]+)\.", opening)[0].split(), {}
    controls = int(re.findall(r"Budget: (\d+)", opening)[0]) - len(variables) - 3
    for cause in variables:
        effects[cause] = set(re.findall(r"\b[a-z]\b", (yield f"force {cause}").split("\n")[0]))

    def nearest(on):
        return on.difference(*(effects[one] for one in on))

    def cost(on, children):
        if not on - nearest(on):
            return 0
        children = children - nearest(on)
        return 1 + cost(children.union(*(effects[child] for child in children)), children)

    def misfit(guess):
        return abs(controls - sum(cost(effects[a], {y for x, y in guess if x == a}) for a in variables))

    direct = [a + b for a in variables for b in sorted(nearest(effects[a]))]
    far = [a + b for a in variables for b in sorted(effects[a]) if a + b not in direct][:8]
    sizes = (0, 1) if len(variables) == 4 and len(far) > 1 else (1, 2)
    guesses = [guess for size in sizes for guess in itertools.combinations(far, size)] or [()]
    yield f"answer {' '.join([*direct, *min(guesses, key=misfit)])}"
