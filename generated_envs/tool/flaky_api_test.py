from random import Random

from .flaky_api import FlakyApi


def service(*fates):
    """Ann's newest row is a2, and Bob's is b1. Batches hold 2 ids, with 5 calls. Given fates, copy 1 times out."""
    task = FlakyApi(1)
    task.generate(Random(0))
    task.rows = {"a1": ("Ann Ito", 1), "a2": ("Ann Ito", 2), "b1": ("Bob Diaz", 1)}
    task.newest, task.cursors = ["a2", "b1"], ["first"]
    task.pages = {"first": ["a1", "b1"], "second": ["b1", "a2"]}
    task.outages, task.fates = list(range(len(fates))), [*fates, "stored"]
    return task


def test_a_page_reveals_its_rows_and_the_next_cursor():
    task = service()
    assert task.fetch("first").text == "a1: Ann Ito rev 1\nb1: Bob Diaz rev 1\nNext cursor: second.\nCalls left: 4."
    assert (task.seen, task.cursors) == (["a1", "b1"], ["first", "second"])
    assert task.fetch("second").text == "b1: Bob Diaz rev 1\na2: Ann Ito rev 2\nEnd.\nCalls left: 3."


def test_finishing_wins_only_with_every_customer():
    task = service()
    assert task.copy(["b1"]).text == "Stored: b1.\nCalls left: 4."
    assert task.finish().kind == "lost"
    task = service()
    task.copy(["b1", "a2"])
    assert task.finish().kind == "won"


def test_an_outdated_row_or_a_duplicate_loses_at_once():
    assert service().copy(["a1"]).kind == "lost"
    task = service("stored", "lost")
    assert task.copy(["a2", "b1"]).text.startswith("Timed out.")
    assert task.copy(["a2", "b1"]).kind == "lost"


def test_a_delayed_row_looks_lost_until_a_wait():
    task = service("delayed", "lost")
    task.copy(["a2", "b1"])
    assert task.check(["a2", "b1"]).text.startswith("In the target: none. Not in it: a2 b1.")
    assert task.wait().text == "You waited.\nCalls left: 5."
    assert task.check(["a2", "b1"]).text.startswith("In the target: a2. Not in it: b1.")
    task.copy(["b1"])
    assert task.finish().kind == "won"


def test_resending_a_delayed_row_loses_at_the_wait_or_the_finish():
    for ending in ("wait", "finish"):
        task = service("delayed", "lost")
        task.copy(["a2", "b1"])
        assert task.copy(["a2", "b1"]).text.startswith("Stored: a2 b1.")
        assert getattr(task, ending)().kind == "lost"


def test_a_call_beyond_the_limit_does_nothing():
    task = service()
    for _ in range(5):
        task.check(["b1"])
    for outcome in (task.fetch("first"), task.copy(["b1"]), task.check(["b1"])):
        assert outcome.text == "Rate limited; nothing was done.\nCalls left: 0."
        assert outcome.kind != "refused"
    assert (task.seen, task.target, task.rows_sent) == ([], [], 0)


def test_repeated_ids_and_oversized_batches_are_refused():
    task = service()
    for ids in (["b1", "b1"], ["a1", "a2", "b1"]):
        assert [task.copy(ids).kind, task.check(ids).kind] == ["refused", "refused"]
    assert (task.calls_left, task.target) == (5, [])


def test_progress_counts_only_confirmed_rows():
    task = service("stored", "delayed")
    assert task.copy(["a2", "b1"]).progress == 0
    assert [task.check(["a2", "b1"]).progress, task.check(["a2"]).progress, task.wait().progress] == [0.5] * 3
    assert task.check(["b1"]).progress == 1


def test_single_rows_do_not_shorten_an_outage():
    task = service("lost", "stored")
    assert [task.copy([row]).text.split()[0] for row in ("a2", "b1", "a2")] == ["Timed", "Timed", "Stored:"]
    assert task.finish().kind == "won"
