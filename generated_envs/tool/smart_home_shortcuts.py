"""Policies that once won without the skill. The gate holds each of them to its limits."""


def any_device_in_the_interlock(opening):
    """Flip the devices that the interlock names, one at a time, until the target gives way. Compare no states."""
    import re

    running = set(re.findall(r"\w+", re.findall(r"On: ([^.]*)", opening)[0]))

    def flip(device):
        reply = yield f"switch {device} {'off' if device in running else 'on'}"
        if "Load:" in reply:
            running.symmetric_difference_update({device})
        return "Load:" in reply

    for target in re.findall(r"(\w+) o(?:n|ff)\b", re.findall("Scene: (.*)", opening)[0]):
        for helper in re.findall(r"(\w+) is o", (yield f"inspect {target}")):
            yield from flip(helper)
            done = yield from flip(target)
            yield from flip(helper)
            if done:
                break
    yield "confirm"


def naive_power_blind(opening):
    """Follow the interlocks by a route that fits the budget and keeps few devices on. Read no wattage."""
    import re

    names = re.findall(r"Devices: (.*)\.", opening)[0].split(", ")
    bits = {name: 1 << place for place, name in enumerate(names)}
    start = sum(bits.get(name, 0) for name in re.findall(r"On: ([^.]*)", opening)[0].split(", "))
    goal = start ^ sum(bits[name] for name in re.findall(r"(\w+) o[nf]", re.findall("Scene: (.*)", opening)[0]))
    # A set of states is an integer with a bit per state.
    every = (1 << 2 ** len(names)) - 1
    off = {name: int(("0" * bit + "1" * bit) * (2 ** len(names) // (2 * bit)), 2) for name, bit in bits.items()}
    free = dict.fromkeys(names, every)
    for name in names:
        for other, setting in re.findall(r"(\w+) is (on|off)", (yield f"inspect {name}")):
            free[name] &= off[other] if setting == "off" else ~off[other]
    to_goal = [1 << goal]
    for _ in range(int(re.findall(r"Budget: (\d+)", opening)[0]) - 1):
        earlier = 0
        for name, bit in bits.items():
            states = to_goal[-1] & free[name]
            earlier |= (states & off[name]) << bit | (states & ~off[name]) >> bit
        to_goal.append(earlier)
    unlocked = {name: f"{states:0{2 ** len(names)}b}"[::-1] for name, states in free.items()}
    beam = {start: (0, [])}
    for states in reversed(to_goal):
        useful, following = f"{states:0{2 ** len(names)}b}"[::-1], {}
        for state in sorted(beam, key=beam.get)[:40]:
            for name, bit in bits.items():
                if unlocked[name][state] == useful[after := state ^ bit] == "1":
                    cost, moves = beam[state]
                    route = cost + 8 ** after.bit_count(), [*moves, f"switch {name} {'on' if after & bit else 'off'}"]
                    following[after] = min(following.get(after, route), route)
        beam = following
    for move in beam[goal][1]:  # noqa: UP028
        yield move
    yield "confirm"


def naive_chase_and_shed(opening):
    """Chase the deepest unmet condition, and shed an unlocked device when a switch would overload. Plan nothing."""
    import re
    from functools import cache

    names = re.findall(r"Devices: (.*)\.", opening)[0].split(", ")
    running = set(re.findall(r"On: ([^.]*)", opening)[0].split(", ")) & set(names)
    goal = running ^ set(re.findall(r"(\w+) o[nf]", re.findall("Scene: (.*)", opening)[0]))
    limit, budget = (int(re.findall(rf"{title}: (\d+)", opening)[0]) for title in ("limit", "Budget"))
    needs, watts, last = {}, {}, None
    for name in names:
        reply = yield f"inspect {name}"
        needs[name], watts[name] = dict(re.findall(r"(\w+) is (on|off)", reply)), int(re.findall(r"(\d+) W", reply)[0])

    @cache
    def depth(name):
        return 1 + max(map(depth, needs[name]), default=0)

    def unmet(name):
        return [other for other, setting in needs[name].items() if (other in running) != (setting == "on")]

    for _ in range(budget):
        name = max(sorted(running ^ goal), key=depth)
        while unmet(name):
            name = max(unmet(name), key=depth)
        if sum(watts[other] for other in running ^ {name}) > limit:
            free = [other for other in running if not unmet(other)] or [name]
            *_, name = max(
                (each not in needs[name], each != last, each not in goal, watts[each], each) for each in free
            )
        running ^= {name}
        last = name
        yield f"switch {name} {'on' if name in running else 'off'}"
    yield "confirm"
