"""Policies that once won without the skill. The gate holds each of them to its limits."""


def naive_longest_run(opening):
    """Fix the first mismatch with the edit that gives the longest matching run; retry if undone. No table."""
    import re

    def run(first, second):
        return next(at for at, (one, other) in enumerate(zip(first + "$", second + "#", strict=False)) if one != other)

    view, tried = opening, set()
    while True:
        yours, target = re.findall(r"(?:Yours|Target): ([abc]*)", view)
        needed, moves = int(re.findall(r"needed: (\d+)", view)[0]), []
        at = run(yours, target)
        for word, removed, added in (("replace", 1, 1), ("delete", 1, 0), ("insert", 0, 1)):
            if at + removed <= len(yours) and at + added <= len(target):
                move = f"{word} {at + 1} {target[at : at + added]}".strip()
                edited = target[: at + added] + yours[at + removed :]
                gap = abs(len(edited) - len(target))
                moves.append(((yours, move) not in tried, gap < needed, run(edited, target) - 0.6 * gap, move))
        move = max(moves, key=lambda option: option[:3])[-1]
        tried.add((yours, move))
        view = yield move


def naive_nibble_both_ends(opening):
    """Fix the outermost mismatch at whichever end then looks better nearby. No global alignment."""
    import re

    def run(first, second):
        return next(at for at, (one, other) in enumerate(zip(first + "$", second + "#", strict=False)) if one != other)

    view, tried = opening, set()
    while True:
        yours, target = re.findall(r"(?:Yours|Target): ([abc]*)", view)
        needed, moves = int(re.findall(r"needed: (\d+)", view)[0]), []
        for way in (1, -1):
            have, want = yours[::way], target[::way]
            at = run(have, want)
            for word, removed, added in (("replace", 1, 1), ("delete", 1, 0), ("insert", 0, 1)):
                if at + removed <= len(have) and at + added <= len(want):
                    position = at + 1 if way > 0 else len(have) - at + 1 - removed
                    move = f"{word} {position} {want[at : at + added]}".strip()
                    gap = abs(len(have) - removed + added - len(want))
                    pairs = zip(have[at + removed :] + "$$", want[at + added :] + "$$", strict=False)
                    likeness = sum(0.7**far for far, (one, other) in enumerate(pairs) if one == other)
                    moves.append(((yours, move) not in tried, gap < needed, likeness - 0.3 * gap, move))
        move = max(moves)[-1]
        tried.add((yours, move))
        view = yield move


def naive_short_lookahead(opening):
    """Fix the end mismatch that gets farthest within four edits. Never aligns the whole strings."""
    import re

    steps = (("replace", 1, 1), ("delete", 1, 0), ("insert", 0, 1))

    def run(first, second):
        return next(at for at, (one, other) in enumerate(zip(first + "$", second + "#", strict=False)) if one != other)

    def rest(have, want, needed, depth):
        at, gap = run(have, want), abs(len(have) - len(want))
        have, want = have[at:], want[at:]
        if gap > needed:
            return 999
        if not depth or not have or not want:
            return len(have) + len(want) + 3 * gap * gap / (needed + 1)
        return min(rest(have[removed:], want[added:], needed - 1, depth - 1) for _, removed, added in steps)

    view, tried = opening, set()
    while True:
        yours, target = re.findall(r"(?:Yours|Target): ([abc]*)", view)
        needed, ends = int(re.findall(r"needed: (\d+)", view)[0]), []
        for way in (1, -1):
            have, want = yours[::way], target[::way]
            at, moves = run(have, want), [(1000, "")] * 2
            for word, removed, added in steps:
                position = at + 1 if way > 0 else len(have) - at + 1 - removed
                move = f"{word} {position} {want[at : at + added]}".strip()
                if at + removed <= len(have) and at + added <= len(want) and (yours, move) not in tried:
                    moves.append((rest(have[at + removed :], want[at + added :], needed - 1, 3), move))
            best, second = sorted(moves)[:2]
            ends.append((best[0] - second[0], best[1]))
        move = min(ends)[1]
        tried.add((yours, move))
        view = yield move
