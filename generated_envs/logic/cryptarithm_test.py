from random import Random

from .cryptarithm import Cryptarithm, extend


def addition():
    """734 + 239 = 973, written as stk + xtm = mst, with k and m given."""
    task = Cryptarithm(1)
    task.generate(Random(0))
    task.digits = {"k": 4, "m": 9, "t": 3, "s": 7, "x": 2}
    task.known, task.to_find = {"k": 4, "m": 9}, ["s", "t", "x"]
    task.batches = [[["k", "m", "t"]], [["t", "t", "s"], ["s", "x", "m"]]]
    return task


def test_columns_stay_covered_until_the_open_letters_are_assigned():
    task = addition()
    assert task.board().text == "Column 1: k + m -> t\nKnown: k=4 m=9. Open: t. Mistakes still allowed: 1."
    outcome = task.assign("t", 3)
    assert "Column 2: t + t -> s\nColumn 3: s + x -> m" in outcome.text
    assert "Column 1" not in outcome.text
    assert task.open_letters == ["s", "x"]
    assert outcome.progress == task.board().progress == 1 / 3


def test_the_letters_of_a_batch_come_in_any_order_and_the_last_wins():
    task = addition()
    task.assign("t", 3)
    assert task.assign("x", 2).text == "Right. Open: s."
    assert task.assign("s", 7).kind == "won"


def test_one_mistake_too_many_loses():
    task = addition()
    assert task.assign("t", 5).text == "Wrong. Mistakes still allowed: 0."
    assert task.assign("t", 5).kind == "refused"
    task.assign("t", 3)
    assert task.assign("s", 6).kind == "lost"  # the carry was forgotten


def test_a_digit_that_is_taken_is_refused_at_no_cost():
    task = addition()
    assert [task.assign("t", digit).kind for digit in (4, 9)] == ["refused"] * 2
    assert task.mistakes_left == 1


def test_a_column_can_leave_two_cases_with_different_carries():
    assert extend([({"k": 4}, 0)], ["x", "x", "k"], 10) == [({"k": 4, "x": 2}, 0), ({"k": 4, "x": 7}, 1)]
    assert extend([({"k": 4, "m": 7}, 0)], ["x", "x", "k"], 10) == [({"k": 4, "m": 7, "x": 2}, 0)]


def test_every_generated_batch_fixes_its_letters():
    for level in range(1, 11):
        task = Cryptarithm(level)
        task.generate(Random(level))
        candidates = [(task.known, 0)]
        for batch in task.batches:
            for column in batch:
                candidates = extend(candidates, column, task.base)
            assert len(candidates) == 1
            assert candidates[0][0].items() <= task.digits.items()
        assert len(task.to_find) == task.level.letters
