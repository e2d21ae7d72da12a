"""Policies that once won without the skill. The gate holds each of them to its limits."""


def naive_revoke_where_first_seen(opening):
    """Revoke the forbidden grant wherever it is first met above a flagged user. Check no side effect."""
    import re

    forbidden, flagged = re.findall(r"Forbidden: (\w+)\. Flagged: (.*?)\.", opening)[0]
    names, budget = flagged.split(", "), int(re.findall(r"Budget: (\d+)", opening)[0])
    for name in names:
        reply = yield f"inspect {name}"
        names += [up for up in re.findall(r"Member of: (.*?)\.", reply)[0].split(", ") if up not in ["none", *names]]
        if budget and forbidden in re.findall(r"\w+", reply):
            budget -= 1
            yield f"revoke {name} {forbidden}"
    yield "close"


def naive_forbidden_only(opening):
    """Greedily cut the most forbidden routes, highest first. Ignore every other permission."""
    import re

    forbidden, *lists = re.findall(r"Forbidden: (\w+)\. Flagged: (.*?)\. Other users: (.*?)\.", opening)[0]
    flagged, others = (text.split(", ") for text in lists)
    names, links = flagged + others, {}
    for name in names:
        reply = yield f"inspect {name}"
        parents = [up for up in re.findall(r"Member of: (.*?)\.", reply)[0].split(", ") if up != "none"]
        names += [up for up in parents if up not in names]
        links[name] = parents + [forbidden] * (forbidden in re.findall(r"\w+", reply))

    def routes(name, cut):
        return name == forbidden or sum(routes(up, cut) for up in links[name] if (name, up) != cut)

    for _ in range(int(re.findall(r"Budget: (\d+)", opening)[0])):
        cuts = [
            (name, up)
            for name in reversed(names)
            for up in links[name]
            if up == forbidden or len(set(links[name]) - {forbidden}) > 1
            if all(routes(user, (name, up)) for user in others)
        ]
        if not cuts:
            break
        name, up = min(cuts, key=lambda cut: (sum(routes(user, cut) for user in flagged), cut[1] != forbidden))
        links[name].remove(up)
        yield f"{'revoke' if up == forbidden else 'remove'} {name} {up}"
    yield "close"


def naive_search_for_forbidden_only(opening):
    """Search for a cut of the forbidden permission alone that leaves no name without a link. Read no other grant."""
    import re

    forbidden, *lists = re.findall(r"Forbidden: (\w+)\. Flagged: (.*?)\. Other users: (.*?)\.", opening)[0]
    flagged, others = (text.split(", ") for text in lists)
    names, links = flagged + others, {}
    for name in names:
        reply = yield f"inspect {name}"
        parents = [up for up in re.findall(r"Member of: (.*?)\.", reply)[0].split(", ") if up != "none"]
        names += [up for up in parents if up not in names]
        links[name] = [forbidden] * (forbidden in re.findall(r"\w+", reply)) + parents

    def route(name, cut):
        for up in links[name]:
            if (name, up) not in cut and ((rest := [] if up == forbidden else route(up, cut)) or up == forbidden):
                return [(name, up), *rest]
        return []

    def search(user, cut, kept, budget):
        left = [(name, up) for name in links for up in links[name] if up != forbidden and (name, up) not in cut]
        members, groups = {name for name, _ in left}, {up for _, up in left}
        if any(up != forbidden and (name not in members or up not in groups) for name, up in cut):
            return None
        if not all(route(other, cut) for other in others):
            return None
        if not (way := route(user, cut)):
            return cut
        for link in [link for link in way if budget and link not in kept]:
            if found := search(user, [*cut, link], kept, budget - 1):
                return found
            kept = [*kept, link]
        return None

    share = -(-int(re.findall(r"Budget: (\d+)", opening)[0]) // len(flagged))
    for user in flagged:
        for name, up in search(user, [], [], share) or []:
            yield f"{'revoke' if up == forbidden else 'remove'} {name} {up}"
    yield "close"


def two_camps(opening):
    """Split the groups into two camps by shape, and cut across. Never work out who holds what."""
    import random
    import re

    forbidden, *lists = re.findall(r"Forbidden: (\w+)\. Flagged: (.*?)\. Other users: (.*?)\.", opening)[0]
    flagged, others = (text.split(", ") for text in lists)
    names, links, tops, rich = flagged + others, [], set(), set()
    for name in names:
        reply = yield f"inspect {name}"
        parents = [up for up in re.findall(r"Member of: (.*?)\.", reply)[0].split(", ") if up != "none"]
        grants = set(re.findall(r"\w+", reply.partition("Grants:")[2]))
        names += [up for up in parents if up not in names]
        links += [(name, up) for up in parents + [forbidden] * (forbidden in grants)]
        tops |= set() if parents else {name}
        rich |= {name} if len(grants - {forbidden}) > 1 else set()
    groups, rng = names[len(flagged + others) :], random.Random(0)

    def cost(camp):
        inner = [(name, up) for name, up in links if (name in camp) == (up in camp)]
        orphans = len(set(names) - {name for name, _ in inner} - (camp & tops))
        empty = len(set(groups) - {up for _, up in inner})
        return (
            sum(name in camp and up not in camp for name, up in links) + 2 * (orphans + empty) - 0.3 * len(camp & rich)
        )

    best = now = cost(set(flagged)), set(flagged)
    steps = min(1500, 6 * len(groups) ** 2)
    for step in range(steps):
        camp = now[1] ^ set(rng.sample(groups, 1 + step % 2))
        if (price := cost(camp)) < now[0] + rng.expovariate(1 + 3.3 * step / steps):
            now = price, camp
            best = min(best, now)
    for name, up in links:
        if name in best[1] and up not in best[1]:
            yield f"{'revoke' if up == forbidden else 'remove'} {name} {up}"
    yield "close"
