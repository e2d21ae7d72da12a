"""Policies that once won without the skill. The gate holds each of them to its limits."""


def first_route_seen(opening):
    """Spend the budget on any new towns, and give the first route that was seen. Never reads a toll."""
    import random
    import re

    start, target = re.findall(r"Travel from (\w+) to (\w+)", opening)[0]
    budget = int(re.findall(r"Budget: (\d+)", opening)[0])
    rng, routes, waiting = random.Random(opening), {start: [start]}, [start]
    while waiting and budget:
        here, budget = waiting.pop(rng.randrange(len(waiting))), budget - 1
        reply = yield f"expand {here}"
        for end in re.findall(r"to (\w+) for", reply):
            if end not in routes:
                routes[end] = [*routes[here], end]
                waiting += [end] * (end != target)
    yield "route " + " ".join(routes.get(target, [start, target]))


def naive_spend_budget_blindly(opening):
    """Spend the budget in the order heard of, then give the best route seen. Skips choosing where to look."""
    import re

    start, target = re.findall(r"Travel from (\w+) to (\w+)", opening)[0]
    budget = int(re.findall(r"Budget: (\d+)", opening)[0])
    towns, roads, best = [start], [], {start: (0, [start])}
    for spent, here in enumerate(towns):
        if spent == budget:
            break
        reply = yield f"expand {here}"
        for end, toll in re.findall(r"to (\w+) for (\d+)", reply):
            roads.append((here, end, int(toll)))
            if end != target and end not in towns:
                towns.append(end)
    for here, end, toll in roads * len(towns):
        if here in best and (end not in best or best[here][0] + toll < best[end][0]):
            best[end] = best[here][0] + toll, [*best[here][1], end]
    yield "route " + " ".join(best.get(target, (0, [start, target]))[1])


def naive_delayed_queue_then_best_seen(opening):
    """Expand by turn of mention plus a single toll's delay, with no totals. Compare seen routes only at the end."""
    import re

    from gymverse_envs.toolkit import cheapest_first

    start, target = re.findall(r"Travel from (\w+) to (\w+)", opening)[0]
    budget = int(re.findall(r"Budget: (\d+)", opening)[-1])
    mentions, roads = [(0, 1, start)], {}
    for turn in range(budget):
        waiting = [mention for mention in mentions if mention[2] not in roads and mention[2] != target]
        if not waiting:
            break
        delay = 2.1 * budget**0.5 / max(toll for _, toll, _ in mentions)
        here = min(waiting, key=lambda mention: mention[0] + delay * mention[1])[2]
        reply = yield f"expand {here}"
        roads[here] = [(end, int(toll)) for end, toll in re.findall(r"to (\w+) for (\d+)", reply)]
        mentions += [(turn, toll, end) for end, toll in roads[here]]
    for _, route in cheapest_first(start, lambda town: roads.get(town, [])):
        if route[-1] == target:
            yield "route " + " ".join(route)
            return
