"""Policies that once won without the skill. The gate holds each of them to its limits."""


def naive_lane_length(opening):
    """Push forward paths of the commonest length through nodes with few pipes, and never cancel flow."""
    import re

    pipes = re.findall(r"(\w+)->(\w+)", opening)
    tails, heads = zip(*pipes, strict=True)
    length = (len(set(tails)) - 1) // tails.count("s") + 2
    busy = {(a, b) for a, b in pipes if tails.count(a) > 1 and heads.count(b) > 1}
    for left in range(int(re.findall(r"Budget: (\d+)", opening)[-1]), -1, -1):
        best = {"s": (0, ["s"])}
        for size in range(1, len(set(tails)) + 1):
            for a, b in pipes:
                if a in best and len(best[a][1]) == size:
                    cost, path = best[a][0] + ((a, b) in busy) + 9 * (b == "t" and size + 1 != length), best[a][1]
                    best[b] = min(best.get(b, (cost + 1, [])), (cost, [*path, b])) if b not in path else best[b]
        if "t" not in best or not left:
            break
        reply = yield f"push {' '.join(best['t'][1])}"
        pipes = [pipe for pipe in pipes if pipe not in re.findall(r"(\w+)->(\w+) \d+ \(full", reply)]
    yield f"cut {' '.join(node for node in best if node != 't')}"


def before_the_full_pipe(opening):
    """Push once through each pipe from s, and name what came before a full pipe. It never asks what s still reaches."""
    import re

    pipes, side = re.findall(r"(\w+)->(\w+)", opening), ["s"]
    for path in [[a, b] for a, b in pipes if a == "s"]:
        while onward := [b for a, b in pipes if a == path[-1]]:
            path.append(onward[0])
        if full := re.findall(r"(\w+)->(\w+) \d+ \(full", (yield f"push {' '.join(path)}")):
            side += path[: path.index(full[0][1])]
            pipes = [pipe for pipe in pipes if pipe not in full]
    yield f"cut {' '.join(dict.fromkeys(side))}"


def naive_never_reroute(opening):
    """Push forwards along well-used pipes, from the last listed, and then find the cut properly. It cancels no flow."""
    import re

    flow, full = dict.fromkeys(re.findall(r"(\w+)->(\w+)", opening)[::-1], 0), set()
    for _ in range(int(re.findall(r"Budget: (\d+)", opening)[-1])):
        best = {"s": (0, ["s"])}
        for node in (reached := ["s"]):
            for a, b in (pipe for pipe in flow if pipe[0] == node and pipe not in full):
                reached += [b] * (b not in best)
                if (used := best[a][0] + (flow[a, b] > 0)) > best.get(b, (-1,))[0]:
                    best[b] = used, [*best[a][1], b]
        if "t" not in best:
            break
        reply = yield f"push {' '.join(best['t'][1])}"
        for a, b, amount, mark in re.findall(r"(\w+)->(\w+) (\d+)( \(full)?", reply):
            flow[a, b] = int(amount)
            full |= {(a, b)} if mark else set()
    side = {"s"}
    for _ in flow:
        side |= {b for a, b in flow if a in side and (a, b) not in full}
        side |= {a for a, b in flow if b in side and flow[a, b]}
    yield f"cut {' '.join(sorted(side - {'t'}))}"
