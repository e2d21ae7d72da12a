from random import Random

from .nim import Nim, grundy, winning_moves


def game(**heaps):
    """Each heap is given as its size and its take list."""
    task = Nim(1)
    task.generate(Random(0))
    task.sizes = {heap: size for heap, (size, _) in heaps.items()}
    task.takes = {heap: amounts for heap, (_, amounts) in heaps.items()}
    task.tie_order = [(heap, amount) for heap in task.takes for amount in task.takes[heap]]
    task.stones_at_start = sum(task.sizes.values())
    return task


def test_look_shows_the_heaps_and_nobody_moves():
    task = game(a=(7, (1, 3, 4)), b=(1, (1, 2)))
    assert task.look().text == "Heap a: 7 stones, take 1, 3 or 4.\nHeap b: 1 stone, take 1 or 2."
    assert task.sizes == {"a": 7, "b": 1}


def test_an_amount_must_be_on_the_heaps_own_list_and_fit():
    task = game(a=(3, (1, 4)), b=(5, (2, 3)))
    for amount in (2, 4, 0, -1, 10**17):
        assert task.take("a", amount).kind == "refused"
    assert "take a 1, take b 2 or take b 3" in task.take("b", 1).text
    assert task.sizes == {"a": 3, "b": 5}


def test_a_player_without_a_move_loses_even_if_stones_remain():
    assert game(a=(2, (2, 3)), b=(1, (2, 4))).take("a", 2).kind == "won"
    assert game(a=(2, (2, 3)), b=(3, (2, 4))).take("a", 2).kind == "lost"


def test_a_losing_opponent_leaves_room_for_a_mistake():
    task = game(a=(4, (1, 2)))
    outcome = task.take("a", 1)
    assert outcome.text == "You take 1 from a. The opponent takes 1 from a.\nHeap a: 2 stones, take 1 or 2."
    assert outcome.progress == task.look().progress == 0.25
    assert task.take("a", 2).kind == "won"


def test_one_mistake_is_fatal_and_earns_no_progress():
    for amount in (1, 2):
        task = game(a=(7, (1, 2)))
        assert task.take("a", 2).progress == 0
        assert task.sizes == {"a": 3}
        assert task.take("a", amount).kind == "lost"


def test_grundy_values_follow_the_take_list():
    assert [grundy(size, (1, 3, 4)) for size in range(8)] == [0, 1, 0, 1, 2, 3, 2, 0]


def test_the_first_player_can_always_force_a_win():
    for level in range(1, Nim.levels.top + 1):
        task = Nim(level)
        task.generate(Random(level))
        assert winning_moves(task.sizes, task.takes)
        assert task.level.heaps * task.level.most_stones < 2 * task.level.turns
