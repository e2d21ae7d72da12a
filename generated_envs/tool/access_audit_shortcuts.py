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
