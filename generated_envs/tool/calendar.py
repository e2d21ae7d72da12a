"""Calendar: follow stand-ins, convert time zones, and find the gap that everyone shares.

On each day the attendees share a few gaps, and all other start times are blocked, by each attendee about equally. Only
one of those gaps has a room. The rooms are drawn alike, and any number of them may be free then, so neither the people
nor the rooms settle the time alone. Days are drawn independently, so a guess has to be lucky on all of them. The budget
covers the calendars that matter: the invitees, their stand-ins and the rooms that are large enough.

From level 9 each day's meeting has its own length, and only the earliest start that works wins. The attendees share six
gaps, in random order: two are a little too short, two have no room, one fits exactly and one has time to spare. So
neither the first gap nor the longest will do, and each gap has to be held against the length and against every room.
Every large room is the only one free at the winning start of some day.
"""

import re
from collections.abc import Generator, Sequence
from itertools import cycle, pairwise
from random import Random
from typing import TypeVar

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import first_names

Value = TypeVar("Value")
Span = tuple[int, int]  # minutes after midnight
DAY_START, DAY_END = 8 * 60, 17 * 60
DAYS = ("Mon", "Tue", "Wed", "Thu", "Fri")
ROOMS = ("Amber", "Birch", "Cedar", "Delta", "Elm", "Fern", "Grove")
OFFSETS = (0, 60, -60, 120, -180, 240, -300, 330, -210, 345, -420)  # from plain to awkward
LENGTHS = (30, 45, 60, 75)  # where each day has its own
EARLIEST_RULE = "Each day has its own length, in order. Book each day's earliest start that works: a later one loses."


def clock(minutes: int) -> str:
    return f"{minutes // 60:02}:{minutes % 60:02}"


def minutes_of(time: str) -> int:
    hours, minutes = time.split(":")
    return int(hours) * 60 + int(minutes)


def clashes(busy: list[Span], start: int, length: int) -> bool:
    return any(begin < start + length and start < end for begin, end in busy)


def merged(spans: list[Span]) -> list[Span]:
    """In order, with those that touch or overlap joined."""
    joined: list[Span] = []
    for begin, end in sorted(spans):
        if joined and begin <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((begin, end))
    return joined


def covering(rng: Random, values: Sequence[Value], count: int) -> list[Value]:
    """That many of the values, in random order, with each at least once."""
    return rng.sample([*values, *rng.sample(values, count - len(values))], count)


