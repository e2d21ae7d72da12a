"""Policies that once won without the skill. The gate holds each of them to its limits."""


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


def repeated_grant_marks_the_cut(opening):
    """Leave each top source with a grant that is still repeated, and revoke the rest. Look at no other user."""
    import re

    forbidden, flagged = re.findall(r"Forbidden: (\w+)\. Flagged: ([^.]*)", opening)[0]

    def part(title, text):
        return [word for found in re.findall(title + ": ([^.]*)", text) for word in found.split(", ") if word != "none"]

    for user in flagged.split(", "):
        names, parents, grants = [user], {}, {}
        for name in names:
            reply = yield f"inspect {name}"
            parents[name], grants[name] = part("Member of", reply), set(part("Grants", reply))
            names += [up for up in parents[name] if up not in names]
        for group in sorted(names, key=lambda name: (len(parents[name]), -names.index(name))):
            if forbidden in grants[group]:
                members = [name for name in names if group in parents[name]]
                elsewhere = {grant for name in names if name != group for grant in grants[name]}
                if grants[group] - {forbidden} <= elsewhere and len(members) == 1 and not parents[group]:
                    grants[group] = set()
                    yield f"remove {members[0]} {group}"
                else:
                    yield f"revoke {group} {forbidden}"
    yield "close"


def naive_spare_the_others(opening):
    """Take the harmless cut that drops the most sources for the flagged user and the fewest for the others."""
    import re

    forbidden, *lists = re.findall(r"Forbidden: (\w+)\. Flagged: (.*?)\. Other users: (.*?)\.", opening)[0]
    flagged, others = (text.split(", ") for text in lists)
    names, links = flagged + others, {}
    for name in names:
        parts = re.findall(r"(?:Member of|Grants): ([^.]*)", (yield f"inspect {name}"))
        links[name] = [up for part in parts for up in part.split(", ") if up != "none"]
        names += [up for up in parts[0].split(", ") if up not in ["none", *names]]

    def above(name, cut=None):
        found = [name]
        for lower in found:
            found += [up for up in links.get(lower, []) if (lower, up) != cut]
        return found

    needs = {user: set(above(user)) - set(links) - {forbidden} for user in flagged}
    needs |= {user: set(above(user)) - set(links) for user in others}
    for user in flagged:
        team = [other for other in needs if set(above(other)) & set(above(user)) & set(links)]
        while cuts := [(name, up) for name in above(user) for up in links.get(name, []) if forbidden in above(up)]:
            ranked = []
            for cut in cuts:
                held = {other: above(other, cut) for other in team}
                if all(needs[other].issubset(held[other]) for other in team):
                    spared = sum(found.count(forbidden) for found in held.values())
                    ranked.append((held[user].count(forbidden), -spared, cut[1] == forbidden, cut))
            if not ranked:
                yield "close"
                return
            name, up = min(ranked)[-1]
            links[name].remove(up)
            yield f"{'revoke' if up == forbidden else 'remove'} {name} {up}"
    yield "close"
