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