class Calendar(Task):
    """Book one meeting on each day listed, in order, between 08:00 and 17:00 UTC, when its room and all its attendees
    are free. The room needs a seat for each. Invite exactly the people requested, but replace anyone who is away with
    their stand-in.

    Calendars show local times: 10:00 at UTC+02:00 is 08:00 UTC. A meeting may start just as another ends. A wrong
    booking loses.
    """

    revision = 2
    levels = Levels(
        invitees=(2, 8),
        absences=(0, 0, 1, 1, 2, 2, 3, 4, 5, 6),
        days=(1, 1, 2, 2, 2, 3, 3, 3, 4, 5),
        rooms=(2, 7),
        gaps=(1, 1, 2, 2, 2, 3, 3, 3, 0, 0),  # start times in a day that suit all the attendees, up to level 8
        bookings=(1, 2, 2, 3, 3, 3, 3, 3, 0, 0),  # of each room in a day, up to level 8
        earliest=(0, 0, 0, 0, 0, 0, 0, 0, 1, 1),
        zones=(2, 11),
        grid=(60, 60, 30, 30, 30, 30, 15, 15, 15, 15),
        turns=(7, 26),
    )

    def generate(self, rng: Random) -> None:
        level = self.level
        staff = first_names(rng, level.invitees + level.absences)
        self.requested = staff[: level.invitees]
        self.attendees = list(self.requested)
        self.stand_ins: dict[str, str] = {}
        for deputy in staff[level.invitees :]:
            seat = rng.randrange(level.invitees)
            self.stand_ins[self.attendees[seat]] = deputy
            self.attendees[seat] = deputy
        rooms = rng.sample(ROOMS, level.rooms)
        large = rooms[: (level.rooms + 1) // 2]
        self.seats = {
            room: level.invitees + rng.randrange(4) if room in large else rng.randrange(1, level.invitees)
            for room in sorted(rooms)
        }
        zones = rng.sample(OFFSETS[: level.zones], level.invitees)
        self.offsets = dict(zip(self.attendees, zones, strict=True)) | dict.fromkeys(rooms, 0)
        days = DAYS[: level.days]
        if level.earliest:
            self.lengths = dict(zip(days, covering(rng, LENGTHS, level.days), strict=True))
            hosts = dict(zip(days, covering(rng, large, level.days), strict=True))
            self.days = {day: self.draw_close_day(rng, large, self.lengths[day], hosts[day]) for day in days}
        else:
            self.lengths = dict.fromkeys(days, level.grid * rng.randint(1, 60 // level.grid))
            self.days = {day: self.draw_day(rng, large, self.lengths[day]) for day in days}
        self.unbooked = list(self.days)
        self.budget = len(staff) + len(large)
        self.listed = sorted([*self.requested, *rooms])
        self.has_been_read = dict.fromkeys([*staff, *large], False)

    def draw_day(self, rng: Random, large: list[str], length: int) -> dict[str, list[Span]]:
        """When each attendee and each room is busy."""
        grid = self.level.grid
        starts = range(DAY_START, DAY_END - length + 1, grid)
        gaps = self.draw_gaps(rng, starts, length)
        busy: dict[str, list[Span]] = {name: [] for name in self.offsets}
        while True:
            busy |= {room: merged(self.draw_bookings(rng, gaps[1:], length)) for room in large}
            if not all(clashes(busy[room], gaps[0], length) for room in large):
                break
        kept_free = [(gap, gap + length) for gap in gaps]
        taken: list[Span] = []
        queue = rng.sample(self.attendees, len(self.attendees))
        for start in rng.sample(starts, len(starts)):
            while start not in gaps and not clashes(taken, start, length):
                begin = rng.randrange(start, start + length, grid)
                end = min(DAY_END, begin + min(length, grid * rng.randint(1, 2)))
                if not clashes(kept_free, begin, end - begin):
                    busy[queue[len(taken) % len(queue)]].append((begin, end))
                    taken.append((begin, end))
        return {name: sorted(spans) for name, spans in busy.items()}

    def draw_close_day(self, rng: Random, large: list[str], length: int, first_host: str) -> dict[str, list[Span]]:
        """Like draw_day, but with two gaps that work, among near misses. The day's first gap is always a miss."""
        grid = self.level.grid
        gaps = [(length, True), (length + grid, True), *[(length - grid, True), (length, False)] * 2]  # size, has room
        while gaps[0][0] >= length and gaps[0][1]:
            rng.shuffle(gaps)
        pauses = [0, *[grid] * (len(gaps) - 1), 0]  # before each gap, and after the last
        for _ in range((DAY_END - DAY_START - sum(pauses) - sum(size for size, _ in gaps)) // grid):
            pauses[rng.randrange(len(pauses))] += grid
        shared: list[Span] = []
        for (size, _), pause in zip(gaps, pauses, strict=False):
            begin = pause + (shared[-1][1] if shared else DAY_START)
            shared.append((begin, begin + size))
        busy: dict[str, list[Span]] = {name: [] for name in self.offsets}
        taken = [moment for moment in range(DAY_START, DAY_END, grid) if not clashes(shared, moment, grid)]
        for name, moment in zip(cycle(rng.sample(self.attendees, len(self.attendees))), rng.sample(taken, len(taken))):
            busy[name].append((moment, moment + grid))
        hosts = {gap: rng.choice(large) if has_room else "" for gap, (_, has_room) in zip(shared, gaps, strict=True)}
        hosts[next(gap for gap, host in hosts.items() if host and gap[1] - gap[0] >= length)] = first_host
        for room in large:
            kept_free = [(begin - grid, end + grid) for (begin, end), host in hosts.items() if host == room]
            for moment in [rng.randrange(*gap, grid) for gap, host in hosts.items() if host != room]:
                begin = max(DAY_START, moment - rng.choice((0, grid)))
                end = min(DAY_END, moment + grid + rng.choice((0, grid)))
                busy[room].append((moment, moment + grid) if clashes(kept_free, begin, end - begin) else (begin, end))
        return {name: merged(spans) for name, spans in busy.items()}

    def draw_bookings(self, rng: Random, blocked: list[int], length: int) -> list[Span]:
        """A room's bookings, of up to two hours each. They rule out the given starts, and others at random."""
        grid = self.level.grid
        moments = [rng.randrange(start, start + length, grid) for start in blocked]
        moments += rng.sample(range(DAY_START, DAY_END, grid), self.level.bookings - len(blocked))
        spans = []
        for moment in moments:
            duration = grid * rng.randint(1, 120 // grid)
            begin = moment - rng.randrange(0, duration, grid)
            spans.append((max(DAY_START, begin), min(DAY_END, begin + duration)))
        return spans

    def draw_gaps(self, rng: Random, starts: range, length: int) -> list[int]:
        """In random order. They do not touch, so every other start can be blocked."""
        while True:
            gaps = rng.sample(starts, self.level.gaps)
            if all(later - earlier > length for earlier, later in pairwise(sorted(gaps))):
                return gaps

    def progress(self) -> float:
        done = sum(self.has_been_read.values()) + len(self.days) - len(self.unbooked)
        return done / (len(self.has_been_read) + len(self.days))

    def goal(self) -> str:
        rooms = ", ".join(f"{room} (seats {seats})" for room, seats in self.seats.items())
        lengths = list(self.lengths.values())[: None if self.level.earliest else 1]
        request = f"Request: {', '.join(map(str, lengths))} minutes for {', '.join(self.requested)}."
        rule = f"{EARLIEST_RULE}\n" if self.level.earliest else ""
        return f"{request}\nDays: {', '.join(self.days)}.\n{rule}Rooms: {rooms}."

    def could_start(self, day: str, start: int) -> bool:
        """Whether all the attendees, and some room that seats them, are free for the day's meeting."""
        free = {name for name, busy in self.days[day].items() if not clashes(busy, start, self.lengths[day])}
        large = [room for room, seats in self.seats.items() if seats >= len(self.attendees)]
        return free.issuperset(self.attendees) and not free.isdisjoint(large)

    @property
    def people(self) -> list[str]:
        return [name for name in self.listed if name not in self.seats]

    def random_time(self, rng: Random) -> str:
        return clock(rng.randrange(DAY_START, DAY_END, self.level.grid))

    @command("read {name}", cost=1, name="listed")
    def read(self, name: str) -> Outcome:
        """See the calendar of a person or a room."""
        if name in self.has_been_read:
            self.has_been_read[name] = True
        if name in self.stand_ins:
            self.listed = sorted({*self.listed, self.stand_ins[name]})
            return Outcome(f"{name} is away. Stand-in: {self.stand_ins[name]}.", self.progress())
        offset = self.offsets[name]
        lines = [f"{name} (UTC{'-' if offset < 0 else '+'}{clock(abs(offset))})"]
        for day, busy in self.days.items():
            spans = ", ".join(f"{clock(begin + offset)}-{clock(end + offset)}" for begin, end in busy[name])
            lines.append(f"{day}: {f'busy {spans}' if spans else 'free all day'}.")
        return Outcome("\n".join(lines), self.progress())

    @command("book {room} at {time} for {people}", room="seats", time=random_time, people="people")
    def book(self, room: str, time: str, people: list[str]) -> Outcome:
        """Book the next day's meeting. TIME is its start in UTC, as HH:MM."""
        if not re.fullmatch(r"([01]?[0-9]|2[0-3]):[0-5][0-9]", time):
            return Outcome.refused("Write the start as HH:MM, on the 24-hour clock.")
        start, day = minutes_of(time), self.unbooked[0]
        length = self.lengths[day]
        if not DAY_START <= start <= DAY_END - length:
            return Outcome.refused(f"The meeting must start from 08:00 to {clock(DAY_END - length)} UTC.")
        if set(people) != set(self.attendees):
            return Outcome.lost("Those are not the right attendees. You lose.")
        if self.seats[room] < len(self.attendees):
            return Outcome.lost(f"{room} is too small. You lose.")
        if busy := [name for name in [room, *self.attendees] if clashes(self.days[day][name], start, length)]:
            return Outcome.lost(f"{busy[0]} is busy then. You lose.")
        if self.level.earliest and any(self.could_start(day, at) for at in range(DAY_START, start, self.level.grid)):
            return Outcome.lost("The meeting could start earlier. You lose.")
        self.unbooked.remove(day)
        if self.unbooked:
            return Outcome(f"{day} is booked. Next: {self.unbooked[0]}.", self.progress())
        return Outcome.won(f"{day} is booked. You win.")


def busy_in_utc(calendar: str, day: str) -> list[Span]:
    sign, zone = re.findall(r"UTC([+-])([\d:]+)", calendar)[0]
    offset = minutes_of(zone) * (-1 if sign == "-" else 1)
    spans = re.findall(r"([\d:]+)-([\d:]+)", re.findall(rf"{day}: (.*)", calendar)[0])
    return [(minutes_of(begin) - offset, minutes_of(end) - offset) for begin, end in spans]


def solve(opening: str) -> Generator[str, str, None]:
    minutes, requested = re.findall(r"Request: ([\d, ]+) minutes for (.*)\.", opening)[0]
    lengths, attendees = cycle(map(int, minutes.split(", "))), []
    calendars: dict[str, str] = {}
    for name in requested.split(", "):
        while stand_in := re.search(r"Stand-in: (\w+)", reply := (yield f"read {name}")):
            name = stand_in[1]
        attendees.append(name)
        calendars[name] = reply
    large = [room for room, seats in re.findall(r"(\w+) \(seats (\d+)\)", opening) if int(seats) >= len(attendees)]
    for room in large:
        calendars[room] = yield f"read {room}"
    for day, length in zip(re.findall(r"Days: (.*)\.", opening)[0].split(", "), lengths, strict=False):
        busy = [span for name in attendees for span in busy_in_utc(calendars[name], day)]
        gaps = [start for start in range(DAY_START, DAY_END - length + 1, 15) if not clashes(busy, start, length)]
        start, room = next(
            (gap, room) for gap in gaps for room in large if not clashes(busy_in_utc(calendars[room], day), gap, length)
        )
        yield f"book {room} at {clock(start)} for {' '.join(attendees)}"
