"""TravelDesk: find the cheapest connecting itinerary, and read only the pages that could hold a cheaper one.

Flights meet at each airport in a few waves, and connect only within a wave. Each wave has a hidden toll, which is added
to the fares that land in it and taken off those that leave it. Tolls cancel over a whole trip, so very many trips cost
nearly the same, and a cheap start or end says nothing of the whole. Small markups decide, and one random trip is priced
just under the best of the others. At the upper levels it costs extra to join or leave that trip, so changing a few
flights at a time leads away from it.

A win needs proof, so a lucky choice of pages loses. The budget covers each leg up to the first page whose last fare,
plus the other legs' cheapest, reaches the best total. Always paging the leg that has risen least reads just those.
"""

import re
from collections.abc import Generator, Iterable
from itertools import accumulate, chain, cycle, groupby, islice, pairwise
from random import Random
from typing import NamedTuple

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import first_names, labels

MARKUP, TOLL = 8, 150
DRIFT = 2  # how many waves earlier or later than the one it left a flight may land
FIRST_WAVE = 300  # minutes after midnight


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
        legs=(3, 3, 4, 4, 5, 5, 6, 7, 8, 9),
        waves=(2, 3, 3, 4, 4, 5, 5, 5, 6, 6),
        window=(60, 50, 40, 30, 30, 20, 20, 20, 10, 10),
        page_size=(2, 3, 3, 4, 4, 5, 5, 5, 6, 6),
        pages=(6, 6, 7, 7, 7, 7, 8, 8, 8, 9),
        isolation=(0, 0, 0, 0, 0, 0, 2, 4, 6, 10),  # the markup for joining or leaving the best trip
        outdated=(0, 0, 1, 1, 1, 1, 2, 2, 2, 2),
        others=(1, 4),
        turns=(19, 20, 28, 29, 35, 36, 47, 55, 62, 76),
    )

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
        level, size, rows = self.level, self.level.page_size, self.level.pages * self.level.page_size
        depths = [rng.randint(2 * level.waves, rows - size) for _ in range(level.legs)]  # about the rows a proof needs
        bases = [TOLL + rng.randint(40, 900) for _ in depths]
        legs = self.contenders(rng, bases, [max(2 * level.waves, depth - rng.randint(0, 2 * size)) for depth in depths])
        floor = sum(flights[0].fare for flights in legs)
        rise = total(cheapest_chain(chain(*legs), self.layovers)) - floor
        for leg, (flights, base, depth) in enumerate(zip(legs, bases, depths, strict=True), 1):
            start = max(flights[-1].fare, base + TOLL)  # no toll can make a bargain of a fare above this
            for fare in self.dearer_fares(rng, start, flights[0].fare + rise, depth - len(flights), rows - depth):
                wave = rng.randrange(level.waves)
                flights.append(Flight(leg, fare, "", *self.times(rng, leg, wave, self.next_wave(rng, wave))))
        codes = [f"{label}{rng.randint(10, 99)}" for label in labels(rng, level.legs * rows)]
        self.flights = {
            code: Flight(leg, fare, code, departs, arrives)
            for code, (leg, fare, _, departs, arrives) in zip(codes, chain(*legs), strict=True)
        }
        rise = total(cheapest_chain(self.flights.values(), self.layovers)) - floor
        pages = [1 + sum(last.fare < leg[0].fare + rise for last in leg[size - 1 : -1 : size]) for leg in legs]
        self.budget = sum(pages)
        if max(pages) - min(pages) < 2 or 3 * self.budget > 2 * level.legs * level.pages:
            return False
        # A flight of the best trip can tie with the last fare that a proof needs, and stand on the next page.
        listed = sorted(self.flights.values())
        read = [flight for leg, count in enumerate(pages) for flight in listed[leg * rows :][: count * size]]
        return total(cheapest_chain(read, self.layovers)) == floor + rise

    def contenders(self, rng: Random, bases: list[int], numbers: list[int]) -> list[list[Flight]]:
        """For each leg, this many flights that are priced by the tolls, cheapest first. Two or more leave each wave."""
        level, waves = self.level, range(self.level.waves)
        tolls = [[0] * len(waves), *(rng.sample(range(TOLL), len(waves)) for _ in numbers[1:]), [0] * len(waves)]
        route, best, legs = [rng.choice(waves)], [], list[list[Flight]]()
        for leg, (base, number) in enumerate(zip(bases, numbers, strict=True), 1):
            route.append(self.next_wave(rng, route[-1]))
            starts = list(islice(cycle(rng.sample(waves, len(waves))), number))
            starts.remove(route[-2])
            isolation = level.isolation * (1 < leg < level.legs)  # on an end leg it would stand out
            flights: list[Flight] = []
            for wave, onward in [route[-2:], *((wave, self.next_wave(rng, wave)) for wave in starts)]:
                fare = base - tolls[leg - 1][wave] + tolls[leg][onward]
                if flights:
                    fare += rng.randrange(MARKUP) + isolation * ((wave == route[-2]) != (onward == route[-1]))
                flights.append(Flight(leg, fare, "", *self.times(rng, leg, wave, onward)))
            best.append(flights[0])
            legs.append(flights[1:])
        room = total(cheapest_chain(chain(*legs), self.layovers)) - total(best) - 1  # for the best trip's markups
        cuts = [0, *sorted(rng.randint(min(room, 0), room) for _ in numbers[1:]), room]
        return [
            sorted([*flights, flight._replace(fare=flight.fare + high - low)])
            for flights, flight, (low, high) in zip(legs, best, pairwise(cuts), strict=True)
        ]

    def dearer_fares(self, rng: Random, start: int, limit: int, below: int, above: int) -> list[int]:
        """Fares that fill a leg's pages, of which about so many lie below the limit that a proof must reach.

        None lies just above the limit, since the last fares seen would then give the best total away.
        """
        steps = uneven_steps(rng, below + 1, max(0, limit - start))
        steps += uneven_steps(rng, above - 1, self.level.legs * TOLL * rng.uniform(0.2, 1))
        gap = self.level.legs * MARKUP // 2
        return [start + extra + gap * (start + extra >= limit) for extra in accumulate(steps)]

    def next_wave(self, rng: Random, wave: int) -> int:
        return rng.randrange(max(0, wave - DRIFT), min(self.level.waves, wave + DRIFT + 1))

    def times(self, rng: Random, leg: int, wave: int, onward: int) -> tuple[int, int]:
        """When a flight leaves one wave, and lands in a wave of the next airport."""
        (shortest, longest), window = self.layovers, self.level.window
        gap = window + 5  # between waves, which is just too much for a layover to span
        stride = longest + 30 + min(DRIFT, self.level.waves - 1) * gap
        departs = FIRST_WAVE + (leg - 1) * stride + wave * gap + shortest + rng.randrange(0, window // 2 + 1, 5)
        return departs, FIRST_WAVE + leg * stride + onward * gap - rng.randrange(0, window // 2 + 1, 5)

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
    lowest: dict[int, int] = {}
    rises = dict.fromkeys(range(1, legs + 1), -1)  # from the first fare to the last seen, on legs with pages unread
    reply = opening
    while "Budget: 0." not in reply:
        leg = min(rises, key=rises.__getitem__)
        reply = yield f"search {leg}"
        for code, *times, fare in re.findall(r"(\w+) (\d\d:\d\d)-(\d\d:\d\d) fare (\d+)", reply):
            known.append(Flight(leg, int(fare), code, *(int(time[:2]) * 60 + int(time[3:]) for time in times)))
            rises[leg] = int(fare) - lowest.setdefault(leg, int(fare))
        if f"page {pages} of" in reply:
            del rises[leg]
    for booking in re.findall(rf"Booking (\d+): {traveller},", opening):
        yield f"cancel {booking}"
    for flight in cheapest_chain(known, (shortest, longest)):
        yield f"book {flight.code}"
    yield "confirm"
