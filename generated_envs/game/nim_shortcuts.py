"""Policies that once won without the skill. The gate holds each of them to its limits."""


def most_from_the_largest_heap(opening):
    """Take as much as is allowed from the largest heap. Work out no losing positions."""
    import re

    view = opening
    while rows := re.findall(r"Heap (\w): (\d+) stones?, take ([^.]*)\.", view):
        moves = [
            (int(size), int(amount), heap)
            for heap, size, amounts in rows
            for amount in re.findall(r"\d+", amounts)
            if int(amount) <= int(size)
        ]
        _, amount, heap = max(moves)
        view = yield f"take {heap} {amount}"


def least_from_the_largest_heap(opening):
    """Empty the largest heap if that is allowed, or else take the least from it. Work out no losing positions."""
    import re

    view = opening
    while rows := re.findall(r"Heap (\w): (\d+) stones?, take ([^.]*)\.", view):
        moves = [
            (int(size), int(amount), heap)
            for heap, size, amounts in rows
            for amount in re.findall(r"\d+", amounts)
            if int(amount) <= int(size)
        ]
        _, amount, heap = max(moves, key=lambda move: (move[0], move[0] == move[1], -move[1]))
        view = yield f"take {heap} {amount}"
