"""Policies that once won without the skill. The gate holds each of them to its limits."""


def naive_skip_rooms(opening):
    """Book the biggest room at the people's first gap. Read no room's calendar."""
    import re

    minutes, names = re.findall(r"Request: (\d+) minutes for (.*)\.", opening)[0]
    length, people, busy = int(minutes), [], []
    for name in names.split(", "):
        while stand_in := re.search(r"Stand-in: (\w+)", reply := (yield f"read {name}")):
            name = stand_in[1]
        people.append(name)
        zone, *edges = [60 * int(hour) + int(minute) for hour, minute in re.findall(r"(\d+):(\d+)", reply)]
        edges = [edge + zone if "UTC-" in reply else edge - zone for edge in edges]
        busy += zip(edges[::2], edges[1::2], strict=True)
    room = max(re.findall(r"(\w+) \(seats (\d+)", opening), key=lambda pair: int(pair[1]))[0]
    start = min(range(480, 1021 - length, 15), key=lambda time: sum(a < time + length and time < b for a, b in busy))
    yield f"book {room} at {start // 60:02}:{start % 60:02} for {' '.join(people)}"


def room_only(opening):
    """Book the first gap of the biggest room. Read no person's calendar."""
    import re

    minutes, names = re.findall(r"Request: (\d+) minutes for (.*)\.", opening)[0]
    length = int(minutes)
    room = max(re.findall(r"(\w+) \(seats (\d+)", opening), key=lambda pair: int(pair[1]))[0]
    _, *edges = [60 * int(hour) + int(minute) for hour, minute in re.findall(r"(\d+):(\d+)", (yield f"read {room}"))]
    busy = list(zip(edges[::2], edges[1::2], strict=True))
    start = min(range(480, 1021 - length, 15), key=lambda time: sum(a < time + length and time < b for a, b in busy))
    yield f"book {room} at {start // 60:02}:{start % 60:02} for {names.replace(',', '')}"
