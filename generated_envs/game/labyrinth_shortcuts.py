"""Policies that once won without the skill. The gate holds each of them to its limits."""


def never_turn_back(opening):
    """Take a random safe door other than the one just used, and any lock that opens. No map."""
    import random
    import re

    rng, view = random.Random(opening), opening
    deadly = re.findall(r"Signs of a trap: (.*)\.", opening)[0].split(", ")
    ways, back, key = ["north", "east", "south", "west"], "", ""
    while True:
        for key in re.findall(r"A (\w+) key lies", view):
            yield f"take {key}"
            back = ""
        doors = re.findall(r"(north|east|south|west) \((\w+)(?:, (\w+) lock)?\)", view)
        safe = [way for way, sign, lock in doors if sign not in deadly and not lock]
        gate = [way for way, _, lock in doors if lock and lock == key]
        way = rng.choice(gate or [way for way in safe if way != back] or safe)
        back = ways[ways.index(way) - 2]
        view = yield f"go {way}"


def memoryless_walk(opening):
    """Choose a random safe door from the current observation alone. Remember nothing of the way."""
    import random
    import re

    rng, view = random.Random(opening), opening
    deadly = re.findall(r"Signs of a trap: (.*)\.", opening)[0].split(", ")
    key = ""
    while True:
        for key in re.findall(r"A (\w+) key lies", view):
            yield f"take {key}"
        doors = re.findall(r"(north|east|south|west) \((\w+)(?:, (\w+) lock)?\)", view)
        safe = [way for way, sign, lock in doors if sign not in deadly and not lock]
        gate = [way for way, _, lock in doors if lock and lock == key]
        view = yield f"go {rng.choice(gate or safe)}"


def left_hand(opening):
    """Follow the left wall, and take any lock that opens. No map."""
    import re

    deadly = re.findall(r"Signs of a trap: (.*)\.", opening)[0].split(", ")
    ways, view, heading, key = ["north", "east", "south", "west"], opening, 0, ""
    while True:
        for key in re.findall(r"A (\w+) key lies", view):
            yield f"take {key}"
        doors = re.findall(r"(north|east|south|west) \((\w+)(?:, (\w+) lock)?\)", view)
        safe = [way for way, sign, lock in doors if sign not in deadly and not lock]
        gate = [way for way, _, lock in doors if lock and lock == key]
        heading = next((heading + turn) % 4 for turn in (3, 0, 1, 2) if ways[(heading + turn) % 4] in (gate or safe))
        view = yield f"go {ways[heading]}"
