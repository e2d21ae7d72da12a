"""Policies that once won without the skill. The gate holds each of them to its limits."""


def naive_batch_by_ratio(opening):
    """Appraise a fixed batch with the best tag per weight, and pack the best load among them. Keeps no upper bound."""
    import re

    capacity, budget = (int(re.findall(key + r": (\d+)", opening)[-1]) for key in ("Capacity", "Budget"))
    rows = [
        (int(tag), int(weight), name) for name, weight, tag in re.findall(r"(\w+): weight (\d+), tag (\d+)", opening)
    ]
    best = {0: (0, [])}
    for _, weight, name in sorted(rows, key=lambda row: -row[0] / row[1])[:budget]:
        reply = yield f"appraise {name}"
        value = int(re.findall(r"is worth (\d+)", reply)[0])
        for used, (worth, load) in list(best.items()):
            if used + weight <= capacity and worth + value > best.get(used + weight, (0,))[0]:
                best[used + weight] = worth + value, [*load, name]
    yield "pack " + " ".join(max(best.values())[1])


def distrust_the_favourite(opening):
    """Ban the dearest item of the best load by tags and repack. Appraises for form's sake, and reads no value."""
    import re

    capacity, budget = (int(re.findall(key + r": (\d+)", opening)[-1]) for key in ("Capacity", "Budget"))
    rows = [
        (int(tag), int(weight), name) for name, weight, tag in re.findall(r"(\w+): weight (\d+), tag (\d+)", opening)
    ]
    if capacity > 20_000:  # its table would be too large
        return
    loads = []
    for _ in range(2):
        best = {0: (0, [])}
        for tag, weight, name in rows:
            for used, (worth, load) in list(best.items()):
                if used + weight <= capacity and worth + tag > best.get(used + weight, (0,))[0]:
                    best[used + weight] = worth + tag, [*load, (tag, weight, name)]
        loads.append(max(best.values())[1])
        rows.remove(max(loads[-1]))
    for _, _, name in list(dict.fromkeys(loads[1] + sorted(loads[0], reverse=True) + rows))[:budget]:
        yield f"appraise {name}"
    yield "pack " + " ".join(name for _, _, name in loads[1])


def second_best_by_tags(opening):
    """Pack the second-best load by tags. Appraises for form's sake, and reads no value."""
    import re

    capacity, budget = (int(re.findall(key + r": (\d+)", opening)[-1]) for key in ("Capacity", "Budget"))
    rows = [
        (int(tag), int(weight), name) for name, weight, tag in re.findall(r"(\w+): weight (\d+), tag (\d+)", opening)
    ]
    if capacity > 20_000:  # its table would be too large
        return
    best = {0: [(0, [])]}
    for tag, weight, name in rows:
        for used, loads in list(best.items()):
            if used + weight <= capacity:
                longer = [(worth + tag, [*load, name]) for worth, load in loads]
                best[used + weight] = sorted(best.get(used + weight, []) + longer)[-2:]
    (_, second), (_, first) = sorted(load for loads in best.values() for load in loads)[-2:]
    for name in list(dict.fromkeys(second + first + [name for _, _, name in rows]))[:budget]:
        yield f"appraise {name}"
    yield "pack " + " ".join(second)


def naive_first_honest_load(opening):
    """Go down the loads by tag and pack the first with no marked-down item. Never recomputes a bound."""
    import re

    C, B = map(int, re.findall(r"(?:Capacity|Budget): (\d+)", opening)[-2:])
    rows = [(n, int(w), int(t)) for n, w, t in re.findall(r"(\w+): weight (\d+), tag (\d+)", opening)]
    if len(rows) > 26:
        return
    loads, ok = [(0, 0, [])], {}
    for n, w, t in rows:
        loads += [(a + t, b + w, [*c, n]) for a, b, c in loads if b + w <= C]
    for _, _, load in sorted(loads, reverse=True):
        for n in load:
            if n not in ok and all(ok.get(m, True) for m in load):
                if len(ok) == B:
                    return
                t, v = re.findall(r"tag (\d+)\) is worth (\d+)", (yield f"appraise {n}"))[0]
                ok[n] = t == v
        if all(ok.get(n) for n in load):
            yield "pack " + " ".join(load)
            return


def naive_fewest_markdowns(opening):
    """Go down the loads by tags, pushing each back some places per marked-down item. Ignores the markdowns' size."""
    import re

    capacity, budget = map(int, re.findall(r"(?:Capacity|Budget): (\d+)", opening))
    loads, tags, values = [(0, 0, ())], {}, {}
    for name, weight, tag in re.findall(r"(\w+): weight (\d+), tag (\d+)", opening):
        tags[name], weight = int(tag), int(weight)
        loads += [(a + tags[name], b + weight, (*c, name)) for a, b, c in loads[:20000] if b + weight <= capacity]
    loads = [load for _, _, load in sorted(loads, reverse=True)[:40]]

    def rank(load):
        place = loads.index(load)
        return place + (9 if place < 6 else 40) * sum(values.get(name, tags[name]) < tags[name] for name in load)

    for _ in range(budget):
        ranked = [*sorted(loads, key=rank), tags]
        name = next(name for load in ranked for name in sorted(load, key=tags.get, reverse=True) if name not in values)
        values[name] = int(re.findall(r"is worth (\d+)", (yield f"appraise {name}"))[0])
    yield "pack " + " ".join(max(loads, key=lambda load: sum(values.get(name, -(10**9)) for name in load)))
