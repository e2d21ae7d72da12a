from random import Random

from .water_sort import WaterSort, greed_wins, useful_pours

SOLUTION = [(1, 3), (2, 1), (2, 3), (1, 2), (1, 3)]


def rack():
    """From bottom to top, tube 1 is red blue red and tube 2 is blue red blue. Tubes 3 and 4 are empty."""
    task = WaterSort(1)
    task.generate(Random(0))
    task.colours, task.start, task.budget = ["r", "b"], ("rbr", "brb", "", ""), 10
    task.cover()
    return task


def shown(text):
    return text.split("Tubes, from bottom to top:\n")[1].splitlines()


def test_a_layer_is_hidden_until_it_has_been_on_top():
    task = rack()
    assert shown(task.opening()) == ["1: ? ? red", "2: ? ? blue", "3: empty", "4: empty"]
    assert shown(task.pour(1, 3).text) == ["1: ? blue", "2: ? ? blue", "3: red", "4: empty"]
    assert shown(task.pour(2, 1).text) == ["1: ? blue blue", "2: ? red", "3: red", "4: empty"]


def test_a_pour_moves_as_much_of_the_top_run_as_fits():
    task = rack()
    task.tubes, task.unseen = ("rbb", "rb", "r", ""), [0, 0, 0, 0]
    assert task.pour(1, 2).text.startswith("Moved 1 blue")
    assert task.tubes == ("rb", "rbb", "r", "")
    assert task.pour(2, 4).text.startswith("Moved 2 blue")
    assert task.tubes == ("rb", "r", "r", "bb")


def test_illegal_pours_are_refused_and_change_nothing():
    task = rack()
    task.pour(1, 3)
    for source, target in [(0, 4), (-1, 4), (1, 5), (10**17, 1), (1, 1), (4, 1), (1, 2), (3, 1)]:
        outcome = task.pour(source, target)
        assert outcome.kind == "refused"
        assert "pour 1 4, pour 2 1, pour 2 4, pour 3 4" in outcome.text
        assert task.tubes == ("rb", "brb", "r", "")


def test_a_restart_restores_the_layers_and_keeps_them_visible():
    task = rack()
    assert task.restart().kind == "refused"
    task.pour(1, 3)
    task.budget = 9
    assert shown(task.restart().text) == ["1: ? blue red", "2: ? ? blue", "3: empty", "4: empty"]
    assert task.budget == 9


def test_tubes_of_one_colour_must_be_full_and_the_last_pour_may_win():
    task = rack()
    for source, target in SOLUTION[:-1]:
        assert task.pour(source, target).kind not in ("won", "lost", "refused")
    assert task.tubes == ("r", "bbb", "rr", "")
    task.budget = 1
    assert task.pour(*SOLUTION[-1]).kind == "won"


def test_spending_the_budget_without_sorting_loses():
    task = rack()
    task.budget = 1
    assert task.pour(1, 3).kind == "lost"


def test_only_merging_runs_is_progress():
    task = rack()
    assert [task.pour(*move).progress for move in [(1, 3), (2, 1), (3, 4), (4, 3)]] == [0, 0.25, 0.25, 0.25]


def test_every_level_deals_tubes_of_its_own_shape():
    shapes = set()
    for complexity in range(1, 11):
        task = WaterSort(complexity)
        task.generate(Random(0))
        shapes.add((len(task.start), max(map(len, task.start))))
    assert len(shapes) == 10


def test_the_top_level_hides_only_the_bottom_layers():
    task = WaterSort(10)
    task.generate(Random(0))
    assert all(tube.rfind("?") == 0 for tube in task.masked() if tube)


def test_greed_moves_whole_runs_and_can_get_stuck():
    assert useful_pours(("rbb", "rb", "r", ""), 3) == [(0, 3), (1, 3)]
    assert greed_wins(("rbr", "brb", "", ""), 3, Random(0))
    assert not greed_wins(("rbr", "brb"), 3, Random(0))
