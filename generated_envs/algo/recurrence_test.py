from random import Random

from .recurrence import Recurrence, term_at, trace


def two_branches(level=3):
    """Modulo 13, an even x goes to 2x + 1 and an odd x to 3x + 1: 0 1, then 4 9 2 5 3 10 8 for ever."""
    task = Recurrence(level)
    task.generate(Random(0))
    task.prime, task.branches, task.window, task.targets = 13, 2, 6, [707, 702]
    task.terms, task.cycle_start = trace(0, [(2, 1), (3, 1)], 13)
    return task


def test_the_remainder_of_a_term_chooses_the_pair():
    task = two_branches()
    assert (task.terms, task.cycle_start) == ([0, 1, 4, 9, 2, 5, 3, 10, 8], 2)
    assert [task.probe(index).text for index in (1, 3, 6)] == ["x(1) = 1.", "x(3) = 9.", "x(6) = 3."]


def test_the_cycle_leaves_out_the_tail():
    task = two_branches()
    assert [term_at(task.terms, task.cycle_start, index) for index in (1, 8, 9, 10, 16)] == [1, 8, 4, 9, 4]


def test_only_every_far_term_in_order_wins():
    kinds = [two_branches().answer(values).kind for values in ([10, 4], [4, 10], [10, 3], [3, 4], [10], [10, 4, 7])]
    assert kinds == ["won", "lost", "lost", "lost", "refused", "refused"]


def test_from_level_4_the_period_is_asked_for_too():
    task = two_branches(4)
    assert "Predict x(707), then x(702), then the period" in task.goal()
    assert [task.answer(values).kind for values in ([10, 4], [10, 4, 9], [10, 4, 7])] == ["refused", "lost", "won"]


def test_a_repeated_probe_or_a_lone_term_earns_nothing():
    task = two_branches()
    assert [task.probe(index).progress for index in (5, 1, 1)] == [0, 0.25, 0.25]


def test_progress_counts_terms_that_can_be_computed():
    task = two_branches()
    assert [task.probe(index).progress for index in (1, 4, 5)] == [0.25, 0.25, 0.5]
    assert task.probe(2).progress == 1  # x(3) follows from the even branch, and gives the second odd step


def test_neither_a_far_index_nor_a_repeat_can_be_probed():
    for level in range(1, 11):
        task = Recurrence(level)
        task.generate(Random(level))
        assert task.budget < task.window < min(task.targets)
        assert task.window < len(task.terms)


def test_with_one_branch_the_far_term_mirrors_no_early_one():
    for level in (1, 2):
        for seed in range(30):
            task = Recurrence(level)
            task.generate(Random(seed))
            assert task.targets[0] < task.prime // 2 <= len(task.terms)
