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
    for line, _, *items in [entry for turn in range(18) for entry in lines if turn < int(entry[1])]:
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


def naive_bubble_up_fewest_options(opening):
    """Move free units up a layer at a time, through the holder with the shortest list. Searches for no path."""
    import re

    lines = re.findall(r"Line (\w) needs (\d+), accepts ([\w, ]+)", opening)
    needs = [(line, items.split(", ")) for line, units, items in lines for _ in range(int(units))]
    depth = {item: 0 for _, items in needs for item in items}
    queue, free, held = list(depth), {}, []
    for item in queue:
        reply = yield f"inspect {item}"
        free[item] = int(re.search(r"free (\d+)", reply)[1])
        for name, units, accepted in re.findall(r"(\w+) holds (\d+), accepts (?:only )?([\w, ]+)", reply):
            held += [(name, item, accepted.split(", "))] * int(units)
            for other in accepted.split(", "):
                if other not in depth:
                    depth[other] = depth[item] + 1
                    queue.append(other)

    def wanted(item):
        from_above = sum(item in items and depth[source] < depth[item] for _, source, items in held)
        return sum(item in items for _, items in needs) + from_above - free[item]

    while sum(free[item] for item in queue if not depth[item]) < len(needs):
        moves = [
            (depth[target], len(items), wanted(target), -wanted(source), name, source, items, target)
            for name, source, items in held
            for target in items
            if free[target] and depth[target] > depth[source] and wanted(source) > 0
        ]
        if not moves:
            break
        *_, name, source, items, target = min(moves)
        held.remove((name, source, items))
        free[target] -= 1
        free[source] += 1
        yield f"shift {name} {source} {target}"
    while picks := [
        (wanted(item), sum(map(free.get, need[1])) - needs.count(need), need, item)
        for need in needs
        for item in need[1]
        if free[item]
    ]:
        *_, need, item = min(picks)
        needs.remove(need)
        free[item] -= 1
        yield f"pick {need[0]} {item} 1"
    yield "ship"


def pull_everything_up(opening):
    """Pull every free unit towards the order, deepest layer first and long lists first. Plans no chain."""
    import re

    lines = re.findall(r"Line (\w) needs (\d+), accepts (.*)\.", opening)
    claims = [(line, "", items.split(", ")) for line, units, items in lines for _ in range(int(units))]
    depth = {item: 0 for claim in claims for item in claim[2]}
    queue, free = list(depth), {"": 0}
    depth[""] = -1
    for item in queue:
        reply = yield f"inspect {item}"
        free[item] = int(re.search(r"free (\d+)", reply)[1])
        for name, units, accepted in re.findall(r"(\w+) holds (\d+), accepts (?!only)(.*)\.", reply):
            claims += [(name, item, accepted.split(", "))] * int(units)
            for other in accepted.split(", "):
                if other not in depth:
                    depth[other] = depth[item] + 1
                    queue.append(other)
    for layer in range(max(depth.values()), -1, -1):
        while moves := [
            (claim, item)
            for claim in claims
            for item in claim[2]
            if free[item] and depth[item] == layer == depth[claim[1]] + 1
        ]:
            owners, targets = zip(*moves, strict=True)
            ranks = [
                (-len(claim[2]), owners.count(claim) / claims.count(claim), targets.count(item) - free[item])
                for claim, item in moves
            ]
            claim, item = moves[ranks.index(min(ranks))]
            claims.remove(claim)
            free[item] -= 1
            free[claim[1]] += 1
            yield f"shift {claim[0]} {claim[1]} {item}" if layer else f"pick {claim[0]} {item} 1"
    yield "ship"
