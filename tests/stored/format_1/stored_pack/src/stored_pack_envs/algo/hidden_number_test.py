from random import Random

from .hidden_number import HiddenNumber


def test_a_number_is_not_above_itself_0():
    task = HiddenNumber(1)
    task.generate(Random(0))
    task.hidden = 5
    assert [task.above(number).text for number in (4, 5)] == ["Yes.", "No."]
    assert [task.above(0).kind, task.answer(4).kind, task.answer(5).kind] == ["refused", "lost", "won"]


def test_a_number_is_not_above_itself_1():
    task = HiddenNumber(1)
    task.generate(Random(0))
    task.hidden = 5
    assert [task.above(number).text for number in (4, 5)] == ["Yes.", "No."]
    assert [task.above(0).kind, task.answer(4).kind, task.answer(5).kind] == ["refused", "lost", "won"]


def test_a_number_is_not_above_itself_2():
    task = HiddenNumber(1)
    task.generate(Random(0))
    task.hidden = 5
    assert [task.above(number).text for number in (4, 5)] == ["Yes.", "No."]
    assert [task.above(0).kind, task.answer(4).kind, task.answer(5).kind] == ["refused", "lost", "won"]
