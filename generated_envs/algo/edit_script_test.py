from random import Random

from .edit_script import EditScript, distance_table, edit_distance, narrow_search_survives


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
    assert outcome.text.startswith("Kept.")
    assert outcome.progress == 0.5
    assert task.current == "bca"
    assert (task.positions, task.gaps) == (range(1, 4), range(1, 5))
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
    assert outcome.text.startswith("Undone")
    assert outcome.progress == 0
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


def test_a_replacement_must_change_the_letter():
    task = two_edits()
    assert task.replace(1, "a").kind == "refused"
    assert task.current == "abca"


def test_the_stated_distance_is_the_true_one():
    for level in range(1, 11):
        task = EditScript(level)
        task.generate(Random(level))
        assert edit_distance(task.current, task.target) == task.needed <= task.budget


def test_the_distance_agrees_with_the_table():
    rng = Random(0)
    for _ in range(300):
        source, target = ("".join(rng.choices("abc", k=rng.randrange(12))) for _ in range(2))
        assert edit_distance(source, target) == distance_table(source, target)[-1][-1]


def test_a_hard_pair_misleads_a_narrow_search_but_not_a_wide_one():
    task = EditScript(10)
    task.generate(Random(0))
    assert not narrow_search_survives(task.current, task.target, task.needed, task.level.width)
    assert narrow_search_survives(task.current, task.target, task.needed, 100)


def test_a_slide_keeps_the_length_and_costs_at_most_two_edits_a_letter():
    task = EditScript(10)
    task.generate(Random(0))
    for seed in range(20):
        slid = task.slid(Random(seed), task.current, 12)
        assert len(slid) == len(task.current)
        assert 0 < edit_distance(task.current, slid) <= 24
