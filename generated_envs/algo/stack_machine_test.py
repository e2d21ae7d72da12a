from itertools import permutations, product
from random import Random

from .stack_machine import LONGEST, OPERATIONS, StackMachine, search, value

RIGHT = "p2 p2 sub p0 p2 mul".split()
WRONG = "p2 p2 add p0 p2 mul".split()


def machine():
    """From a b c, the new digits are d = a - b and then d * c. The first test also fits d = a + b."""
    task = StackMachine(1)
    task.generate(Random(0))
    task.tests = [[3, 5, 0, 8, 0], [7, 2, 3, 5, 5]]
    return task


def test_any_program_that_gives_the_expected_stacks_wins():
    assert machine().run(RIGHT).kind == "won"
    assert machine().run("p2 p2 sub p1 p1 mul".split()).kind == "won"
    assert machine().run([*RIGHT, "p0"]).kind != "won"


def test_a_failed_run_shows_the_first_test_that_fails():
    assert machine().run(WRONG).text == "Test 2 failed. Start: 7 2 3. Expected: 7 2 3 5 5. Got: 7 2 3 9 7."
    assert machine().run(["sub"]).text == "Test 1 failed. Start: 3 5 0. Expected: 3 5 0 8 0. Got: 3 5."


def test_a_check_uses_only_shown_tests_and_cannot_win():
    task = machine()
    assert task.check(RIGHT).kind == "refused"
    task.run(WRONG)
    outcome = task.check(RIGHT)
    assert outcome.text == "Test 2 passed. Start: 7 2 3. Expected: 7 2 3 5 5. Got: 7 2 3 5 5."
    assert outcome.kind != "won"


def test_a_program_that_breaks_a_limit_is_refused():
    task = machine()
    for program in (["p3"], ["add"] * 3, ["p0"] * 18, ["p0", "add"] * 21):
        assert task.run(program).kind == "refused"
    assert task.shown == []
    assert "Instruction 2 (p4)" in task.run(["p0", "p4"]).text
    assert task.run(["p0"] * 17).kind != "refused"


def test_the_last_run_must_pass():
    for program, kind in ((RIGHT, "won"), (WRONG, "lost")):
        task = machine()
        task.budget = 1
        assert task.run(program).kind == kind


def test_progress_is_the_best_share_of_digits_that_are_always_right():
    task = machine()
    assert [task.run(program).progress for program in (WRONG, RIGHT[:3], RIGHT[:3], WRONG)] == [0, 0.5, 0.5, 0.5]


def test_the_search_finds_exactly_the_long_formulas_that_fit():
    tests = [[3, 5, 0, 8, 7, 4], [7, 2, 3, 5, 6, 0]]
    for operations in (3, 4):
        every = [
            (first, tuple(zip(words, others, strict=True)))
            for first, *others in permutations(range(5), operations + 1)
            for words in product(OPERATIONS, repeat=operations)
            if first < others[0] or words[0] == "sub"
        ]
        fit = [formula for formula in every if all(value(formula, test) == test[5] for test in tests)]
        assert fit
        assert sorted(search(tests, 5, operations)) == sorted(fit)


def test_the_formulas_of_every_level_fit_in_one_program():
    for level in map(StackMachine.levels.at, range(1, 21)):
        assert level.new_digits * (2 * level.operations + 1) <= LONGEST
