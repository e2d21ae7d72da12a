"""Policies that once won without the skill. The gate holds each of them to its limits."""


def naive_least_named_item_first(opening):
    """Grab the nearest free unit, last line and least named item first. Never plans across units."""
    import re

    lines = re.findall(r"Line (\w) needs (\d+), accepts (\w+), (\w+)", opening)[::-1]
    free, holders = {}, {}
    for line, _, *items in [entry for entry in lines for _ in range(int(entry[1]))]:
        items.reverse()
        queue = [(item, item, []) for item in sorted(items, key=opening.split(f"Line {line}")[0].count)]
        for top, item, shifts in queue:
            if item not in free:
                reply = yield f"inspect {item}"
                free[item] = int(re.search(r"free (\d+)", reply)[1])
                rows = re.findall(r"(\w+) holds (\d+), accepts (.*, .*)\.", reply)
                holders[item] = {name: [int(units), accepted.split(", ")] for name, units, accepted in rows}
            if free[item]:
                break
            reached = {entry[1] for entry in queue}
            for name, (units, accepted) in holders[item].items():
                targets = [target for target in accepted if units and target not in reached]
                queue += [(top, target, [(name, item, target), *shifts]) for target in targets]
        free[item] -= 1
        for name, source, target in shifts:
            holders[source][name][0] -= 1
            yield f"shift {name} {source} {target}"
        yield f"pick {line} {top} 1"
    yield "ship"


def naive_take_turns(opening):
    """Lines take turns to grab the nearest free unit, last line first. Never plans across units."""
    import re

    lines = re.findall(r"Line (\w) needs (\d+), accepts (\w+), (\w+)", opening)[::-1]
    free, holders = {}, {}
    for line, _, *items in [entry for turn in range(14) for entry in lines if turn < int(entry[1])]:
        queue = [(item, item, []) for item in items[::-1]]
        for top, item, shifts in queue:
            if item not in free:
                reply = yield f"inspect {item}"
                free[item] = int(re.search(r"free (\d+)", reply)[1])
                rows = re.findall(r"(\w+) holds (\d+), accepts (.*, .*)\.", reply)
                holders[item] = {name: [int(units), accepted.split(", ")] for name, units, accepted in rows}
            if free[item]:
                break
            reached = {entry[1] for entry in queue}
            for name, (units, accepted) in holders[item].items():
                targets = [target for target in accepted if units and target not in reached]
                queue += [(top, target, [(name, item, target), *shifts]) for target in targets]
        free[item] -= 1
        for name, source, target in shifts:
            holders[source][name][0] -= 1
            yield f"shift {name} {source} {target}"
        yield f"pick {line} {top} 1"
    yield "ship"


def one_shift_to_the_fullest_bin(opening):
    """For each unit, shift one holder onto the bin with most free units. Follows no chain."""
    import re

    for line, units, *items in re.findall(r"Line (\w) needs (\d+), accepts (\w+), (\w+)", opening):
        for _ in range(int(units)):
            free, moves, queue = {}, [], list(items)
            for item in queue:
                reply = yield f"inspect {item}"
                free[item] = int(re.search(r"free (\d+)", reply)[1])
                if item in items and free[item]:
                    source = item
                    break
                for name, accepted in re.findall(r"(\w+) holds \d+, accepts (.*, .*)\.", reply) * (item in items):
                    moves += [(name, item, target) for target in accepted.split(", ")]
                    queue += [target for target in accepted.split(", ") if target not in queue]
            else:
                name, source, target = max(moves, key=lambda move: free[move[2]], default=("", items[0], ""))
                yield f"shift {name} {source} {target}"
            yield f"pick {line} {source} 1"
    yield "ship"
