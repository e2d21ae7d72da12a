from random import Random

from .gridlock import Gridlock, Layout, blind_chance, explore, read_park, sides_needed, solve

BOARD = """\
1| . . . .
2| X X A .
3| . . A #
4| . B B ."""


def car_park():
    """A blocks X and B blocks A, so a win takes four slides."""
    task = Gridlock(1)
    task.generate(Random(0))
    task.level.size = 4
    task.floor, task.finish, task.vehicles = read_park(BOARD)
    task.start, task.budget = tuple(task.vehicles.values()), 6
    return task


def test_a_slide_moves_one_vehicle_one_cell():
    task = car_park()
    assert task.opening().endswith(BOARD)
    assert task.slide("A", "up").text.endswith("1| . . A .\n2| X X A .\n3| . . . #\n4| . B B .")


def test_vehicles_edges_and_sideways_moves_are_refused():
    task = car_park()
    for vehicle, direction in [("X", "right"), ("X", "left"), ("X", "up"), ("A", "down"), ("A", "left")]:
        assert task.slide(vehicle, direction).kind == "refused"
    assert "It can slide up." in task.slide("A", "down").text
    assert task.opening().endswith(BOARD)


def test_a_pillar_blocks_the_way():
    task = car_park()
    task.floor, task.finish, task.vehicles = read_park(BOARD.replace(". B B .", ". B B #"))
    assert task.slide("B", "right").kind == "refused"


def test_reaching_the_edge_wins_even_on_the_last_slide():
    task = car_park()
    task.slide("B", "left")
    task.slide("A", "down")
    task.slide("X", "right")
    task.budget = 1
    assert task.slide("X", "right").kind == "won"


def test_a_last_slide_that_does_not_win_loses():
    task = car_park()
    task.budget = 1
    assert task.slide("B", "left").kind == "lost"


def test_shuffling_back_and_forth_earns_nothing():
    task = car_park()
    assert [task.slide("B", way).progress for way in ("left", "right", "left")] == [0.25, 0, 0.25]


def test_looking_lists_the_vehicles_and_changes_nothing():
    task = car_park()
    assert "A (up-down): (2, 3) (3, 3)" in task.look().text
    assert task.opening().endswith(BOARD)


def test_the_solver_takes_the_shortest_way():
    assert list(solve(BOARD)) == ["slide B left", "slide A down", "slide X right", "slide X right"]


def errand_park():
    """B must visit the left edge, and then the right one."""
    task = car_park()
    task.errands, task.budget = ((2, task.vehicles["B"] >> 1), (2, task.vehicles["B"] << 1)), 20
    return task


def test_errands_count_only_in_order():
    task = errand_park()
    assert task.goal().endswith("Errands: B to (4, 1) (4, 2); B to (4, 3) (4, 4).")
    assert task.slide("B", "right").text.endswith("Next errand: B to (4, 1) (4, 2).")
    task.slide("B", "left")
    assert task.slide("B", "left").text.endswith("Next errand: B to (4, 3) (4, 4).")


def test_the_right_edge_does_not_win_while_an_errand_is_left():
    task = errand_park()
    for vehicle, direction in [("B", "left"), ("A", "down"), ("X", "right"), ("X", "right")]:
        assert task.slide(vehicle, direction).kind not in ("won", "lost", "refused")


def test_the_solver_runs_the_errands_by_the_shortest_way():
    task = errand_park()
    outcomes = [task.slide(*move.split()[1:]) for move in solve(f"{task.goal()}\n{task.opening()}")]
    assert (len(outcomes), outcomes[-1].kind) == (8, "won")


def test_a_side_is_needed_only_if_every_shortest_win_slides_another_vehicle_that_way():
    for board, needed in [(BOARD, {"left"}), (BOARD.replace(". B B .", "B B . ."), set())]:
        floor, finish, vehicles = read_park(board)
        layout = explore(floor, tuple(vehicles.values()))
        assert sides_needed(layout, layout.distances(finish))(0) == needed


def test_level_one_needs_slides_to_both_sides():
    task = Gridlock(1)
    task.generate(Random(0))
    assert {"left", "right"} <= {move.split()[2] for move in solve(task.opening()) if move.split()[1] != "X"}


def test_a_blind_player_moves_the_blocker_first_and_else_trusts_to_luck():
    chances = []
    for board in (BOARD.replace("1| . . . .", "1| . . # ."), BOARD.replace(". B B .", "B B . ."), BOARD):
        floor, finish, vehicles = read_park(board)
        layout = explore(floor, tuple(vehicles.values()))
        chances.append(blind_chance(layout, layout.distances(finish), 0))
    assert chances == [0.5, 0.5, 0]


def test_a_hasty_search_finds_all_the_states_or_none():
    outcomes = set()
    for seed in range(30):
        task = Gridlock(1)
        task.generate(Random(seed))
        fewer = task.start[:-1]
        hasty, whole = explore(task.floor, fewer, is_hasty=True), explore(task.floor, fewer)
        assert hasty in (whole, Layout(task.floor, [], []))
        outcomes.add(hasty == whole)
    assert outcomes == {False, True}
