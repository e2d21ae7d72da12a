from random import Random

from .knapsack import Knapsack


def five_items():
    """By tags, a and c are best at 75. But a is nearly worthless, so b with c, or e alone, is best at 54."""
    task = Knapsack(1)
    task.generate(Random(0))
    task.items, task.capacity = ["a", "b", "c", "d", "e"], 5
    task.weights = {"a": 3, "b": 3, "c": 2, "d": 2, "e": 5}
    task.prices = {"a": 50, "b": 30, "c": 25, "d": 20, "e": 54}
    task.values = {"a": 10, "b": 30, "c": 24, "d": 20, "e": 54}
    task.first_bound, task.best_value = 75, 54
    return task


def test_an_item_is_appraised_once_and_then_noted():
    task = five_items()
    assert "worth" not in task.notes().text
    assert task.appraise("a").text == "Item a (weight 3, tag 50) is worth 10."
    assert task.appraise("a").kind == "refused"
    assert "a: weight 3, tag 50, worth 10\nb: weight 3, tag 30\n" in task.notes().text


def test_any_best_load_wins_even_unappraised_and_at_full_capacity():
    assert five_items().pack(["c", "b"]).kind == "won"
    assert five_items().pack(["e"]).kind == "won"


def test_an_inferior_or_overweight_load_loses():
    assert five_items().pack(["a", "c"]).kind == "lost"
    assert five_items().pack(["b", "d"]).kind == "lost"
    outcome = five_items().pack(["b", "c", "d"])
    assert outcome.kind == "lost"
    assert "too heavy" in outcome.text


def test_a_repeated_item_is_refused():
    assert five_items().pack(["c", "c"]).kind == "refused"


def test_progress_is_the_share_of_the_gap_closed():
    task = five_items()
    assert task.appraise("d").progress == 0
    assert task.appraise("a").progress == 20 / 21
    assert task.notes().progress == 20 / 21
    assert task.appraise("c").progress == 1


def test_generated_values_keep_to_the_rules():
    for level in (1, 5, 10):
        task = Knapsack(level)
        task.generate(Random(level))
        assert task.budget < len(task.items)
        assert all(1 <= task.values[item] <= task.prices[item] for item in task.items)
