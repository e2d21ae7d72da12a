from itertools import combinations
from random import Random

from generated_envs.algo.hidden_sort import HiddenSort


def four_items():
    task = HiddenSort()
    task.generate(Random(0))
    task.by_weight, task.items = ["c", "a", "d", "b"], ["a", "b", "c", "d"]
    task.known_heavier = {item: set() for item in task.items}
    return task


def test_the_budget_is_the_worst_case_of_binary_insertion():
    task = HiddenSort(1)
    task.generate(Random(0))
    assert (len(task.items), task.budget) == (5, 8)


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


def contrary(seed=0):
    task = HiddenSort(7)
    task.generate(Random(seed))
    return task


def test_a_contrary_answer_goes_the_way_that_settles_less():
    task = contrary()
    first, second, third = task.by_weight[:3]
    assert task.compare(first, second).text == f"{first} is lighter than {second}."
    assert task.compare(second, third).text == f"{third} is lighter than {second}."


def test_contrary_answers_all_fit_one_order():
    for seed in range(10):
        task, rng = contrary(seed), Random(seed)
        answers = [task.compare(*rng.sample(task.items, 2)).text.rstrip(".").split() for _ in range(60)]
        assert all(task.by_weight.index(words[0]) < task.by_weight.index(words[-1]) for words in answers)


def test_a_contrary_level_says_so_and_takes_only_a_proved_order():
    task = contrary()
    assert "follows from the answers" in task.goal()
    assert "follows from the answers" not in four_items().goal()
    assert task.order(list(task.by_weight)).kind == "lost"
    for pair in combinations(task.items, 2):
        task.compare(*pair)
    assert task.order(task.by_weight[::-1]).kind == "lost"
    assert task.order(list(task.by_weight)).kind == "won"
