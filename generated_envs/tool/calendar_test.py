from random import Random

from generated_envs.tool.calendar import Calendar, clashes, merged


def office(level=1):
    """Ann is away for Eve. In UTC, Bob is busy until 12:00 and Eve from 13:00, so only 12:00 is left for an hour."""
    task = Calendar(level)
    task.generate(Random(0))
    task.requested, task.attendees, task.stand_ins = ["Ann", "Bob"], ["Eve", "Bob"], {"Ann": "Eve"}
    task.seats, task.lengths = {"Amber": 2, "Birch": 1, "Cedar": 5, "Delta": 3}, {"Mon": 60, "Tue": 60}
    task.offsets = {"Bob": 330, "Eve": -60, "Amber": 0}
    monday = {
        "Bob": [(480, 720)],
        "Eve": [(780, 1020)],
        "Amber": [],
        "Birch": [],
        "Cedar": [(750, 780)],
        "Delta": [],
    }
    task.days, task.unbooked = {"Mon": monday}, ["Mon"]
    task.listed = ["Amber", "Ann", "Birch", "Bob", "Cedar", "Delta"]
    return task


def test_calendars_show_local_times():
    task = office()
    assert task.read("Bob").text == "Bob (UTC+05:30)\nMon: busy 13:30-17:30."
    assert task.read("Eve").text == "Eve (UTC-01:00)\nMon: busy 12:00-16:00."
    assert task.read("Amber").text == "Amber (UTC+00:00)\nMon: free all day."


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


def test_days_are_booked_in_order_against_their_own_calendars():
    for time, result in (("08:00", "won"), ("12:00", "lost")):
        task = office()
        task.days["Tue"] = {"Bob": [(540, 1020)], "Eve": [], "Amber": []}
        task.unbooked.append("Tue")
        assert task.book("Amber", "12:00", ["Bob", "Eve"]).text == "Mon is booked. Next: Tue."
        assert task.book("Amber", time, ["Bob", "Eve"]).kind == result


def test_spans_that_touch_or_overlap_are_joined():
    assert merged([(7, 8), (1, 4), (2, 3), (4, 5)]) == [(1, 5), (7, 8)]


def test_only_one_of_the_shared_gaps_has_a_room_and_it_may_have_several():
    free_rooms = set()
    for seed in range(10):
        task = Calendar(8)
        task.generate(Random(seed))
        large = [room for room, seats in task.seats.items() if seats >= len(task.attendees)]
        length = task.lengths["Mon"]
        for busy in task.days.values():
            taken = [span for name in task.attendees for span in busy[name]]
            gaps = [start for start in range(480, 1021 - length, 15) if not clashes(taken, start, length)]
            *others, most = sorted(sum(not clashes(busy[room], gap, length) for room in large) for gap in gaps)
            assert others == [0, 0]
            free_rooms.add(most)
    assert {1, 2} <= free_rooms <= {1, 2, 3}


def test_from_level_9_only_the_earliest_start_wins():
    for level, time, result in ((8, "12:15", "won"), (9, "12:00", "won"), (9, "12:15", "lost"), (9, "12:01", "lost")):
        task = office(level)
        task.lengths["Mon"] = 30
        assert ("earliest" in task.goal()) == (level == 9)
        assert task.book("Amber", time, ["Bob", "Eve"]).kind == result


def test_an_earlier_start_counts_only_if_a_large_room_is_free():
    task = office(9)
    task.lengths["Mon"] = 30
    task.days["Mon"] |= {"Amber": [(720, 735)], "Cedar": [(720, 780)], "Delta": [(720, 780)]}
    assert task.book("Amber", "12:15", ["Bob", "Eve"]).kind == "won"


def test_from_level_9_the_lengths_differ_and_each_day_has_three_starts_that_work():
    for seed in range(10):
        task = Calendar(9 + seed % 2)
        task.generate(Random(seed))
        assert set(task.lengths.values()) == {30, 45, 60, 75}
        for day, length in task.lengths.items():
            assert sum(task.could_start(day, start) for start in range(480, 1021 - length, 15)) == 3
