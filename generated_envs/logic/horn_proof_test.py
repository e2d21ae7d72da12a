from random import Random

from generated_envs.logic.horn_proof import HornProof


def small_proof():
    """g follows from a and b, and b from a. Rule 3 needs the false f."""
    task = HornProof()
    task.generate(Random(0))
    task.rules = {1: ("b", ["a"]), 2: ("g", ["a", "b"]), 3: ("g", ["f"])}
    task.target, task.proof, task.true, task.mentioned = "g", ["g", "b"], {"a"}, ["a", "f", "g"]
    return task


def test_a_lookup_shows_the_rules_for_a_fact_and_no_others():
    task = small_proof()
    assert task.lookup("g").text == "2: a & b -> g\n3: f -> g"
    assert (task.seen_rules, task.mentioned) == ([2, 3], ["a", "b", "f", "g"])
    assert task.lookup("f").text == "No rule leads to f."


def test_a_rule_needs_all_its_premises():
    task = small_proof()
    assert [task.apply(rule).kind for rule in (2, 3)] == ["lost", "lost"]
    assert task.true == {"a"}


def test_deriving_the_goal_wins():
    task = small_proof()
    assert task.apply(1).kind == "played"
    assert task.apply(2).kind == "won"


def test_no_false_fact_can_be_derived():
    for seed in range(50):
        task = HornProof(7)
        task.generate(Random(seed))
        for _ in task.rules:
            task.true |= {result for result, premises in task.rules.values() if task.true.issuperset(premises)}
        assert task.target in task.true
        assert task.true.isdisjoint(task.false)


def test_only_the_false_list_tells_the_first_rules_apart():
    for seed in range(50):
        task = HornProof(1)
        task.generate(Random(seed))
        bodies = [premises for result, premises in task.rules.values() if result == task.target]
        assert [len(body) for body in bodies] == [3] * 7
        assert sum(len(task.true.intersection(body)) == 1 for body in bodies) == 4
        assert sum(len(set(body) - set(task.mentioned)) == 2 for body in bodies) == 4
        assert sum(set(body).isdisjoint(task.false) for body in bodies) == 1
