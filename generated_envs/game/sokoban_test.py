from random import Random

from .sokoban import EXACT, Sokoban, every_pull, hardest_start


def room(*rows):
    """A room of 4 by 4 cells inside its outer wall, so that the first symbol lies at row 2, column 2."""
    task = Sokoban(1)
    task.generate(Random(0))
    grid = {(row, column): symbol for row, line in enumerate(rows, 2) for column, symbol in enumerate(line, 2)}
    task.floor = [cell for cell, symbol in grid.items() if symbol != "#"]
    task.targets = [cell for cell, symbol in grid.items() if symbol in "*+ABCD"]
    task.boxes = {symbol.lower(): cell for cell, symbol in grid.items() if symbol.isalpha()}
    task.player = next(cell for cell, symbol in grid.items() if symbol in "@+")
    task.start_distance, task.budget = 2, 5
    return task


def test_a_push_moves_the_box_and_leaves_the_player_where_it_stood():
    task = room("....", ".a..", "..*.", "@...")
    assert "3| # . @ a . #" in task.push("a", "right").text
    assert (task.boxes, task.player) == ({"a": (3, 4)}, (3, 3))
    assert task.push("a", "down").kind == "won"


def test_walls_and_boxes_block_a_push():
    task = room("@ab.", "....", "..**", "....")
    for direction in ("up", "right"):
        outcome = task.push("a", direction)
        assert outcome.kind == "refused"
        assert "blocked" in outcome.text
    assert (task.boxes, task.player) == ({"a": (2, 3), "b": (2, 4)}, (2, 2))


def test_the_cell_behind_the_box_must_be_reachable():
    task = room(".#..", "@a.*", ".#..", ".#..")
    outcome = task.push("a", "left")
    assert outcome.kind == "refused"
    assert outcome.text == "You cannot reach the cell behind that box. Legal pushes: a right."
    assert task.options().text.endswith("Legal pushes: a right.")


def test_having_no_push_left_loses():
    assert room(".a@.", "....", "...*", "....").push("a", "left").kind == "lost"


def test_the_last_push_of_the_budget_must_finish():
    for direction, kind in (("right", "won"), ("down", "lost")):
        task = room("....", ".a*.", "....", "@...")
        task.budget = 1
        assert task.push("a", direction).kind == kind


def test_every_box_needs_a_target_and_shows_a_capital_on_one():
    task = room("....", "@a*.", ".b*.", "....")
    outcome = task.push("a", "right")
    assert outcome.kind not in ("won", "lost", "refused")
    assert "3| # . @ A . #" in outcome.text
    assert "Boxes on targets: 1 of 2." in outcome.text
    assert task.push("b", "right").kind == "won"


def test_pushing_back_and_forth_earns_nothing():
    task = room("....", ".a..", "..*.", "@...")
    assert [task.push("a", way).progress for way in ("right", "left", "right")] == [0.5, 0, 0.5]


def test_the_full_search_counts_the_fewest_pushes():
    corridor = [(2, column) for column in range(2, 7)]
    assert [len(layer) for layer in every_pull(corridor, [(2, 2)])] == [1, 1, 1, 1]
    score, start, searched = hardest_start(corridor, [(2, 2)])
    assert (score, searched) == (3, 4)
    assert start.plan == (((2, 5), "left"), ((2, 4), "left"), ((2, 3), "left"))


def test_only_an_evolved_room_claims_an_exact_budget():
    for level in (10, 11):
        task = Sokoban(level)
        task.generate(Random(0))
        assert (EXACT in task.goal()) == (level > 10)
    assert task.budget == len(hardest_start(task.floor, task.targets)[1].plan)
