from collections import Counter
from random import Random

from .prefix_code import PrefixCode

FIVE = {"a": 2, "b": 3, "c": 4, "d": 5, "e": 10}


def table(counts, limit=2):
    task = PrefixCode(1)
    task.generate(Random(0))
    task.lay_out(counts, limit)
    return task


def last_outcome(task, *merges):
    return [task.merge(trees.split()) for trees in merges][-1]


def best_lengths(level, seed):
    task = PrefixCode(level)
    task.generate(Random(seed))
    return tuple(sum((node >> place) & 1 for node in task.best_nodes) for place in range(len(task.symbols)))


def test_a_merge_replaces_its_trees_with_a_new_one():
    task = table(FIVE)
    assert task.opening() == "Symbols left, rarest first: a b c d e. Merged trees, oldest first: none."
    outcome = task.merge(["a", "b"])
    assert outcome.text == "Made T1 from a and b. Symbols left, rarest first: c d e. Merged trees, oldest first: T1."
    assert outcome.progress == 1 / 4
    assert task.remaining == ["c", "d", "e", "T1"]


def test_a_tree_weighs_the_sum_of_its_counts():
    task = table(FIVE)
    task.merge(["a", "b"])
    assert task.compare("c", "T1").text == "c is lighter than T1."
    assert task.compare("T1", "c").text == "T1 is heavier than c."
    assert task.compare("T1", "d").text == "T1 and d weigh the same."
    assert task.compare("e", "T1").text == "e is heavier than T1."


def test_repeated_trees_and_wrong_sizes_are_refused():
    task = table(FIVE)
    assert task.compare("a", "a").kind == "refused"
    assert [task.merge(trees).kind for trees in (["a"], ["a", "a"], ["a", "b", "c"])] == ["refused"] * 3
    assert task.remaining == ["a", "b", "c", "d", "e"]


def test_any_tree_of_the_least_cost_wins():
    assert table(FIVE).least_cost == 5 + 9 + 14 + 24
    assert last_outcome(table(FIVE), "a b", "c d", "T1 T2", "T3 e").kind == "won"
    assert last_outcome(table(FIVE), "a b", "T1 c", "T2 d", "T3 e").kind == "won"
    assert last_outcome(table(FIVE), "a d", "b c", "T1 T2", "T3 e").kind == "won"


def test_a_costlier_tree_loses_only_at_the_end():
    task = table(FIVE)
    outcome = task.merge(["d", "e"])
    assert outcome.kind not in ("refused", "lost")
    assert outcome.progress == 0
    assert last_outcome(task, "a b", "T2 c", "T1 T3").kind == "lost"


def test_with_three_way_merges_an_even_number_of_symbols_starts_with_a_pair():
    counts = {"a": 1, "b": 2, "c": 4, "d": 5}
    assert last_outcome(table(counts, 3), "a b", "T1 c d").kind == "won"
    assert last_outcome(table(counts, 3), "a b c", "T1 d").kind == "lost"


def test_no_list_of_code_lengths_is_often_the_best():
    for level, most in ((1, 60), (3, 20), (7, 4)):
        assert max(Counter(best_lengths(level, seed) for seed in range(200)).values()) <= most


def test_the_first_merge_of_level_1_may_take_two_trees_or_three():
    assert {len(best_lengths(1, seed)) for seed in range(20)} == {12, 13}
