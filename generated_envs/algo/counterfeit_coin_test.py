from random import Random

from .counterfeit_coin import CounterfeitCoin

LEFT, RIGHT, BALANCE = "The left pan is heavier.", "The right pan is heavier.", "The pans balance."


def six_coins(tie_order=(LEFT, RIGHT, BALANCE)):
    """Coins 1 and 2 are heavy if fake, 3 and 4 are light if fake, 5 may be either, and 6 is genuine."""
    task = CounterfeitCoin(1)
    task.generate(Random(0))
    task.coins = [1, 2, 3, 4, 5, 6]
    task.lists = {"Genuine": [6], "Heavy if fake": [1, 2], "Light if fake": [3, 4], "Either": [5]}
    task.cases = [(1, "heavy"), (2, "heavy"), (3, "light"), (4, "light"), (5, "heavy"), (5, "light")]
    task.tie_orders = [list(tie_order), list(tie_order)]
    return task


def test_the_goal_lists_every_coin():
    assert six_coins().goal().splitlines() == [
        "The coins are numbered 1 to 6.",
        "Genuine: 6.",
        "Heavy if fake: 1 2.",
        "Light if fake: 3 4.",
        "Either: 5.",
    ]


def test_the_balance_leaves_the_most_possibilities_open():
    assert six_coins().weigh([1, 2]).text == BALANCE
    assert six_coins().weigh([1, 2, 3, 4]).text == LEFT
    assert six_coins().weigh([3, 4, 1, 2]).text == RIGHT


def test_a_tilt_leaves_heavy_suspects_of_the_low_pan_and_light_ones_of_the_high_pan():
    task = six_coins((RIGHT, LEFT, BALANCE))
    assert task.weigh([1, 3, 2, 4]).text == RIGHT
    assert task.cases == [(2, "heavy"), (3, "light")]


def test_repeating_a_weighing_gives_the_same_result_and_no_more_progress():
    task = six_coins()
    task.tie_orders[1] = [BALANCE, RIGHT, LEFT]
    first, second = task.weigh([1, 3, 2, 4]), task.weigh([1, 3, 2, 4])
    assert first.text == second.text == LEFT
    assert 0 < first.progress == second.progress < 1


def test_odd_and_repeated_lists_are_refused():
    task = six_coins()
    assert [task.weigh(coins).kind for coins in ([1], [1, 2, 3], [1, 1], [1, 2, 3, 1])] == ["refused"] * 4
    assert (len(task.cases), task.weighings_done) == (6, 0)


def test_an_answer_loses_while_another_possibility_is_left():
    assert six_coins().answer(1, "heavy").kind == "lost"
    task = six_coins()
    task.weigh([1, 3, 2, 4])
    outcome = task.answer(1, "heavy")
    assert outcome.kind == "lost"
    assert "Coin 4 being light" in outcome.text


def test_only_the_last_possibility_wins():
    task = six_coins((BALANCE, RIGHT, LEFT))
    assert task.weigh([1, 3, 2, 4]).text == BALANCE
    assert task.weigh([5, 6]).text == RIGHT
    assert task.answer(5, "heavy").kind == "lost"
    assert task.answer(4, "light").kind == "lost"
    assert task.answer(5, "light").kind == "won"
