"""Policies that once won without the skill. The gate holds each of them to its limits."""


def copy_one_comparison(opening):
    """Weigh the newest tree against one symbol, then merge the oldest tree or only symbols. Count nothing."""
    import re

    limit = int(re.findall(r"Merge limit: (\d+)", opening)[0])
    symbols, trees, size = re.findall(r"rarest first: ([^.]*)", opening)[0].split(), [], 2
    while True:
        taken = max(0, size - len(symbols))
        if trees and not taken:
            reply = yield f"compare {trees[-1]} {symbols[size - 1]}"
            taken = int("is lighter" in reply)
        reply = yield "merge " + " ".join(trees[:taken] + symbols[: size - taken])
        trees, symbols, size = trees[taken:] + re.findall(r"Made (\w+)", reply), symbols[size - taken :], limit


def naive_one_look_per_merge(opening):
    """Ask one question for each merge: all trees, or one tree fewer. Never find the lightest group."""
    import re

    limit = int(re.findall(r"Merge limit: (\d+)", opening)[0])
    symbols, trees = re.findall(r"rarest first: ([^.]*)", opening)[0].split(), []
    size = 2 + (len(symbols) - 2) % (limit - 1)
    while True:
        taken = min(size, len(trees))
        if taken and len(symbols) > size - taken:
            reply = yield f"compare {trees[taken - 1]} {symbols[size - taken]}"
            taken -= "is lighter" not in reply
        reply = yield "merge " + " ".join(trees[:taken] + symbols[: size - taken])
        trees, symbols, size = trees[taken:] + re.findall(r"Made (\w+)", reply), symbols[size - taken :], limit
