from random import Random

from .pursuit import Pursuit, capture_time


def ring_of_six():
    """Both hounds are at 0, and the fox is opposite them at 3. Among equal escapes it takes the lowest number."""
    task = Pursuit(1)
    task.generate(Random(0))
    task.paths = ((1, 5), (0, 2), (1, 3), (2, 4), (3, 5), (0, 4))
    task.hounds, task.fox, task.preference = (0, 0), 3, [0, 1, 2, 3, 4, 5]
    task.starting_time, task.budget = 4, 5
    return task


def test_capture_times_on_a_ring():
    paths = ring_of_six().paths
    assert capture_time(paths, (0, 0), 3) == 4
    assert capture_time(paths, (2, 0), 4) == 2
    assert capture_time(paths, (2, 0), 3) == 1


def test_a_hound_moves_only_to_a_neighbour():
    task = ring_of_six()
    assert [task.move("a", place).kind for place in (0, 2, 3, -1, 10**17)] == ["refused"] * 5
    assert (task.hounds, task.fox) == ((0, 0), 3)
    task.move("b", 5)
    assert task.hounds == (0, 5)


def test_the_fox_delays_its_capture_until_it_is_cornered():
    task = ring_of_six()
    assert task.move("a", 1).text == (
        "The fox stays. Hound a is at 1 (next to 0 2). Hound b is at 0 (next to 1 5). The fox is at 3 (next to 2 4)."
    )
    assert task.move("a", 2).text.startswith("The fox runs to 4.")
    assert task.move("a", 3).text.startswith("The fox stays.")
    assert task.move("a", 4).kind == "won"


def test_a_hidden_order_settles_equal_escapes():
    task = ring_of_six()
    task.preference = [2, 4, 3, 0, 1, 5]
    assert task.move("a", 1).text.startswith("The fox runs to 4.")


def test_waiting_and_going_back_earn_nothing():
    task = ring_of_six()
    assert task.wait().progress == 0
    assert task.move("a", 1).progress == 1 / 4
    assert task.move("a", 0).progress == 0


def test_the_last_of_the_budget_must_make_the_capture():
    task = ring_of_six()
    task.budget = 1
    assert task.wait().kind == "lost"
    task = ring_of_six()
    task.hounds, task.budget = (0, 2), 1
    assert task.move("b", 3).kind == "won"


def test_a_habit_is_rated_by_its_chance_within_the_budget():
    task = ring_of_six()
    assert [task.chances("chase")(task.hounds, task.fox, budget) for budget in (4, 3)] == [1, 0]


def test_the_budget_has_no_move_to_spare_and_chasing_seldom_wins():
    for seed in range(10):
        task = Pursuit(1)
        task.generate(Random(seed))
        assert task.budget == capture_time(task.paths, task.hounds, task.fox) <= 5
        assert task.chances("chase")(task.hounds, task.fox, task.budget) <= 0.34


def test_a_first_move_must_approach_only_if_there_is_another_kind_and_it_loses():
    task = ring_of_six()
    assert not task.must_approach()
    task.hounds, task.starting_time = (1, 5), capture_time(task.paths, (1, 5), task.fox)
    assert task.must_approach()


def test_looking_one_reply_ahead_is_enough_on_a_ring_and_misleads_at_level_ten():
    task = Pursuit(10)
    task.generate(Random(0))
    assert (ring_of_six().traps(), task.traps() >= 3) == (0, True)
