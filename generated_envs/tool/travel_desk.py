"""TravelDesk: find the cheapest connecting itinerary, and read only the pages that could hold a cheaper one.

First pages are all drawn alike, and fares then rise in uneven leaps on a scale that differs between instances. The best
itinerary lies deep in some of the legs, so only the fares read so far tell which page is worth reading next.

Every instance can be won: a connecting itinerary is planted, and flights are retimed until none is cheaper. The
budget covers each leg up to the first page whose last fare, plus the other legs' cheapest, exceeds the planted total.
"""

import re
from collections.abc import Generator, Iterable, Iterator, Sequence
from itertools import accumulate, groupby, pairwise
from random import Random
from typing import NamedTuple

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import first_names, labels


class Flight(NamedTuple):
    leg: int
    fare: int
    code: str = ""  # a flight with no code is a wildcard, which connects with anything
    departs: int = 0  # minutes after midnight
    arrives: int = 0

    def listing(self) -> str:
        departs, arrives = (f"{time // 60:02}:{time % 60:02}" for time in (self.departs, self.arrives))
        return f"{self.code} {departs}-{arrives} fare {self.fare}"


def total(flights: Iterable[Flight]) -> int:
    return sum(flight.fare for flight in flights)


def connects(first: Flight, second: Flight, layovers: tuple[int, int]) -> bool:
    return not (first.code and second.code) or layovers[0] <= second.departs - first.arrives <= layovers[1]


def cheapest_chain(flights: Iterable[Flight], layovers: tuple[int, int]) -> list[Flight]:
    chains = [[Flight(0, 0)]]  # the cheapest way to each flight of the latest leg, cheapest first
    for _, options in groupby(sorted(flights), key=lambda flight: flight.leg):
        ways = [(next((way for way in chains if connects(way[-1], end, layovers)), None), end) for end in options]
        chains = sorted(([*way, end] for way, end in ways if way), key=total)
    return chains[0][1:]


def uneven_steps(rng: Random, number: int, rise: float) -> list[int]:
    """Positive steps that add up to more than the rise. A few of them take most of it."""
    weights = [rng.paretovariate(0.7) for _ in range(number)]
    whole = sum(weights)
    return [1 + int(max(rise, 0) * weight / whole) for weight in weights]


