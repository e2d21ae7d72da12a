from random import Random

from generated_envs.tool.calendar import Calendar


def office():
    """Ann is away for Eve. In UTC, Bob is busy until 12:00 and Eve from 13:00, so only 12:00 is left for an hour."""
    task = Calendar()
    task.generate(Random(0))
    task.requested, task.attendees, task.stand_ins = ["Ann", "Bob"], ["Eve", "Bob"], {"Ann": "Eve"}
    task.seats, task.length = {"Amber": 2, "Birch": 1, "Cedar": 5, "Delta": 3}, 60
    task.offsets = {"Bob": 330, "Eve": -60, "Amber": 0}
    task.busy = {
        "Bob": [(480, 720)],
        "Eve": [(780, 1020)],
        "Amber": [],
        "Birch": [],
        "Cedar": [(750, 780)],
        "Delta": [],
    }
    task.listed = ["Amber", "Ann", "Birch", "Bob", "Cedar", "Delta"]
    return task


def test_calendars_show_local_times():
    task = office()
    assert task.read("Bob").text == "Bob (UTC+05:30) is busy 13:30-17:30."
    assert task.read("Eve").text == "Eve (UTC-01:00) is busy 12:00-16:00."
    assert task.read("Amber").text == "Amber (UTC+00:00) is free all day."


def test_a_stand_in_is_known_only_once_the_absence_is_read():
    task = office()
    assert task.people == ["Ann", "Bob"]
    assert task.read("Ann").text == "Ann is away. Stand-in: Eve."
    assert task.people == ["Ann", "Bob", "Eve"]


def test_any_free_room_wins_and_meetings_may_touch():
    assert office().book("Amber", "12:00", ["Bob", "Eve"]).kind == "won"
    assert office().book("Delta", "12:00", ["Eve", "Bob"]).kind == "won"


def test_each_broken_condition_loses():
    assert office().book("Amber", "11:59", ["Bob", "Eve"]).text.startswith("Bob is busy")
    assert office().book("Amber", "12:01", ["Bob", "Eve"]).text.startswith("Eve is busy")
    assert office().book("Cedar", "12:00", ["Bob", "Eve"]).text.startswith("Cedar is busy")
    assert office().book("Birch", "12:00", ["Bob", "Eve"]).text.startswith("Birch is too small")
    for people in (["Bob"], ["Bob", "Ann"], ["Bob", "Eve", "Ann"]):
        assert office().book("Delta", "12:00", people).kind == "lost"


def test_a_time_outside_the_day_or_the_clock_is_refused():
    for time in ("07:59", "16:01", "24:00", "12:60", "noon", "12"):
        assert office().book("Amber", time, ["Bob", "Eve"]).kind == "refused"


def test_the_rooms_alone_do_not_give_the_time_away():
    hits = 0
    for seed in range(100):
        task = Calendar(6)
        task.generate(Random(seed))
        _, guess = max((span[0] - span[1], span[0]) for room in task.seats for span in task.busy[room])
        hits += any(task.is_free([room, *task.attendees], guess) for room in task.seats if task.busy[room])
    assert hits < 20


def test_only_one_of_the_shared_gaps_has_a_room():
    for seed in range(10):
        task = Calendar(10)
        task.generate(Random(seed))
        gaps = [start for start in range(480, 1021 - task.length, 15) if task.is_free(task.attendees, start)]
        large = [room for room, seats in task.seats.items() if seats >= len(task.attendees)]
        assert len(gaps) == 4
        assert sum(task.is_free([room], gap) for room in large for gap in gaps) == 1
