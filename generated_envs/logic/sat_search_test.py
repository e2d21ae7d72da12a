from itertools import product
from random import Random

from .sat_search import SatSearch, walk_wins


def puzzle():
    """Only a=true, b=true, c=false satisfies these clauses. Everything starts false."""
    task = SatSearch(1)
    task.generate(Random(0))
    task.variables = ["a", "b", "c"]
    task.clauses = [["a", "b"], ["!a", "b"], ["a", "!b"], ["!a", "!b", "!c"]]
    task.values = {"a": False, "b": False, "c": False}
    task.seen = [0]
    return task


def test_only_the_first_violated_clause_is_shown():
    task = puzzle()
    task.clauses.append(["b", "c"])
    assert task.opening() == "Values: a=false b=false c=false.\nViolated: a | b."
    assert task.flip(["a"]).text == "Values: a=true b=false c=false.\nViolated: !a | b."


def test_one_move_flips_several_variables():
    task = puzzle()
    assert task.flip(["c", "a", "b"]).text.endswith("Violated: !a | !b | !c.")
    outcome = task.flip(["c"])
    assert outcome.text == "Values: a=true b=true c=false.\nNo clause is violated."
    assert outcome.progress == 1


def test_a_repeated_name_is_refused_and_changes_nothing():
    task = puzzle()
    assert task.flip(["a", "b", "a"]).kind == "refused"
    assert task.values == {"a": False, "b": False, "c": False}


def test_each_new_clause_is_progress():
    task = puzzle()
    assert task.flip(["a"]).progress == 1 / 4
    assert task.flip(["a", "b"]).progress == 2 / 4


def test_a_move_that_leaves_a_shown_clause_violated_loses():
    assert puzzle().flip(["c"]).kind == "lost"
    task = puzzle()
    assert [task.flip(["a"]).kind for _ in range(2)] == ["played", "lost"]


def test_only_a_satisfying_assignment_wins():
    assert puzzle().submit().kind == "lost"
    for names, kind in ((["a"], "lost"), (["a", "b", "c"], "lost"), (["a", "b"], "won")):
        task = puzzle()
        task.flip(names)
        assert task.submit().kind == kind


def test_a_generated_formula_has_one_solution_and_needs_every_clause():
    for level, seed in product((1, 2, 3), range(5)):
        task = SatSearch(level)
        task.generate(Random(seed))
        assert task.violated()
        assert task.budget == len(task.clauses)
        violations = []
        for values in product((False, True), repeat=len(task.variables)):
            task.values = dict(zip(task.variables, values, strict=True))
            violations.append(task.violated())
        assert violations.count([]) == 1
        assert all([index] in violations for index in range(len(task.clauses)))


def test_a_walk_loses_when_it_undoes_a_repair():
    patterns = [(0b011, 0b000), (0b101, 0b001), (0b101, 0b101)]  # a | b, !a | c and !a | !c
    assert not walk_wins(patterns, 0, [1, 2, 4], "stalest")
    assert walk_wins(patterns, 0, [2, 1, 4], "stalest")
