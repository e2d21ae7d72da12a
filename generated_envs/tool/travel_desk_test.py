from itertools import product
from random import Random
from types import SimpleNamespace

import gymnasium as gym

from gymverse_envs import solver

from .travel_desk import Flight, TravelDesk, cheapest_chain, connects, total


def desk():
    """Layovers are 30 to 60 minutes. a2 + b2 (60 minutes) and a3 + b1 (30) tie at 110, and a1 + b3 costs 140."""
    task = TravelDesk(1)
    task.generate(Random(0))
    flights = [
        Flight(1, 50, "a1", 480, 540),
        Flight(1, 60, "a2", 600, 660),
        Flight(1, 70, "a3", 700, 760),
        Flight(1, 80, "a4", 701, 761),
        Flight(2, 40, "b1", 790, 850),
        Flight(2, 50, "b2", 720, 780),
        Flight(2, 90, "b3", 580, 640),
        Flight(2, 95, "b4", 601, 661),
    ]
    flights += [Flight(leg, 200 + row, f"z{leg}{row}", 1200, 1260) for leg in (1, 2) for row in range(4)]
    task.level, task.pages_read = SimpleNamespace(legs=2, pages=4, page_size=2), {1: 0, 2: 0}
    task.flights = {flight.code: flight for flight in flights}
    task.traveller, task.layovers = "Ann", (30, 60)
    task.bookings = {101: ("Ann", Flight(1, 0, "withdrawn")), 102: ("Bob", Flight(2, 0, "withdrawn"))}
    return task


def verdict(*codes, pages=(2, 2)):
    task = desk()
    task.pages_read = dict(enumerate(pages, 1))
    task.cancel(101)
    for code in codes:
        task.book(code)
    return task.confirm()


def test_pages_come_cheapest_first_and_run_out():
    task = desk()
    assert task.search(1).text == "Leg 1, page 1 of 4: a1 08:00-09:00 fare 50; a2 10:00-11:00 fare 60."
    assert task.seen == ["a1", "a2"]
    assert task.search(1).text.startswith("Leg 1, page 2 of 4: a3 ")
    assert [task.search(1).kind == "refused" for _ in range(3)] == [False, False, True]
    assert task.pages_read == {1: 4, 2: 0}


def test_any_cheapest_itinerary_wins_and_the_limits_are_inclusive():
    assert verdict("a2", "b2").kind == "won"
    assert verdict("b1", "a3").kind == "won"


def test_a_layover_outside_the_limits_loses():
    for codes in (("a1", "b1"), ("a4", "b1"), ("a1", "b4")):
        outcome = verdict(*codes)
        assert outcome.kind == "lost"
        assert outcome.text.startswith("A layover")


def test_a_dearer_itinerary_loses_even_if_the_cheaper_one_is_unseen():
    outcome = verdict("a1", "b3")
    assert outcome.kind == "lost"
    assert outcome.text.startswith("A cheaper")


def test_the_cheapest_itinerary_loses_without_proof():
    for pages in ((1, 2), (2, 1), (0, 4)):
        outcome = verdict("a2", "b2", pages=pages)
        assert outcome.kind == "lost"
        assert outcome.text.startswith("The fares seen")
    assert verdict("a2", "b2", pages=(4, 2)).kind == "won"


def test_a_missing_leg_loses():
    assert [verdict().kind, verdict("a2").kind] == ["lost", "lost"]


def test_an_outdated_booking_blocks_its_leg_and_loses_if_kept():
    task = desk()
    assert task.book("a2").kind == "refused"
    assert task.book("b2").kind != "refused"
    assert task.confirm().kind == "lost"


def test_only_the_travellers_bookings_may_be_cancelled():
    assert desk().cancel(102).kind == "lost"
    task = desk()
    task.cancel(101)
    assert "Booking 901: Ann, leg 1, flight a1." in task.book("a1").text
    assert task.book("a2").kind == "refused"
    task.cancel(901)
    task.book("a2")
    task.pages_read = {1: 2, 2: 2}
    assert task.book("b2").progress == 1
    assert task.confirm().kind == "won"


def test_flights_connect_exactly_when_they_meet_in_one_wave():
    for level in (1, 4, 10):
        task, rng = TravelDesk(level), Random(0)
        task.generate(rng)
        for landing, leaving, _ in product(range(task.level.waves), range(task.level.waves), range(10)):
            first = Flight(1, 0, "", *task.times(rng, 1, task.next_wave(rng, landing), landing))
            second = Flight(2, 0, "", *task.times(rng, 2, leaving, task.next_wave(rng, leaving)))
            assert connects(first, second, task.layovers) == (landing == leaving)


def test_the_best_trip_has_a_rival_that_costs_one_more():
    for level in (1, 10):
        task = TravelDesk(level)
        task.generate(Random(0))
        legs = task.contenders(Random(1), [500] * task.level.legs, [12] * task.level.legs)
        flights = [flight for leg in legs for flight in leg]
        best = cheapest_chain(flights, task.layovers)
        rivals = [cheapest_chain(set(flights) - {flight}, task.layovers) for flight in best]
        assert min(map(total, rivals)) <= total(best) + 1


def test_the_top_rows_never_connect_and_the_budget_cannot_read_everything():
    for level in (1, 5, 10):
        for seed in range(10):
            task = TravelDesk(level)
            task.generate(Random(seed))
            flights = list(task.flights.values())
            tops = [min(flight for flight in flights if flight.leg == leg) for leg in task.pages_read]
            assert total(tops) < total(cheapest_chain(flights, task.layovers))
            assert 3 * task.budget <= 2 * task.level.legs * task.level.pages
            assert all(0 < flight.departs < flight.arrives < 24 * 60 for flight in flights)


def test_a_best_flight_is_never_hidden_behind_a_tie():
    env = gym.make("GymVerse/TravelDesk-v0")
    (observation, info), player = env.reset(seed=1510007), solver("GymVerse/TravelDesk-v0")
    is_over = False
    while not is_over:
        observation, _, is_over, _, info = env.step(player(observation))
    assert info["success"]
