"""Calendar: follow stand-ins, convert time zones, and find the gap that everyone shares.

The attendees share a few gaps, and all other start times are blocked. One room is free in one of those gaps, so neither
the people nor the rooms settle the time alone. The budget covers the calendars that matter: the invitees, their
stand-ins and the rooms that are large enough.
"""

import re
from collections.abc import Generator
from itertools import pairwise
from random import Random

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import first_names

Span = tuple[int, int]  # minutes after midnight
DAY_START, DAY_END = 8 * 60, 17 * 60
ROOMS = ("Amber", "Birch", "Cedar", "Delta", "Elm", "Fern", "Grove")
OFFSETS = (0, 60, -60, 120, -180, 240, -300, 330, -210, 345, -420)  # from plain to awkward


def clock(minutes: int) -> str:
    return f"{minutes // 60:02}:{minutes % 60:02}"


def minutes_of(time: str) -> int:
    hours, minutes = time.split(":")
    return int(hours) * 60 + int(minutes)


def clashes(busy: list[Span], start: int, length: int) -> bool:
    return any(begin < start + length and start < end for begin, end in busy)


class Calendar(Task):
    """Book one meeting between 08:00 and 17:00 UTC, when its room and all its attendees are free. The room needs a
    seat for each. Invite exactly the people requested, but replace anyone who is away with their stand-in.

    Calendars show local times: 10:00 at UTC+02:00 is 08:00 UTC. A meeting may start just as another ends. You may
    book only once.
    """

    revision = 2
    levels = Levels(
        invitees=(2, 8),
        absences=(0, 0, 1, 1, 2, 2, 3, 4, 5, 6),
        rooms=(2, 7),
        gaps=(1, 1, 2, 2, 2, 3, 3, 3, 4, 4),  # start times that suit all the attendees
        bookings=(1, 2, 2, 3, 3, 3, 3, 3, 3, 3),  # of each room
        zones=(2, 11),
        grid=(60, 60, 60, 30, 30, 30, 15, 15, 15, 15),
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
        self.offsets = {name: rng.choice(OFFSETS[: level.zones]) for name in staff} | dict.fromkeys(rooms, 0)
        self.length = level.grid * rng.randint(1, 1 + 60 // level.grid)
        self.busy: dict[str, list[Span]] = {name: [] for name in self.offsets}
        self.fill_calendars(rng, large)
        self.budget = len(staff) + len(large)
        self.listed = sorted([*self.requested, *rooms])
        self.has_been_read = dict.fromkeys([*staff, *large], False)

    def fill_calendars(self, rng: Random, large: list[str]) -> None:
        grid = self.level.grid
        starts = range(DAY_START, DAY_END - self.length + 1, grid)
        gaps = self.draw_gaps(rng, starts)
        # All rooms are drawn alike, so that no room's calendar points to the planted time.
        for room in large:
            wanted = gaps[:1] if room == large[0] else []
            while not self.busy[room] or [gap for gap in gaps if self.is_free([room], gap)] != wanted:
                edges = sorted(rng.sample(range(DAY_START, DAY_END + 1, grid), 2 * self.level.bookings))
                self.busy[room] = list(zip(edges[::2], edges[1::2], strict=True))
        for start in rng.sample(starts, len(starts)):
            while start not in gaps and self.is_free(self.attendees, start):
                begin = rng.randrange(start, start + self.length, grid)
                end = min(DAY_END, begin + grid * rng.randint(1, 2))
                name = rng.choice(self.attendees)
                if not clashes(self.busy[name] + [(gap, gap + self.length) for gap in gaps], begin, end - begin):
                    self.busy[name].append((begin, end))

    def draw_gaps(self, rng: Random, starts: range) -> list[int]:
        """In random order. They do not touch, so every other start can be blocked."""
        while True:
            gaps = rng.sample(starts, self.level.gaps)
            if all(later - earlier > self.length for earlier, later in pairwise(sorted(gaps))):
                return gaps

    def is_free(self, names: list[str], start: int) -> bool:
        return not any(clashes(self.busy[name], start, self.length) for name in names)

    def goal(self) -> str:
        rooms = ", ".join(f"{room} (seats {seats})" for room, seats in self.seats.items())
        return f"Request: {self.length} minutes for {', '.join(self.requested)}.\nRooms: {rooms}."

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
        progress = sum(self.has_been_read.values()) / len(self.has_been_read)
        if name in self.stand_ins:
            self.listed = sorted({*self.listed, self.stand_ins[name]})
            return Outcome(f"{name} is away. Stand-in: {self.stand_ins[name]}.", progress)
        offset = self.offsets[name]
        spans = ", ".join(f"{clock(begin + offset)}-{clock(end + offset)}" for begin, end in sorted(self.busy[name]))
        zone = f"UTC{'-' if offset < 0 else '+'}{clock(abs(offset))}"
        return Outcome(f"{name} ({zone}) is {f'busy {spans}' if spans else 'free all day'}.", progress)

    @command("book {room} at {time} for {people}", room="seats", time=random_time, people="people")
    def book(self, room: str, time: str, people: list[str]) -> Outcome:
        """Book the meeting. TIME is its start in UTC, as HH:MM."""
        if not re.fullmatch(r"([01]?[0-9]|2[0-3]):[0-5][0-9]", time):
            return Outcome.refused("Write the start as HH:MM, on the 24-hour clock.")
        start = minutes_of(time)
        if not DAY_START <= start <= DAY_END - self.length:
            return Outcome.refused(f"The meeting must start from 08:00 to {clock(DAY_END - self.length)} UTC.")
        if set(people) != set(self.attendees):
            return Outcome.lost("Those are not the right attendees. You lose.")
        if self.seats[room] < len(self.attendees):
            return Outcome.lost(f"{room} is too small. You lose.")
        if busy := [name for name in [room, *self.attendees] if clashes(self.busy[name], start, self.length)]:
            return Outcome.lost(f"{busy[0]} is busy then. You lose.")
        return Outcome.won("The meeting is booked. You win.")


def busy_in_utc(calendar: str) -> list[Span]:
    sign, zone = re.findall(r"UTC([+-])([\d:]+)", calendar)[0]
    offset = minutes_of(zone) * (-1 if sign == "-" else 1)
    spans = re.findall(r"([\d:]+)-([\d:]+)", calendar)
    return [(minutes_of(begin) - offset, minutes_of(end) - offset) for begin, end in spans]


def solve(opening: str) -> Generator[str, str, None]:
    minutes, requested = re.findall(r"Request: (\d+) minutes for (.*)\.", opening)[0]
    length, attendees, busy = int(minutes), [], []
    for name in requested.split(", "):
        while stand_in := re.search(r"Stand-in: (\w+)", reply := (yield f"read {name}")):
            name = stand_in[1]
        attendees.append(name)
        busy += busy_in_utc(reply)
    for room, seats in re.findall(r"(\w+) \(seats (\d+)\)", opening):
        if int(seats) >= len(attendees):
            taken = busy + busy_in_utc((yield f"read {room}"))
            for start in range(DAY_START, DAY_END - length + 1, 15):
                if not clashes(taken, start, length):
                    yield f"book {room} at {clock(start)} for {' '.join(attendees)}"
                    return
