"""Policies that once won without the skill. The gate holds each of them to its limits."""


def naive_skip_rooms(opening):
    """Book the biggest room at the people's first gap. Read no room's calendar."""
    import itertools
    import re

    minutes, names = re.findall(r"Request: ([\d, ]+) minutes for (.*)\.", opening)[0]
    lengths, people, calendars = itertools.cycle(map(int, minutes.split(", "))), [], {}
    for name in names.split(", "):
        while stand_in := re.search(r"Stand-in: (\w+)", reply := (yield f"read {name}")):
            name = stand_in[1]
        people.append(name)
        calendars[name] = reply

    def clashes(name, day, time):
        text = calendars[name].splitlines()[0] + re.findall(f"{day}: (.*)", calendars[name])[0]
        zone, *edges = [60 * int(hour) + int(minute) for hour, minute in re.findall(r"(\d+):(\d+)", text)]
        time += -zone if "UTC-" in text else zone
        return sum(a < time + length and time < b for a, b in zip(edges[::2], edges[1::2], strict=True))

    room = max(re.findall(r"(\w+) \(seats (\d+)", opening), key=lambda pair: int(pair[1]))[0]
    for day in re.findall(r"Days: (.*)\.", opening)[0].split(", "):
        length = next(lengths)
        _, start = min((sum(clashes(name, day, t) for name in people), t) for t in range(480, 1021 - length, 15))
        yield f"book {room} at {start // 60:02}:{start % 60:02} for {' '.join(people)}"


def room_only(opening):
    """Book the first gap of the biggest room. Read no person's calendar."""
    import itertools
    import re

    minutes, names = re.findall(r"Request: ([\d, ]+) minutes for (.*)\.", opening)[0]
    lengths = itertools.cycle(map(int, minutes.split(", ")))
    room = max(re.findall(r"(\w+) \(seats (\d+)", opening), key=lambda pair: int(pair[1]))[0]
    for line in re.findall(r"(?:Mon|Tue|Wed|Thu|Fri): (.*)", (yield f"read {room}")):
        length = next(lengths)
        edges = [60 * int(hour) + int(minute) for hour, minute in re.findall(r"(\d+):(\d+)", line)]
        busy = list(zip(edges[::2], edges[1::2], strict=True))
        _, start = min((sum(a < t + length and t < b for a, b in busy), t) for t in range(480, 1021 - length, 15))
        yield f"book {room} at {start // 60:02}:{start % 60:02} for {names.replace(',', '')}"


def rooms_and_busiest(opening):
    """Take a time with the fewest free rooms, at the edge of a gap of the busiest person. Find no shared gap."""
    import itertools
    import re

    minutes, names = re.findall(r"Request: ([\d, ]+) minutes for (.*)\.", opening)[0]
    lengths, people, calendars = itertools.cycle(map(int, minutes.split(", "))), [], {}
    for name in names.split(", "):
        while stand_in := re.search(r"Stand-in: (\w+)", reply := (yield f"read {name}")):
            name = stand_in[1]
        people.append(name)
        calendars[name] = reply

    def clashes(name, day, time):
        text = calendars[name].splitlines()[0] + re.findall(f"{day}: (.*)", calendars[name])[0]
        zone, *edges = [60 * int(hour) + int(minute) for hour, minute in re.findall(r"(\d+):(\d+)", text)]
        time += -zone if "UTC-" in text else zone
        return sum(a < time + length and time < b for a, b in zip(edges[::2], edges[1::2], strict=True))

    rooms = [room for room, seats in re.findall(r"(\w+) \(seats (\d+)", opening) if int(seats) >= len(people)]
    for room in rooms:
        calendars[room] = yield f"read {room}"
    grid = 60 if len(people) < 4 and "Tue" not in opening else 30 if len(people) < 6 else 15
    busiest = max(people, key=lambda name: len(calendars[name]))
    for day in re.findall(r"Days: (.*)\.", opening)[0].split(", "):
        length = next(lengths)
        *_, start, room = min(
            (
                sum(not clashes(other, day, time) for other in rooms),
                clashes(busiest, day, time),
                not clashes(busiest, day, time - grid) + clashes(busiest, day, time + grid),
                time,
                room,
            )
            for room in rooms
            for time in range(480, 1021 - length, grid)
            if not clashes(room, day, time)
        )
        yield f"book {room} at {start // 60:02}:{start % 60:02} for {' '.join(people)}"


