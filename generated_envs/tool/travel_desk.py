"""TravelDesk: find the cheapest connecting itinerary, and read only the pages that could hold a cheaper one.

Nothing is planted, so the best itinerary has no mark. Fares rise at a different pace on each leg, many itineraries
connect, and the cheapest ones are retimed away until the best lies among close rivals, several pages deep. The more
itineraries stand at least as high in the lists, the likelier a draw is kept, so the best has no favoured place.
Level 10 instead keeps a draw only if extending just the cheapest partial trips misses the best, from either end,
and so does taking the first itinerary that the proof would cover.

A win needs proof, so a lucky choice of pages loses. The budget covers each leg up to the first page whose last fare,
plus the other legs' cheapest, reaches the best total. Always paging the leg that has risen least reads just those.
"""

import re
from collections.abc import Generator, Iterable
from itertools import accumulate, groupby, pairwise
from random import Random
from typing import NamedTuple

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import first_names, labels


class Flight(NamedTuple):
    leg: int
    fare: int
    code: str = ""
    departs: int = 0  # minutes after midnight
    arrives: int = 0

    def listing(self) -> str:
        departs, arrives = (f"{time // 60:02}:{time % 60:02}" for time in (self.departs, self.arrives))
        return f"{self.code} {departs}-{arrives} fare {self.fare}"


def total(flights: Iterable[Flight]) -> int:
    return sum(flight.fare for flight in flights)


def connects(first: Flight, second: Flight, layovers: tuple[int, int]) -> bool:
    return layovers[0] <= second.departs - first.arrives <= layovers[1]


def cheapest_chain(flights: Iterable[Flight], layovers: tuple[int, int]) -> list[Flight]:
    """One flight for each leg, or none if no itinerary connects."""
    shortest, longest = layovers
    ways: list[tuple[int, int, list[Flight]]] = []  # the cheapest way to each flight: its total, landing and flights
    for leg, options in groupby(sorted(flights), key=lambda flight: flight.leg):
        before, ways = sorted(ways), []
        for end in options:
            if leg == 1:
                ways.append((end.fare, end.arrives, [end]))
            for fare, lands, way in before:
                if shortest <= end.departs - lands <= longest:
                    ways.append((fare + end.fare, end.arrives, [*way, end]))
                    break
    return min(ways)[2] if ways else []


def beam_finds(flights: list[Flight], layovers: tuple[int, int], width: int, fare: int) -> bool:
    """Whether keeping only this many of the cheapest partial trips, leg by leg, leads to this total fare."""
    shortest, longest = layovers
    first, *legs = (list(options) for _, options in groupby(sorted(flights), key=lambda flight: flight.leg))
    ways = [(end.fare, end.arrives) for end in first]
    for options in legs:
        ways = sorted(
            (paid + end.fare, end.arrives)
            for paid, lands in ways[:width]
            for end in options
            if shortest <= end.departs - lands <= longest
        )
    return bool(ways) and ways[0][0] == fare


def first_within(flights: list[Flight], layovers: tuple[int, int], bound: int) -> int:
    """How far above the legs' lowest fares the first itinerary lies that backtracking finds within the bound."""
    legs = [list(options) for _, options in groupby(sorted(flights), key=lambda flight: flight.leg)]
    waiting: list[tuple[int, list[Flight]]] = [(0, [])]
    while waiting:
        rise, way = waiting.pop()
        if len(way) == len(legs):
            return rise
        for end in reversed(options := legs[len(way)]):
            if (after := rise + end.fare - options[0].fare) <= bound and (not way or connects(way[-1], end, layovers)):
                waiting.append((after, [*way, end]))
    return 0


def uneven_steps(rng: Random, number: int, rise: float) -> list[int]:
    """Positive steps that add up to more than the rise. A few of them take most of it."""
    weights = [rng.expovariate(1) ** 2 for _ in range(number)]
    whole = sum(weights)
    return [1 + int(rise * weight / whole) for weight in weights]


