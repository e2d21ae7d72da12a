from random import Random

from gymverse_envs.toolkit import cell_mask

from .peg_solitaire import HABITS, PegSolitaire, jumps_on, name_of


def board(*rows, target="b1", budget=2):
    """The top rows of a 4x4 frame. The rest has no holes."""
    task = PegSolitaire(1)
    task.generate(Random(0))
    symbols = {(r, c): symbol for r, row in enumerate(rows, 1) for c, symbol in enumerate(row, 1) if symbol != "#"}
    task.holes = {name_of(cell): cell for cell in symbols}
    task.pegs = cell_mask(cell for cell, symbol in symbols.items() if symbol == "o")
    task.target, task.budget = task.holes[target], budget
    return task


def test_a_jump_moves_one_peg_and_removes_the_other():
    assert board("oo.o", "#..#").jump("a1", "right").text.splitlines() == [
        "The peg at b1 is removed. Pegs left: 2.",
        "   a b c d",
        "1| . . o o",
        "2| # . . #",
        "3| # # # #",
        "4| # # # #",
    ]


def test_one_peg_in_the_target_wins_in_any_direction():
    assert board("oo.#", target="c1").jump("a1", "right").kind == "won"
    assert board(".oo#", target="a1").jump("c1", "left").kind == "won"
    assert board("o", "o", ".", target="a3").jump("a1", "down").kind == "won"
    assert board(".", "o", "o", target="a1", budget=0).jump("a3", "up").kind == "won"


def test_a_peg_in_the_target_is_not_enough_while_others_are_left():
    task = board("oo.o", target="c1", budget=0)
    assert task.jump("a1", "right").kind not in ("won", "lost", "refused")


def test_illegal_jumps_are_refused_and_change_nothing():
    task = board("ooo.", ".o.#", "####")
    before = task.opening()
    empty_start, nothing_to_jump = ("d1", "left"), ("a1", "down")
    full_landing, no_hole, off_the_board = ("a1", "right"), ("b1", "down"), ("b1", "left")
    for move in (empty_start, nothing_to_jump, full_landing, no_hole, off_the_board):
        assert task.jump(*move).kind == "refused"
    assert (task.opening(), task.earlier) == (before, [])


def test_a_dead_end_loses_only_when_no_undo_is_left():
    for row in ("oo.#", ".oo."):
        start = "a1" if row[0] == "o" else "b1"
        assert board(row, target="a1", budget=0).jump(start, "right").kind == "lost"
        assert board(row, target="a1", budget=1).jump(start, "right").kind not in ("won", "lost", "refused")
    assert board("oo.#", "o###", budget=0).jump("a1", "right").kind == "lost"


def test_undo_restores_the_board_and_the_progress():
    task = board("oo.o")
    before = task.opening()
    assert task.undo().kind == "refused"
    assert task.jump("a1", "right").progress == 0.5
    assert task.undo().progress == 0
    assert task.opening() == before
    assert task.jump("a1", "right").progress == 0.5
    assert task.jump("d1", "left").kind == "won"


def test_greedy_play_wins_a_plain_row_but_no_board_of_level_ten():
    task = board("oo.o")
    assert task.falls_to(HABITS[0], jumps_on(task.holes.values(), task.target))
    task = PegSolitaire(10)
    task.generate(Random(0))
    assert not any(task.falls_to(habit, jumps_on(task.holes.values(), task.target)) for habit in HABITS)
