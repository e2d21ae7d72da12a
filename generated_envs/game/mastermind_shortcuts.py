"""Policies that once won without the skill. The gate holds each of them to its limits."""


def naive_exact_only(opening):
    """Guess any code that fits the exact counts. It ignores the misplaced counts, and compares no splits."""
    import itertools
    import random
    import re

    length, last = re.findall(r"has (\d+) letters from a to (\w)", opening)[0]
    left = list(itertools.product("abcdefgh"[: ord(last) - 96], repeat=int(length)))
    while left:
        guess = random.choice(left)
        exact = int(re.findall(r"(\d+) exact", (yield f"guess {''.join(guess)}"))[0])
        left = [code for code in left if sum(map(str.__eq__, code, guess)) == exact]
