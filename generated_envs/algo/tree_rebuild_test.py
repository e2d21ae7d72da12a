from collections import Counter
from random import Random

from .tree_rebuild import TreeRebuild


def generated(level, seed=0):
    task = TreeRebuild(level)
    task.generate(Random(seed))
    return task


def small_tree():
    """The layers are 1, then 2 3, then 4 5 6, then 7 8. Node 2 has 4 and 6, 3 has 5, 6 has 7, and 5 has 8."""
    task = generated(1)
    task.parents = {2: 1, 3: 1, 4: 2, 5: 3, 6: 2, 7: 6, 8: 5}
    return task


def test_a_distance_counts_the_edges_on_the_path():
    task = small_tree()
    assert task.distance(7, 6).text == "Nodes 7 and 6 are 1 edge apart."
    assert task.distance(7, 4).text == "Nodes 7 and 4 are 3 edges apart."
    assert task.distance(5, 7).text == "Nodes 5 and 7 are 5 edges apart."
    assert task.distance(7, 8).text == "Nodes 7 and 8 are 6 edges apart."
    assert task.distance(1, 8).text == "Nodes 1 and 8 are 3 edges apart."
    assert task.distance(4, 4).kind == "refused"


def test_only_the_exact_parents_win():
    assert small_tree().answer([1, 1, 2, 3, 2, 6, 5]).kind == "won"
    assert small_tree().answer([1, 1, 2, 3, 2, 4, 5]).kind == "lost"
    assert small_tree().answer([1, 1, 3, 2, 3, 6, 5]).kind == "lost"


def test_an_answer_that_does_not_fit_the_layers_is_refused():
    for parents in ([1, 1, 2, 3, 2, 6], [1, 1, 2, 3, 2, 6, 5, 5], [1, 1, 2, 3, 2, 6, 3], [1, 2, 2, 3, 2, 6, 5]):
        assert small_tree().answer(parents).kind == "refused"


def test_progress_counts_the_nodes_with_one_possible_parent_left():
    task = small_tree()
    assert task.distance(2, 1).progress == 0
    assert task.distance(7, 5).progress == 0  # either 4 or 6
    assert task.distance(4, 7).progress == 1 / 5
    assert task.distance(7, 4).progress == 1 / 5
    assert task.distance(8, 4).progress == 2 / 5


def test_the_opening_does_not_depend_on_the_tree():
    assert generated(5, seed=1).goal() == generated(5, seed=2).goal()
    assert "Layer 3: 4 5 6\nLayer 4: 7 8\n" in generated(1).goal()


def test_trees_are_binary_and_the_budget_is_the_worst_case_of_halving():
    assert [generated(level).budget for level in (1, 10, 20)] == [5, 78, 235]
    for level in range(1, 21):
        task = generated(level, seed=level)
        assert task.budget < task.level.turns
        assert list(task.parents) == task.nodes[1:]
        assert max(Counter(task.parents.values()).values()) <= 2
