from random import Random

from generated_envs.algo.hidden_sort import HiddenSort


def four_items():
    task = HiddenSort()
    task.generate(Random(0))
    task.by_weight, task.items = ["c", "a", "d", "b"], ["a", "b", "c", "d"]
    task.known_heavier = {item: set() for item in task.items}
    return task


def test_the_budget_is_what_sorting_four_items_takes():
    assert four_items().budget == 5


def test_a_comparison_reads_the_same_either_way_round():
    assert four_items().compare("a", "c").text == four_items().compare("c", "a").text == "c is lighter than a."
    assert four_items().compare("a", "a").kind == "refused"


def test_progress_counts_pairs_that_follow_from_others():
    task = four_items()
    task.compare("c", "a")
    task.compare("d", "b")
    assert task.compare("c", "a").progress == 2 / 6
    assert task.compare("a", "d").progress == 1


def test_only_the_whole_order_is_judged():
    assert four_items().order(["c", "a", "d", "b"]).kind == "won"
    assert four_items().order(["b", "d", "a", "c"]).kind == "lost"
    assert four_items().order(["c", "a", "d"]).kind == "refused"
    assert four_items().order(["c", "a", "d", "d"]).kind == "refused"
