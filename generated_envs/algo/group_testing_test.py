from random import Random

from .group_testing import GroupTesting, most_tests, pool_size


def twelve_items():
    """Items 3 and 8 are defective."""
    task = GroupTesting(2)
    task.generate(Random(0))
    task.items, task.defective = range(1, 13), {3, 8}
    return task


def test_a_pool_is_positive_however_many_defectives_it_holds():
    task = twelve_items()
    assert task.examine([1, 2, 4]).text == "Negative: none is defective."
    assert task.examine([2, 3]).text == task.examine([8, 3]).text == "Positive: at least one is defective."


def test_repeated_items_are_refused():
    task = twelve_items()
    assert task.examine([1, 1]).kind == "refused"
    assert (task.cleared, task.positive_pools) == (set(), [])


def test_only_the_exact_set_wins():
    assert twelve_items().answer([8, 3]).kind == "won"
    assert twelve_items().answer([3, 7]).kind == "lost"
    for items in ([3], [3, 3], [3, 8, 9]):
        assert twelve_items().answer(items).kind == "refused"


def test_progress_counts_cleared_and_proven_items_once():
    task = twelve_items()
    assert task.examine([1, 2, 3]).progress == 0
    assert task.examine([1]).progress == 1 / 12
    assert task.examine([2]).progress == 3 / 12
    assert task.examine([2]).progress == 3 / 12
    assert task.examine([3]).progress == 3 / 12


def test_one_defective_takes_plain_halving():
    assert [most_tests(items, 1) for items in (1, 2, 8, 10, 16)] == [0, 1, 3, 4, 4]


def test_the_budget_fits_the_turns_but_not_single_tests():
    for level in range(1, 21):
        task = GroupTesting(level)
        task.generate(Random(0))
        assert task.budget < min(len(task.items) - 1, task.level.turns)


def test_the_lots_cover_the_items_and_hold_the_stated_defectives():
    for level, lots in ((1, 1), (6, 2), (20, 3)):
        task = GroupTesting(level)
        task.generate(Random(level))
        assert len(task.lots) == lots
        assert [item for first, last, _ in task.lots for item in range(first, last + 1)] == list(task.items)
        for first, last, number in task.lots:
            assert sum(first <= item <= last for item in task.defective) == number
            assert (f"Items {first} to {last} hold {number} of them." in task.goal()) == (lots > 1)


def test_the_short_lots_are_equally_long_but_need_different_pools():
    for number in range(10, 21):
        level = GroupTesting.levels.at(number)
        assert level.middle_items == level.dense_items
        assert pool_size(level.dense_items, level.dense_defectives) == 1
        assert pool_size(level.middle_items, level.middle_defectives) >= 8
