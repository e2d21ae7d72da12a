from itertools import combinations
from random import Random

from .ledger import INSPECTION_COST, Ledger, total_of


def accounts():
    """b22 is doubled, d44 is missing, and c33 is outstanding and hides the doubling from the raw balances."""
    task = Ledger(1)
    task.generate(Random(0))
    task.bank = [(1, "a11", 50), (2, "b22", -20), (3, "d44", 35)]
    task.books = [(1, "a11", 50), (2, "b22", -20), (2, "c33", 20), (2, "b22", -20)]
    task.outstanding, task.faulty, task.seen = [(2, "c33", 20)], ["b22", "d44"], ["c33"]
    return task


def test_balances_are_cumulative():
    task = accounts()
    assert task.balance(1).text == "End of day 1: books 50, bank 50."
    assert task.balance(2).text == "End of day 2: books 30, bank 30."
    assert task.balance(3).text == "End of day 3: books 30, bank 65."
    assert task.opening() == "Closing balances: books 30, bank 65."


def test_inspecting_shows_both_sides_and_makes_references_known():
    task = accounts()
    assert task.inspect(2).text == "Day 2.\nBooks: b22 -20, c33 +20, b22 -20.\nBank: b22 -20."
    assert task.inspect(3).text == "Day 3.\nBooks: nothing.\nBank: d44 +35."
    assert task.seen == ["b22", "c33", "d44"]


def test_a_posting_counts_from_the_day_of_its_reference():
    task = accounts()
    assert task.post("d44", 35).text == "d44 now totals +35 in the books. Closing balances: books 65, bank 65."
    assert task.balance(2).text == "End of day 2: books 30, bank 30."
    assert task.balance(3).text == "End of day 3: books 65, bank 65."


def test_correcting_every_reference_wins_even_in_several_steps():
    task = accounts()
    task.post("b22", 20)
    task.post("d44", 40)
    assert task.share_corrected() == 0.5
    task.post("d44", -5)
    assert task.close().kind == "won"


def test_an_error_left_or_a_lump_entry_loses():
    assert accounts().close().kind == "lost"
    task = accounts()
    task.post("d44", 55)
    assert task.close().kind == "lost"


def test_posting_to_a_correct_reference_loses():
    assert accounts().post("a11", 5).kind == "lost"
    assert accounts().post("c33", -20).kind == "lost"
    task = accounts()
    task.post("b22", 20)
    assert task.post("b22", 1).kind == "lost"


def test_amounts_out_of_range_are_refused():
    task = accounts()
    for amount in (0, 100000, -100000):
        assert task.post("b22", amount).kind == "refused"


def test_no_set_of_errors_cancels_out():
    for seed in range(10):
        task = Ledger(10)
        task.generate(Random(seed))
        errors = [total_of(task.books, code) - total_of(task.bank, code) for code in task.faulty]
        assert len(errors) == 7
        assert all(sum(subset) for size in range(1, 8) for subset in combinations(errors, size))


def test_the_budget_lets_few_days_be_inspected():
    for level in range(1, 11):
        task = Ledger(level)
        task.generate(Random(0))
        assert task.budget // INSPECTION_COST <= len(task.days) / 4
