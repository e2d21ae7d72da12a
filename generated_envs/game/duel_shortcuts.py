"""Policies that once won without the skill. The gate holds each of them to its limits."""


def smash_or_rest(opening):
    """Never watch. Smash when allowed, strike to finish, otherwise rest."""
    import re

    view = opening
    while True:
        enemy, energy, cooldown, rounds = map(
            int, re.findall(r"enemy (\d+). Energy: (\d+). Cooldown: (\d+). Rounds left: (\d+)", view)[0]
        )
        view = yield (
            "smash" if energy > 2 and (not cooldown) else "strike" if energy and (rounds == 1 or enemy <= 2) else "rest"
        )


def naive_greedy_on_the_cycle(opening):
    """Replay the watched moves and answer each by reflex. Never plan energy, health or skips."""
    import re

    view, seen = (opening, [])
    for _ in range(int(re.findall(r"Budget: (\d+)", view)[0])):
        seen.append(re.findall(r"Enemy: ([\w ]+)", (yield "watch"))[0])
    period, position = (next(k for k in range(1, len(seen) + 1) if seen[k:] == seen[:-k]), len(seen))
    while True:
        health, enemy, energy, cooldown, _rounds = map(
            int, re.findall(r"\d+", re.findall("Health: you.*", view)[0])[:5]
        )
        expected = seen[position % period]
        factor = {"open": 2, "shield": 0}.get(expected, 1)
        if factor == 1 and int(expected[-1]) >= health and energy:
            move = "guard"
        elif energy > 2 and (not cooldown) and (factor == 2 or 5 * factor >= enemy):
            move = "smash"
        elif energy and factor and (2 * factor >= enemy or energy == 4 // factor):
            move = "strike"
        else:
            move = "rest"
        view = yield move
        position += 1 + ("skips" in view)


def naive_pick_an_easy_start(opening):
    """Stop watching just before an opening, then react by habit. No period and no plan."""
    import re

    view, follows, last = (opening, {}, None)
    low = int(re.findall(r"Energy: (\d+)", view)[0]) < 3
    for _ in range(int(re.findall(r"Budget: (\d+)", view)[0])):
        shown = re.findall(r"Enemy: ([\w ]+)", (yield "watch"))[0]
        follows[last] = shown
        last = shown
        if shown in follows and (follows.get(follows[shown]) if low else follows[shown]) == "open":
            break
    while True:
        health, enemy, energy, cooldown, rounds = map(int, re.findall(r"\d+", re.findall("Health: you.*", view)[0])[:5])
        expected = follows.get(last, "open")
        factor = {"open": 2, "shield": 0}.get(expected, 1)
        if factor == 1 and int(expected[-1]) >= health and energy:
            move = "guard"
        elif energy > 2 and (not cooldown) and (factor == 2 or 5 * factor >= enemy):
            move = "smash"
        else:
            move = (
                "strike"
                if energy and factor and (2 * factor >= enemy or (rounds < 4 and energy == 4 // factor))
                else "rest"
            )
        view = yield move
        last = re.findall(r"Enemy: ([\w ]+)", view)[0]
        if "skips" in view:
            last = follows.get(last)


def naive_short_lookahead(opening):
    """Learn the cycle and look four rounds ahead, with a rough value for health and energy. Never plans the fight."""
    import re

    view, seen = opening, []
    for _ in range(int(re.findall(r"Budget: (\d+)", opening)[0])):
        seen += re.findall(r"Enemy: ([\w ]+)", (yield "watch"))
    period, place = next(k for k in range(1, 99) if seen[k:] == seen[:-k]), len(seen)
    pause, skips = int(re.findall(r"next (\d+) round", opening)[0]), "skip the" in opening

    def best(position, health, enemy, energy, cooldown, rounds, depth):
        if health < 1:
            return -999, ""
        if enemy < 1:
            return 999 + rounds, ""
        if not rounds:
            return -99 - enemy, ""
        if not depth:
            return -enemy + 1.5 * energy + health * min(1.2, rounds / 5), ""
        expected = seen[position % period]
        swing, factor = int(expected[-1]) if " " in expected else 0, {"open": 2, "shield": 0}.get(expected, 1)
        options = []
        for move, cost, damage in [("rest", -2, 0), ("guard", 1, 0), ("strike", 1, 2), ("smash", 3, 5)]:
            if cost <= energy and not (cooldown and move == "smash"):
                value, _ = best(
                    position + 1 + (skips and damage * factor > 4),
                    health - swing * (move != "guard"),
                    enemy - damage * factor,
                    min(4, energy - cost),
                    pause if move == "smash" else max(0, cooldown - 1),
                    rounds - 1,
                    depth - 1,
                )
                options.append((value, move))
        return max(options)

    while True:
        view = yield best(place, *map(int, re.findall(r"\d+", re.findall("Health: .*", view)[0])), 4)[1]
        place += 1 + ("skips" in view)


def blind_table(opening):
    """Spend the watches unread, then play a script chosen by energy and enemy health. Never reads an enemy move."""
    import re

    foe, e = map(int, re.findall("enemy (\\d+)\\. Energy: (\\d+)", opening)[0])
    for _ in range(int(re.findall("Budget: (\\d+)", opening)[0])):
        yield "watch"
    if e >= 3:
        plan = "srkrs" if foe >= 23 else "srrgs" if (e, foe) == (3, 20) else "srrsk"
    elif foe <= 14:
        plan = "krrgs"
    else:
        plan = "rrsrs" if e == 1 else "rsrrs"
    names = {"s": "smash", "r": "rest", "k": "strike", "g": "guard"}
    for m in plan + "rrs" * 30:
        yield names[m]


def script_with_one_branch(opening):
    """Spend the watches unread, then play a script with one reflex. It works out no cycle and no plan."""
    import re

    foe, e = map(int, re.findall("enemy (\\d+)\\. Energy: (\\d+)", opening)[0])
    for _ in range(int(re.findall("Budget: (\\d+)", opening)[0])):
        yield "watch"
    if e >= 3:
        plan = "srkrs" if foe >= 23 else "srrgs" if (e, foe) == (3, 20) else "srrsk"
    elif foe <= 14:
        plan = "krrgs"
    else:
        plan = "rsrs" if "Enemy: open" in (yield "rest") else "srrs"
    names = {"s": "smash", "r": "rest", "k": "strike", "g": "guard"}
    for m in plan + "rrs" * 30:
        yield names[m]
