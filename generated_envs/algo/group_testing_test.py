from itertools import combinations
from random import Random

from .group_testing import GroupTesting, Lot, most_tests, pool_size


def twelve_items(placed=(3, 8)):
    """Two are defective: 3 and 8, unless the adversary is left to place them."""
    task = GroupTesting(2)
    task.generate(Random(0))
    task.items, task.wanted = range(1, 13), 2
    task.hidden = [Lot(2, frozenset(task.items), tuple(frozenset({item}) for item in placed))]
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
        for (first, last, number), lot in zip(task.lots, task.hidden, strict=True):
            assert (lot.defectives, lot.suspects) == (number, set(range(first, last + 1)))
            assert len(lot.forced()) == (number if level < 9 else 0)
            assert ("not fixed in advance" in task.goal()) == (level >= 9)
            assert (f"Items {first} to {last} hold {number} of them." in task.goal()) == (lots > 1)


def test_from_level_10_each_lot_needs_pools_of_its_own_size():
    for number in range(10, 21):
        level = GroupTesting.levels.at(number)
        assert pool_size(level.dense_items, level.dense_defectives) == 1
        assert pool_size(level.middle_items, level.middle_defectives) == 4
        assert pool_size(level.sparse_items, level.sparse_defectives) >= 16
        assert (level.middle_items, level.middle_defectives) == (level.sparse_items, level.dense_defectives)


def test_the_adversary_gives_the_result_that_leaves_more_work():
    assert twelve_items(placed=()).examine([1]).text.startswith("Negative")
    assert twelve_items(placed=()).examine(list(range(1, 9))).text.startswith("Positive")


def test_the_adversary_stays_consistent_and_a_forced_answer_wins():
    for seed in range(30):
        task, rng = twelve_items(placed=()), Random(seed)
        placements = list(combinations(task.items, 2))
        assert task.answer(list(rng.choice(placements))).kind == "lost"
        while len(placements) > 1:
            pool = rng.sample(task.items, rng.randint(1, 6))
            positive = task.examine(pool).text.startswith("Positive")
            placements = [pair for pair in placements if any(item in pool for item in pair) == positive]
        assert task.answer(list(placements[0])).kind == "won"