class TravelDesk(Task):
    """Book your traveller one flight per leg, at the lowest total fare for which every layover (from landing to the
    next departure) is within the limits. Unseen flights count too, and any tie wins. Each leg's flights come in pages,
    cheapest first, and you cannot afford every page. Cancel the traveller's bookings on withdrawn flights, but
    cancelling anyone else's booking loses. You may confirm only once.
    """

    revision = 2
    levels = Levels(
        legs=(3, 3, 4, 4, 5, 5, 6, 6, 6, 6), window=(90, 75, 60, 50, 45, 40, 35, 30, 25, 25),
        page_size=(2, 2, 2, 3, 3, 3, 3, 4, 4, 5), pages=(5, 6, 7, 7, 7, 8, 9, 9, 9, 9),
        deep_legs=(1, 1, 2, 2, 2, 2, 2, 2, 2, 2), depth=(4, 4, 4, 4, 4, 5, 5, 5, 5, 5),
        shallow=(2, 2, 2, 2, 3, 3, 3, 3, 4, 4), decoys=(0, 1, 1, 1, 2, 2, 3, 3, 4, 5),
        outdated=(0, 0, 1, 1, 1, 1, 2, 2, 2, 2), others=(1, 4), turns=(16, 18, 26, 28, 33, 37, 45, 47, 53, 55),
    )  # fmt: skip

    def generate(self, rng: Random) -> None:
        level, shortest = self.level, rng.randrange(20, 45, 5)
        self.layovers = (shortest, shortest + level.window)
        fares, rows = self.draw_fares(rng)
        codes = [f"{label}{rng.randint(10, 99)}" for label in labels(rng, sum(map(len, fares)))]
        legs = [[Flight(leg, fare, codes.pop()) for fare in column] for leg, column in enumerate(fares, 1)]
        best = [flights[row] for flights, row in zip(legs, rows, strict=True)]
        early = [[flight for flight in flights[: 2 * level.page_size] if flight not in best] for flights in legs]
        decoys = zip(*(rng.sample(flights, level.decoys) for flights in early), strict=True)
        runs: list[Sequence[Flight]] = [*([flight] for flights in legs for flight in flights), *decoys, best]
        self.flights = {flight.code: flight for run in runs for flight in self.timed(rng, run)}
        slack = total(best) - sum(column[0] for column in fares)
        rivals = [flight.code for flights in legs for flight in flights if flight.fare <= flights[0].fare + slack]
        while total(chain := cheapest_chain(map(self.flights.__getitem__, rivals), self.layovers)) < total(best):
            spoiler = rng.choice([flight for flight in chain if flight.code != best[flight.leg - 1].code])
            self.flights[spoiler.code] = next(self.timed(rng, [spoiler]))
        self.pages_read = dict.fromkeys(range(1, level.legs + 1), 0)
        self.seen: list[str] = []
        self.traveller, *others = first_names(rng, 1 + level.others)
        stale = [(self.traveller, leg) for leg in rng.sample(range(1, level.legs + 1), level.outdated)]
        stale += [(name, rng.randint(1, level.legs)) for name in others]
        numbers = rng.sample(range(100, 900), len(stale))
        self.bookings = {numbers.pop(): (name, Flight(leg, 0, "withdrawn")) for name, leg in stale}

    def draw_fares(self, rng: Random) -> tuple[list[list[int]], list[int]]:
        """Set the budget, and return each leg's rising fares and its planted row."""
        level, size, scale = self.level, self.level.page_size, 15 * 12 ** rng.random()
        deep = rng.sample(range(level.legs), level.deep_legs)
        steps, rows, ends = [], [], []  # by its end row, a leg has become too dear to matter
        for leg in range(level.legs):
            pages = rng.randint(level.depth, level.pages - 1) if leg in deep else rng.randint(2, level.shallow)
            ends.append(pages * size - 1)
            rows.append(rng.randrange(ends[leg] - size + 1 if leg in deep else 0, ends[leg]))
            rise = scale * (rng.uniform(0.3, 1) if leg in deep else rng.uniform(0, 0.1))
            steps.append(uneven_steps(rng, size - 1, rng.randint(0, 8)))
            steps[leg] += uneven_steps(rng, rows[leg] - size + 1, rise)
        slack = sum(sum(column[:row]) for column, row in zip(steps, rows, strict=True))
        for column, end in zip(steps, ends, strict=True):
            column += uneven_steps(rng, end - len(column), slack * rng.uniform(1, 1.1) - sum(column))
            column += uneven_steps(rng, level.pages * size - 1 - end, slack * rng.uniform(0.3, 1))
        fares = [list(accumulate(column, initial=rng.randint(40, 120))) for column in steps]
        turned = sum(last <= column[0] + slack for column in fares for last in column[size - 1 : -1 : size])
        self.budget = level.legs + turned
        return fares, rows

    def timed(self, rng: Random, run: Sequence[Flight]) -> Iterator[Flight]:
        """Give flights on successive legs random times that connect. Each leg's seven-hour band starts later."""
        departs = 180 + (run[0].leg - 1) * (55 + sum(self.layovers) // 10 * 5) + rng.randrange(0, 420, 5)
        for flight in run:
            arrives = departs + rng.randrange(35, 80, 5)
            yield Flight(flight.leg, flight.fare, flight.code, departs, arrives)
            departs = arrives + rng.randrange(self.layovers[0], self.layovers[1] + 1, 5)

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
        return Outcome.won("No cheaper itinerary connects. You win.")


def solve(opening: str) -> Generator[str, str, None]:
    traveller, *numbers = re.findall(r"Traveller: (\w+)\. Legs: (\d+)\D+(\d+)\D+(\d+) to (\d+)", opening)[0]
    legs, pages, shortest, longest = map(int, numbers)
    chain = known = [Flight(leg, 0) for leg in range(1, legs + 1)]  # a wildcard stands for each leg's unread pages
    while wildcards := [(flight.fare, flight.leg) for flight in chain if not flight.code]:
        _, leg = min(wildcards)
        reply = yield f"search {leg}"
        known = [flight for flight in known if flight.code or flight.leg != leg]
        for code, *times, fare in re.findall(r"(\w+) (\d\d:\d\d)-(\d\d:\d\d) fare (\d+)", reply):
            known.append(Flight(leg, int(fare), code, *(int(time[:2]) * 60 + int(time[3:]) for time in times)))
        if f"page {pages} of" not in reply:
            known.append(Flight(leg, known[-1].fare))
        chain = cheapest_chain(known, (shortest, longest))
    for booking in re.findall(rf"Booking (\d+): {traveller},", opening):
        yield f"cancel {booking}"
    for flight in chain:
        yield f"book {flight.code}"
    yield "confirm"
