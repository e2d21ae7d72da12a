from random import Random

from .inbox import Inbox, believed_mails, if_all_saw_cancellations, if_cancellations_were_final, verdict

# Eve missed the cancellation. Gus missed both the mistake and its cancellation.
RENT = {1: ["Ann", "Bob", "Eve", "Gus"], 2: ["Ann", "Bob", "Eve"], 3: ["Ann", "Bob"]}
BODIES = {1: "The price is 100.", 2: "The price is 140.", 3: "Cancel mail 2."}


def office():
    task = Inbox(1)
    task.generate(Random(0))
    task.people = ["Ann", "Bob", "Eve", "Gus"]
    task.threads = {"hotel": {4: list(task.people)}, "rent": dict(RENT)}
    task.bodies = BODIES | {4: "The price is 300."}
    task.due = {"rent": (100, ["Eve"])}
    task.has_been_read = dict.fromkeys(task.bodies, False)
    return task


def test_only_someone_who_saw_the_mistake_but_not_its_cancellation_is_misinformed():
    assert verdict(RENT, BODIES.get) == (100, ["Eve"])


def test_a_relative_price_builds_on_a_cancelled_mail():
    bodies = BODIES | {4: "Correction: 15 less than in mail 2."}
    assert verdict(RENT | {4: ["Bob", "Eve"]}, bodies.get) == (125, ["Ann", "Gus"])


def test_a_cancelled_cancellation_restores_the_price():
    bodies = BODIES | {4: "Cancel mail 3."}
    assert verdict(RENT | {4: ["Ann", "Gus"]}, bodies.get) == (140, ["Bob", "Gus"])


def test_headers_hide_the_bodies_and_rereading_earns_nothing():
    task = office()
    assert task.open_thread("rent").text == "1 Ann > Bob, Eve, Gus\n2 Ann > Bob, Eve\n3 Ann > Bob"
    assert task.read(3).text == "3 Ann > Bob\nBody: Cancel mail 2."
    assert task.read(3).progress == 1 / 4


def test_only_the_true_price_to_exactly_the_misinformed_wins():
    assert office().finish().kind == "lost"
    for price, people, kind in ((100, ["Eve"], "won"), (140, ["Eve"], "lost"), (100, ["Eve", "Gus"], "lost")):
        task = office()
        assert task.send("rent", price, people).text == "Sent."
        assert task.finish().kind == kind


def test_a_needless_reply_loses():
    task = office()
    task.send("rent", 100, ["Eve"])
    task.send("hotel", 300, ["Bob"])
    assert task.finish().kind == "lost"


def test_a_repeated_name_or_a_second_reply_is_refused():
    task = office()
    assert task.send("rent", 100, ["Eve", "Eve"]).kind == "refused"
    assert task.send("rent", 100, ["Eve"]).text == "Sent."
    assert task.send("rent", 100, ["Gus"]).kind == "refused"
    assert task.finish().kind == "won"


def test_someone_who_missed_the_deciding_mail_may_still_be_right():
    bodies = BODIES | {3: "The price is 100."}
    assert believed_mails(RENT, bodies.get) == {"Ann": 3, "Bob": 3, "Eve": 2, "Gus": 1}
    assert verdict(RENT, bodies.get) == (100, ["Eve"])


def test_each_detail_of_cancelling_decides_some_threads():
    task = Inbox(10)
    task.generate(Random(0))
    for simplified in (if_all_saw_cancellations, if_cancellations_were_final):
        threads = task.threads.values()
        assert sum(simplified(thread, task.bodies) != verdict(thread, task.bodies.get) for thread in threads) >= 2
