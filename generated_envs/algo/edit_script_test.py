from random import Random

from .edit_script import EditScript, edit_distance


def two_edits(source="abca", target="bcab"):
    task = EditScript(1)
    task.generate(Random(0))
    task.current, task.target, task.needed, task.budget = source, target, 2, 4
    return task


def test_the_distance_counts_insertions_deletions_and_replacements():
    assert edit_distance("kitten", "sitting") == 3
    assert edit_distance("abca", "bcab") == 2
    assert edit_distance("", "abc") == 3
    assert edit_distance("abc", "abc") == 0


def test_positions_count_in_the_string_as_it_is_now():
    task = two_edits()
    outcome = task.delete(1)
    assert outcome.text.startswith("Kept.") and outcome.progress == 0.5
    assert task.current == "bca"
    assert task.insert(5, "b").kind == "refused"
    assert task.insert(4, "b").kind == "won"


def test_a_shortest_script_wins_in_any_order():
    task = two_edits()
    assert "Yours: abcab (length 5; 1:abcab)" in task.insert(5, "b").text
    assert task.delete(1).kind == "won"


def test_replacing_overwrites_one_letter():
    task = two_edits("aaaa", "baac")
    task.replace(4, "c")
    assert task.current == "aaac"
    assert task.replace(1, "b").kind == "won"


def test_an_edit_that_brings_you_no_closer_is_undone():
    task = two_edits()
    outcome = task.replace(1, "b")
    assert outcome.text.startswith("Undone") and outcome.progress == 0
    assert (task.current, task.needed) == ("abca", 2)


def test_only_a_miss_with_no_spare_budget_loses():
    task = two_edits()
    task.budget = 3
    assert task.replace(1, "b").kind != "lost"
    task.budget = 2
    assert task.replace(1, "b").kind == "lost"
    task = two_edits()
    task.budget = 2
    assert task.delete(1).kind != "lost"


def test_impossible_edits_are_refused():
    task = two_edits()
    outcomes = [task.insert(0, "a"), task.insert(6, "a"), task.delete(-1), task.delete(5)]
    outcomes += [task.replace(0, "b"), task.replace(5, "b"), task.replace(1, "a")]
    assert all(outcome.kind == "refused" for outcome in outcomes)
    assert task.current == "abca"


def test_the_stated_distance_is_the_true_one():
    for level in range(1, 11):
        task = EditScript(level)
        task.generate(Random(level))
        assert edit_distance(task.current, task.target) == task.needed < task.budget