def no_conversion(opening):
    """Take a time with the fewest free rooms, and then the fewest clashes. Convert no time zone."""
    import itertools
    import re

    minutes, names = re.findall(r"Request: ([\d, ]+) minutes for (.*)\.", opening)[0]
    lengths, people, calendars = itertools.cycle(map(int, minutes.split(", "))), [], {}
    for name in names.split(", "):
        while stand_in := re.search(r"Stand-in: (\w+)", reply := (yield f"read {name}")):
            name = stand_in[1]
        people.append(name)
        calendars[name] = reply

    def clashes(name, day, time):
        text = re.findall(f"{day}: (.*)", calendars[name])[0]
        edges = [60 * int(hour) + int(minute) for hour, minute in re.findall(r"(\d+):(\d+)", text)]
        return sum(a < time + length and time < b for a, b in zip(edges[::2], edges[1::2], strict=True))

    rooms = [room for room, seats in re.findall(r"(\w+) \(seats (\d+)", opening) if int(seats) >= len(people)]
    for room in rooms:
        calendars[room] = yield f"read {room}"
    grid = 60 if len(people) < 4 and "Tue" not in opening else 30 if len(people) < 6 else 15
    trust = {name: 20 if "+00:00" in calendars[name] else int("01:00)" in calendars[name]) for name in people}
    for day in re.findall(r"Days: (.*)\.", opening)[0].split(", "):
        length = next(lengths)
        *_, start, room = min(
            (
                sum(not clashes(other, day, time) for other in rooms),
                sum(trust[name] * clashes(name, day, time) for name in people),
                time,
                room,
            )
            for room in rooms
            for time in range(480, 1021 - length, grid)
            if not clashes(room, day, time)
        )
        yield f"book {room} at {start // 60:02}:{start % 60:02} for {' '.join(people)}"


def naive_ignore_length(opening):
    """Book a moment when everyone and a room are free, and if possible 15 minutes later too. Ignores the length."""
    import re

    people, calendars = [], {}
    for name in re.findall(r"minutes for (.*)\.", opening)[0].split(", "):
        while stand_in := re.search(r"Stand-in: (\w+)", reply := (yield f"read {name}")):
            name = stand_in[1]
        people.append(name)
        calendars[name] = reply
    rooms = [room for room, seats in re.findall(r"(\w+) \(seats (\d+)", opening) if int(seats) >= len(people)]
    for room in rooms:
        calendars[room] = yield f"read {room}"

    def busy_moments(name, day):
        text = calendars[name].splitlines()[0] + re.findall(f"{day}: (.*)", calendars[name])[0]
        zone, *edges = [60 * int(hour) + int(minute) for hour, minute in re.findall(r"(\d+):(\d+)", text)]
        zone = -zone if "UTC-" in text else zone
        return {1020} | {t - zone for a, b in zip(edges[::2], edges[1::2], strict=True) for t in range(a, b, 15)}

    for day in re.findall(r"Days: (.*)\.", opening)[0].split(", "):
        busy = {room: set().union(*(busy_moments(name, day) for name in [*people, room])) for room in rooms}
        *_, start, room = min(
            (time in busy[room], time + 15 in busy[room], time, room) for time in range(480, 1020, 15) for room in rooms
        )
        yield f"book {room} at {start // 60:02}:{start % 60:02} for {' '.join(people)}"