class TravelDesk(Task):
    """Book your traveller one flight per leg, at the lowest total fare for which every layover (from landing to the
    next departure) is within the limits. Any tie wins. Each leg's flights come in pages, cheapest first, and you
    cannot afford every page. You lose without proof: on each leg with pages unread, the last fare seen plus the other
    legs' lowest fares must be at least your total. Cancel the traveller's bookings on withdrawn flights, but
    cancelling anyone else's booking loses. You may confirm only once.
    """

    revision = 2
    levels = Levels(
        legs=(3, 3, 4, 4, 5, 5, 6, 6, 6, 9), window=(90, 75, 60, 50, 45, 40, 35, 30, 25, 40),
        page_size=(2, 2, 2, 3, 3, 3, 3, 4, 4, 6), pages=(5, 6, 7, 7, 7, 8, 9, 9, 9, 9),
        band=(240, 220, 200, 200, 200, 180, 170, 160, 150, 120), rivals=(4, 6, 12, 12, 14, 16, 20, 20, 20, 10),
        outdated=(0, 0, 1, 1, 1, 1, 2, 2, 2, 2), others=(1, 4), turns=(16, 18, 26, 28, 33, 37, 45, 47, 53, 76),
        beam=(0, 0, 0, 0, 0, 0, 0, 0, 0, 12),  # keeping this many partial trips must miss the best, from either end
    )  # fmt: skip

    def generate(self, rng: Random) -> None:
        level, shortest = self.level, rng.randrange(20, 45, 5)
        self.layovers = (shortest, shortest + level.window)
        while not self.draw_flights(rng):
            pass
        self.pages_read = dict.fromkeys(range(1, level.legs + 1), 0)
        self.seen: list[str] = []
        self.traveller, *others = first_names(rng, 1 + level.others)
        stale = [(self.traveller, leg) for leg in rng.sample(range(1, level.legs + 1), level.outdated)]
        stale += [(name, rng.randint(1, level.legs)) for name in others]
        numbers = rng.sample(range(100, 900), len(stale))
        self.bookings = {numbers.pop(): (name, Flight(leg, 0, "withdrawn")) for name, leg in stale}

    def draw_flights(self, rng: Random) -> bool:
        """Set the flights and the budget. Return whether to keep them: the proof must be neither short nor long."""
        level, size, slack = self.level, self.level.page_size, 60 * 5 ** rng.random()
        codes = [f"{label}{rng.randint(10, 99)}" for label in labels(rng, level.legs * level.pages * size)]
        columns: list[list[int]] = []
        self.flights: dict[str, Flight] = {}
        ends = (size + 1, (level.pages - 2) * size + 1)
        rows = [*ends, *(rng.randint(*ends) for _ in range(level.legs - 2))]  # where each leg has risen by the slack
        for leg, row in enumerate(rng.sample(rows, level.legs), 1):
            steps = uneven_steps(rng, row, slack)
            steps += uneven_steps(rng, level.pages * size - 1 - row, slack * rng.uniform(1, 2))
            columns.append(list(accumulate(steps, initial=rng.randint(40, 120))))
            for fare in columns[-1]:
                flight = self.timed(rng, Flight(leg, fare, codes.pop()))
                self.flights[flight.code] = flight
        floor = sum(column[0] for column in columns)
        rivals = [code for code, flight in self.flights.items() if flight.fare < columns[flight.leg - 1][0] + slack]
        for _ in range(level.rivals * 3 // 2):
            chain = cheapest_chain(map(self.flights.__getitem__, rivals), self.layovers)
            if not chain or total(chain) >= floor + slack:
                break
            spoiler = rng.choice(chain)
            self.flights[spoiler.code] = self.timed(rng, spoiler)
        best = cheapest_chain(self.flights.values(), self.layovers)
        rise = total(best) - floor
        pages = [1 + sum(last < column[0] + rise for last in column[size - 1 : -1 : size]) for column in columns]
        self.budget = sum(pages)
        if (
            max(pages) - min(pages) < 2
            or sum(pages) <= 2 * level.legs
            or 3 * self.budget > 2 * level.legs * level.pages
        ):
            return False
        if level.beam:
            bound = min(column[read * size - 1] - column[0] for column, read in zip(columns, pages, strict=True))
            near = [flight for flight in self.flights.values() if flight.fare <= columns[flight.leg - 1][0] + bound]
            mirrored = [Flight(-leg, fare, code, -arrives, -departs) for leg, fare, code, departs, arrives in near]
            return all(
                first_within(way, self.layovers, bound) > rise
                and not beam_finds(way, self.layovers, level.beam, total(best))
                for way in (near, mirrored)
            )
        return self.listed_as_high(best) > rng.randrange(level.rivals)

    def listed_as_high(self, best: list[Flight]) -> int:
        """How many itineraries have rows that add up to no more than this one's."""
        legs = [list(flights) for _, flights in groupby(sorted(self.flights.values()), key=lambda flight: flight.leg)]
        ways = [(sum(map(list.index, legs, best)), best[0])]  # the rows left to spend, and the latest flight
        for flights in legs:
            ways = [
                (left - row, end)
                for left, last in ways
                for row, end in enumerate(flights[: left + 1])
                if end.leg == 1 or connects(last, end, self.layovers)
            ]
        return len(ways)

    def timed(self, rng: Random, flight: Flight) -> Flight:
        """The flight at a random time. Each leg's band of departures starts later than the last one's."""
        departs = 300 + (flight.leg - 1) * (55 + sum(self.layovers) // 10 * 5) + rng.randrange(0, self.level.band, 5)
        return Flight(flight.leg, flight.fare, flight.code, departs, departs + rng.randrange(35, 80, 5))

    def unproved_legs(self) -> list[int]:
        """The legs whose unread pages the fares seen do not rule out."""
        fares = [
            sorted(flight.fare for flight in self.flights.values() if flight.leg == leg) for leg in self.pages_read
        ]
        rise = total(self.held()) - sum(column[0] for column in fares)
        seen = {leg: fares[leg - 1][: pages * self.level.page_size] for leg, pages in self.pages_read.items()}
        return [leg for leg, part in seen.items() if part != fares[leg - 1] and (not part or part[-1] - part[0] < rise)]

    def goal(self) -> str:
        route = f"Traveller: {self.traveller}. Legs: {self.level.legs}, with {self.level.pages} pages each."
        return f"{route} Layovers: {self.layovers[0]} to {self.layovers[1]} minutes, inclusive. All on one clock."

    def opening(self) -> str:
        rows = sorted(self.bookings.items())
        lines = [f"Booking {key}: {name}, leg {flight.leg}, flight {flight.code}." for key, (name, flight) in rows]
        return "\n".join(lines)

    def held(self) -> list[Flight]:
        return sorted(flight for name, flight in self.bookings.values() if name == self.traveller)

    def linked_share(self) -> float:
        pairs = [(first, second) for first, second in pairwise(self.held()) if first.leg + 1 == second.leg]
        return sum(connects(first, second, self.layovers) for first, second in pairs) / (self.level.legs - 1)

    @command("search {leg}", cost=1, leg="pages_read")
    def search(self, leg: int) -> Outcome:
        """See a leg's next page, if any is left."""
        page, pages, size = self.pages_read[leg] + 1, self.level.pages, self.level.page_size
        if page > pages:
            return Outcome.refused(f"Leg {leg} has no more pages. Search another leg, or book a flight.")
        found = sorted(flight for flight in self.flights.values() if flight.leg == leg)[(page - 1) * size : page * size]
        self.pages_read[leg] = page
        self.seen = sorted(self.seen + [flight.code for flight in found])
        listings = "; ".join(flight.listing() for flight in found)
        return Outcome(f"Leg {leg}, page {page} of {pages}: {listings}.", self.linked_share())

    @command("book {flight}", flight="seen")
    def book(self, flight: str) -> Outcome:
        """Book a flight you have seen, on a leg where the traveller has no booking."""
        leg = self.flights[flight].leg
        if any(other.leg == leg for other in self.held()):
            return Outcome.refused(f"{self.traveller} already has a booking on leg {leg}. Cancel that one first.")
        self.bookings[900 + leg] = (self.traveller, self.flights[flight])
        text = f"Booked. {self.traveller}'s total: {total(self.held())}.\n{self.opening()}"
        return Outcome(text, self.linked_share())

    @command("cancel {booking}", booking="bookings")
    def cancel(self, booking: int) -> Outcome:
        """Cancel the booking with this number."""
        if self.bookings[booking][0] != self.traveller:
            return Outcome.lost(f"That booking was {self.bookings[booking][0]}'s. You lose.")
        del self.bookings[booking]
        return Outcome(f"Cancelled.\n{self.opening()}", self.linked_share())

    @command("confirm")
    def confirm(self) -> Outcome:
        """Have the bookings judged."""
        if sum(flight.code in self.flights for flight in self.held()) < self.level.legs:
            return Outcome.lost("A leg has no booking, or one on a withdrawn flight. You lose.")
        if self.linked_share() < 1:
            return Outcome.lost("A layover is outside the limits. You lose.")
        if total(self.held()) > total(cheapest_chain(self.flights.values(), self.layovers)):
            return Outcome.lost("A cheaper itinerary connects. You lose.")
        if legs := self.unproved_legs():
            return Outcome.lost(f"The fares seen do not rule out the unread pages of leg {legs[0]}. You lose.")
        return Outcome.won("No cheaper itinerary connects. You win.")


def solve(opening: str) -> Generator[str, str, None]:
    traveller, *numbers = re.findall(r"Traveller: (\w+)\. Legs: (\d+)\D+(\d+)\D+(\d+) to (\d+)", opening)[0]
    legs, pages, shortest, longest = map(int, numbers)
    known: list[Flight] = []
    chain: list[Flight] = []
    lowest: dict[int, int] = {}
    rises = dict.fromkeys(range(1, legs + 1), -1)  # from the first fare to the last seen, on legs with pages unread
    while rises and (not chain or min(rises.values()) < total(chain) - sum(lowest.values())):
        leg = min(rises, key=rises.__getitem__)
        reply = yield f"search {leg}"
        for code, *times, fare in re.findall(r"(\w+) (\d\d:\d\d)-(\d\d:\d\d) fare (\d+)", reply):
            known.append(Flight(leg, int(fare), code, *(int(time[:2]) * 60 + int(time[3:]) for time in times)))
            rises[leg] = int(fare) - lowest.setdefault(leg, int(fare))
        if f"page {pages} of" in reply:
            del rises[leg]
        if len(lowest) == legs:
            chain = cheapest_chain(known, (shortest, longest))
    for booking in re.findall(rf"Booking (\d+): {traveller},", opening):
        yield f"cancel {booking}"
    for flight in chain:
        yield f"book {flight.code}"
    yield "confirm"
