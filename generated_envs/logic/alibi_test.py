from random import Random

from .alibi import Alibi


def four_suspects():
    """Events a to e happened at 0, 30, 70, 120 and 180. Bob lies, and puts b 10 minutes later."""
    task = Alibi(1)
    task.generate(Random(0))
    task.suspects, task.events = ["Ann", "Bob", "Eve", "Tom"], ["a", "b", "c", "d", "e"]
    task.suspect_names, task.event_names = list(task.suspects), list(task.events)
    task.times, task.backwards = [0, 30, 70, 120, 180], [False, False, True, False]
    task.saw = [[0, 1, 2, 3], [1, 2, 3, 4], [2, 3, 0, 1], [3, 4, 1, 2]]
    task.liar, task.shift, task.possible = 1, 10, 0b1111
    task.take_alibis([0, 1, 2, 3])
    return task


def test_the_goal_shows_the_log_and_the_opening_shows_the_alibis():
    task = four_suspects()
    assert task.goal() == "Statement 1. Log: e was 180 after a."
    assert task.opening().splitlines() == [
        "2. Ann: b was 30 after a. Also saw c, d.",
        "3. Bob: c was 30 after b. Also saw d, e.",
        "4. Eve: c was 50 before d. Also saw a, b.",
        "5. Tom: e was 60 after d. Also saw b, c.",
    ]


def test_only_the_liar_shifts_and_only_one_event():
    task = four_suspects()
    assert task.ask("Bob", "b", "d").text == "6. Bob: b was 80 before d."
    assert task.ask("Bob", "e", "c").text == "7. Bob: e was 110 after c."
    assert task.ask("Ann", "b", "d").text == "8. Ann: b was 90 before d."


def test_unseen_repeated_and_answered_pairs_are_refused():
    task = four_suspects()
    task.ask("Ann", "a", "c")
    for first, second in (("a", "e"), ("a", "a"), ("a", "b"), ("c", "a")):
        assert task.ask("Ann", first, second).kind == "refused"
    assert task.on_record == [1, 2, 3, 4, 5, 6]


def test_a_clash_of_two_wins_only_against_the_liar():
    task = four_suspects()
    assert task.ask("Tom", "c", "b").text == "6. Tom: c was 40 after b."
    assert [task.accuse("Bob", numbers).kind for numbers in ([3], [3, 3], [2, 3, 4, 6])] == ["refused"] * 3
    assert task.accuse("Tom", [3, 6]).kind == "lost"
    assert task.accuse("Bob", [2, 3]).kind == "lost"
    assert task.accuse("Bob", [2, 3, 6]).kind == "lost"
    assert task.accuse("Bob", [6, 3]).kind == "won"


def test_a_triangle_wins_only_if_it_does_not_add_up():
    task = four_suspects()
    task.ask("Bob", "d", "b")
    task.ask("Ann", "d", "b")
    assert task.accuse("Bob", [3, 4, 6]).kind == "lost"
    assert task.accuse("Bob", [3, 4, 7]).kind == "won"


def test_progress_is_the_share_of_innocents_cleared():
    task = four_suspects()
    assert task.ask("Ann", "d", "b").progress == 2 / 3
    assert task.ask("Tom", "d", "b").progress == 2 / 3
    assert task.ask("Tom", "c", "b").progress == 1


def test_an_evasive_liar_is_never_met_by_luck():
    for seed in range(10):
        task = Alibi(10)
        task.generate(Random(seed))
        told = task.statements[0]
        for own in range(task.budget):
            witness = next(at for at, saw in enumerate(task.saw) if saw[2] == own)
            task.ask(task.suspects[witness], task.events[own + 1], task.events[own])
            assert task.statements[-1].minutes == task.gaps[own]
        assert task.times[-1] - task.times[0] == told.minutes
