from random import Random

from .spreadsheet import Spreadsheet, fitting, read_formula, write_formula


def sheet():
    """b1 should be a1 + a2, but a sign was flipped. The total is b1 + b2, and inherits the error."""
    task = Spreadsheet(1)
    task.generate(Random(0))
    task.inputs = {"a1": 1, "a2": 10, "a3": 100}
    task.originals = {
        "b1": [("a1", 1), ("a2", 1)],
        "b2": [("a2", 1), ("a3", 1)],
        "b3": [("a1", -1), ("a3", 1)],
        "total": [("b1", 1), ("b2", 1)],
    }
    task.correct = task.inputs | {"b1": 11, "b2": 110, "b3": 99, "total": 121}
    task.formulas = task.originals | {"b1": [("a1", 1), ("a2", -1)]}
    task.faulty = ["b1"]
    return task


def test_an_audit_shows_the_current_formula_and_both_values():
    task = sheet()
    assert task.audit("total").text == "total = b1 + b2; now 101, should be 121."
    assert task.audit("b1").text == "b1 = a1 - a2; now -9, should be 11."
    assert task.audit("b2").text == "b2 = a2 + a3; now 110, should be 110."


def test_a_repair_recalculates_the_sheet_and_wins_in_any_order():
    task = sheet()
    assert task.rewrite("b1", "A2+a1").text == "Now b1 is 11. The total is 121."
    assert task.view().text == "a1=1 b1=11\na2=10 b2=110\na3=100 b3=99\ntotal=121"
    assert task.submit().kind == "won"


def test_an_unrepaired_sheet_or_a_forced_total_loses():
    task = sheet()
    assert task.submit().kind == "lost"
    task = sheet()
    assert task.rewrite("total", "b2 + a1 + a2").text.endswith("The total is 121.")
    assert task.submit().kind == "lost"


def test_changing_a_sound_cell_cancels_progress_and_loses():
    task = sheet()
    assert task.rewrite("b1", "a1 + a2").progress == 1
    assert task.rewrite("b3", "a1 + a3").progress == 0
    assert task.submit().kind == "lost"


def test_bad_formulas_are_refused_and_change_nothing():
    task = sheet()
    before = dict(task.formulas)
    for formula in ("11", "a1", "a1 + 10", "a1 * a2", "a1 + a9", "a1 + b2", "a1 + total", "a1 + a2 + a3 - a1"):
        assert task.rewrite("b1", formula).kind == "refused"
    assert task.formulas == before


def test_a_repair_must_undo_exactly_the_stated_number_of_slips():
    values = {f"a{row}": 10**row for row in range(1, 7)}
    formula, target = read_formula("a1 + a3 + a6"), -10 + 10_000 + 1_000_000
    assert fitting(formula, values, target, 2) == [read_formula("-a1 + a4 + a6")]
    assert fitting(formula, values, target, 1) == fitting(formula, values, target, 3) == []


def test_long_formulas_have_several_slips_and_can_be_restored():
    task = Spreadsheet(13)
    task.generate(Random(0))
    assert "not one slip but 3" in task.goal()
    for cell in task.faulty:
        assert len(set(task.originals[cell]) - set(task.formulas[cell])) == 3
        assert task.rewrite(cell, write_formula(task.originals[cell]) + " + a1").kind == "refused"
        task.rewrite(cell, write_formula(task.originals[cell]))
    assert task.submit().kind == "won"
