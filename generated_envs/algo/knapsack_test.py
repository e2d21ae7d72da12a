from itertools import combinations
from random import Random

from .knapsack import Knapsack, best_by_tags, total


def five_items(appraised="", level=1):
    """By tags, a and c are best at 75. But a is nearly worthless, so b with c, or e alone, is best at 54."""
    task = Knapsack(level)
    task.generate(Random(0))
    task.items, task.capacity = ["a", "b", "c", "d", "e"], 5
    task.weights = {"a": 3, "b": 3, "c": 2, "d": 2, "e": 5}
    task.prices = {"a": 50, "b": 30, "c": 25, "d": 20, "e": 54}
    task.values = {"a": 10, "b": 30, "c": 24, "d": 20, "e": 54}
    task.loads, task.needed = best_by_tags(task.weights, task.prices, 5), ["a", "b", "c"]
    for item in appraised:
        task.appraise(item)
    return task


def test_an_item_is_appraised_once_and_then_noted():
    task = five_items()
    assert "worth" not in task.notes().text
    assert task.appraise("a").text == "Item a (weight 3, tag 50) is worth 10."
    assert task.appraise("a").kind == "refused"
    assert "a: weight 3, tag 50, worth 10\nb: weight 3, tag 30\n" in task.notes().text


def test_any_proved_load_wins_even_at_full_capacity():
    assert five_items("abc").pack(["c", "b"]).kind == "won"
    assert five_items("ace").pack(["e"]).kind == "won"


def test_a_best_load_loses_while_another_could_be_worth_more():
    assert five_items("bc").pack(["b", "c"]).kind == "lost"
    assert five_items("ae").pack(["e"]).kind == "lost"


def test_an_unappraised_item_is_refused():
    assert five_items("ab").pack(["b", "c"]).kind == "refused"


def test_an_inferior_or_overweight_load_loses():
    assert five_items("abcd").pack(["a", "c"]).kind == "lost"
    assert five_items("abcd").pack(["b", "d"]).kind == "lost"
    outcome = five_items("abcd").pack(["b", "c", "d"])
    assert outcome.kind == "lost"
    assert "too heavy" in outcome.text


def test_a_repeated_item_is_refused():
    assert five_items("c").pack(["c", "c"]).kind == "refused"


def test_progress_is_the_share_of_the_proof():
    task = five_items()
    assert task.appraise("d").progress == 0
    assert task.appraise("a").progress == task.notes().progress == 1 / 3


def test_the_shortlist_holds_the_loads_with_the_highest_tags():
    task = Knapsack(5)
    task.generate(Random(0))
    loads = [load for size in range(len(task.items) + 1) for load in combinations(task.items, size)]
    tags = sorted(
        (total(task.prices, load) for load in loads if total(task.weights, load) <= task.capacity), reverse=True
    )
    assert [total(task.prices, load) for load in task.loads] == tags[: len(task.loads)]


def test_the_budget_covers_any_order_of_appraisal():
    for seed in range(20):
        task, rng = Knapsack(1 + seed % 10), Random(seed)
        task.generate(rng)
        while True:
            worths = [total(task.prices | task.appraised, load) for load in task.loads]
            load = task.loads[worths.index(max(worths))]
            if not (unknown := [item for item in load if item not in task.appraised]):
                break
            assert task.appraise(rng.choice(unknown)).kind != "lost"
        assert len(task.appraised) <= task.budget
        assert task.pack(load).kind == "won"


def test_generated_values_keep_to_the_rules():
    for level in (1, 5, 10):
        task = Knapsack(level)
        task.generate(Random(level))
        assert task.budget < len(task.items)
        assert all(1 <= task.values[item] <= task.prices[item] for item in task.items)


def test_from_level_8_an_appraisal_outside_the_leading_loads_loses():
    assert "leading load" in five_items(level=8).goal()
    assert "leading load" not in five_items(level=7).goal()
    assert five_items(level=7).appraise("b").kind != "lost"
    assert five_items(level=8).appraise("b").kind == "lost"
    assert five_items("a", level=8).appraise("b").kind != "lost"
    assert five_items("a", level=8).appraise("e").kind == "lost"


def test_loads_that_tie_both_lead():
    for item in "be":
        assert five_items("ac", level=8).appraise(item).kind != "lost"


def test_price_tags_do_not_hide_the_reply_tags():
    assert five_items().tags == Knapsack.tags
