from random import Random

from .rule_induction import RuleInduction


def first_digit_even():
    """211 is accepted and 111 rejected, which leaves two rivals: the second or third digit is less than the first."""
    task = RuleInduction(1)
    task.generate(Random(0))
    task.rule = sum(1 << index for index, row in enumerate(task.rows) if row[0] in "24")
    task.labelled, task.rules_at_start = [task.rows.index("211"), task.rows.index("111")], 3
    task.exam_labels = [True, False, False, True]
    return task


def test_rows_are_judged_by_the_rule():
    task = first_digit_even()
    assert task.goal().endswith("Accepted: 211. Rejected: 111.")
    assert [task.test(row).text for row in (434, 344)] == ["Accepted.", "Rejected."]


def test_malformed_and_labelled_rows_are_refused():
    task = first_digit_even()
    task.test(123)
    for row in (12, 1234, 125, 102, -123, 10**17, 211, 111, 123):
        assert task.test(row).kind == "refused"
    assert len(task.labelled) == 3


def test_only_a_test_that_separates_rivals_earns_progress():
    task = first_digit_even()
    assert len(task.possible_rules()) == 24
    assert len(task.consistent_rules()) == 3
    assert task.test(411).progress == 0
    assert task.test(244).progress == 1


def test_the_exam_shows_unseen_rows_stays_the_same_and_ends_testing():
    task = first_digit_even()
    task.test(244)
    assert task.exam().text == task.exam().text
    assert len(set(task.exam_rows) - {"211", "111", "244"}) == 4
    assert [row[0] in "24" for row in task.exam_rows] == [True, False, False, True]
    assert task.test(333).kind == "refused"


def test_an_answer_needs_the_exam_and_every_label_right():
    assert first_digit_even().answer(["yes", "no", "no", "yes"]).kind == "refused"
    for labels, kind in (("yes no no yes", "won"), ("yes no no no", "lost"), ("yes no no", "refused")):
        task = first_digit_even()
        task.exam()
        assert task.answer(labels.split()).kind == kind
