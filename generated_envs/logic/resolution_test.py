from random import Random

from .resolution import Resolution, prove, read_clause


def puzzle(held=("p q", "p ~q", "~p r", "~p ~q")):
    """The first two clauses give p, which opens the clause that makes the whole set contradictory."""
    task = Resolution(3)
    task.generate(Random(0))
    task.held = [read_clause(text) for text in held]
    task.sealed = [(min(read_clause("p")), [read_clause("~p ~r")])]
    task.budget = 5
    return task


def test_a_resolvent_holds_all_the_other_literals():
    outcome = puzzle().resolve(2, 3)
    assert (outcome.text, outcome.progress) == ("5: ~q r", 0)
    assert puzzle().resolve(3, 2).text == "5: ~q r"


def test_a_pair_must_clash_on_exactly_one_letter():
    task = puzzle()
    for first, second in [(1, 1), (3, 4), (1, 4)]:
        assert task.resolve(first, second).kind == "refused"
    assert len(task.held) == 4


def test_a_result_must_be_new():
    task = puzzle()
    task.resolve(2, 3)
    assert task.resolve(3, 2).kind == "refused"


def test_either_sign_of_its_letter_breaks_a_seal():
    outcome = puzzle().resolve(1, 2)
    assert (outcome.text, outcome.progress) == ("5: p\nThe seal breaks:\n6: ~p ~r\nNo seal is left.", 0.5)
    assert puzzle(("~p q", "~p ~q")).resolve(1, 2).text.startswith("3: ~p\nThe seal breaks:")


def test_another_letter_leaves_the_seal_whole():
    task = puzzle()
    assert task.resolve(2, 4).text == "5: ~q"
    assert task.clauses().text == "Clauses:\n1: p q\n2: p ~q\n3: ~p r\n4: ~p ~q\n5: ~q\nNext seal: p."


def test_the_empty_clause_wins_even_on_the_last_step():
    task = puzzle()
    task.resolve(1, 2)
    assert task.resolve(3, 6).text == "7: ~p"
    task.budget = 1
    assert task.resolve(5, 7).kind == "won"


def test_spending_the_budget_without_the_empty_clause_loses():
    task = puzzle()
    task.budget = 1
    assert task.resolve(1, 2).kind == "lost"


def test_only_what_follows_can_be_proved():
    clauses, letter = puzzle().held, min(read_clause("p"))
    assert list(prove(clauses, letter))[-1] == read_clause("p")
    assert prove(clauses, -letter) == prove(clauses, 0) == {}
