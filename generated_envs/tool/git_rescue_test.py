from random import Random

from .git_rescue import GitRescue, luck, pack, safe_steps, shortest_ways


def repository():
    """Only api is wrong. Picking a111 fixes it but breaks db, which reverting b222 restores. c333 touches frozen ui."""
    task = GitRescue(1)
    task.generate(Random(0))
    task.tree, task.required = {"api": 1, "db": 1, "ui": 1}, {"api": 2, "db": 1, "ui": 1}
    task.frozen = ["ui"]
    task.commits = {
        "a111": {"api": (1, 2), "db": (1, 2)},
        "b222": {"db": (1, 2)},
        "c333": {"api": (1, 2), "ui": (1, 3)},
    }
    task.branch_of = {"a111": "feature", "b222": "main", "c333": "hotfix"}
    task.left = shortest_ways(safe_steps(task.commits, task.frozen), pack(task.tree), pack(task.required))
    return task


def test_log_and_show_describe_commits():
    task = repository()
    assert task.log("db").text == "Log of db:\na111 (feature): v1 -> v2; also api\nb222 (main): v1 -> v2"
    assert task.show("c333").text == "c333: api v1 -> v2, ui v1 -> v3"


def test_a_repair_may_break_a_file_and_restore_it():
    task = repository()
    outcome = task.pick("a111")
    assert (outcome.text, outcome.progress) == ("Main: api=v2 db=v2 ui=v1", 0.5)
    assert task.revert("b222").progress == 1
    assert task.push().kind == "won"


def test_a_conflict_or_an_unknown_id_changes_nothing():
    task = repository()
    task.pick("b222")
    outcome = task.pick("a111")
    assert outcome.kind == "refused"
    assert "db is v2, but this needs v1" in outcome.text
    assert task.revert("a111").kind == "refused"
    assert [act("ffff").kind for act in (task.show, task.pick, task.revert)] == ["refused"] * 3
    assert task.tree == {"api": 1, "db": 2, "ui": 1}


def test_a_commit_can_be_used_both_ways_and_again():
    task = repository()
    task.pick("a111")
    assert task.revert("a111").progress == 0
    assert task.pick("a111").progress == 0.5


def test_pushing_a_wrong_file_loses():
    assert repository().push().kind == "lost"
    task = repository()
    task.pick("a111")
    assert task.push().kind == "lost"


def test_changing_a_frozen_file_loses_even_if_it_is_restored():
    task = repository()
    task.pick("c333")
    task.revert("c333")
    task.pick("a111")
    assert task.revert("b222").progress == 0
    assert task.tree == task.required
    assert task.push().kind == "lost"


def test_luck_is_the_share_of_first_moves_that_lead_on():
    task = repository()
    assert sorted(task.left.values()) == [0, 1, 2]
    assert luck(safe_steps(task.commits, task.frozen), task.left, pack(task.tree)) == 0.5


def test_the_budget_is_the_length_of_a_shortest_way():
    for level in (1, 5, 10):
        task = GitRescue(level)
        task.generate(Random(level))
        start = pack(task.tree)
        assert shortest_ways(safe_steps(task.commits, task.frozen), start, pack(task.required))[start] == task.budget
