from random import Random

from gymverse_envs.toolkit import cell_mask

from .peg_solitaire import Board, PegSolitaire, jumps_on, luck, name_of, wins_tidily


def board(*rows, target="b1"):
    """The top rows of a 4x4 frame. The rest has no holes."""
    task = PegSolitaire(1)
    task.generate(Random(0))
    symbols = {(r, c): symbol for r, row in enumerate(rows, 1) for c, symbol in enumerate(row, 1) if symbol != "#"}
    task.holes = {name_of(cell): cell for cell in symbols}
    task.pegs = cell_mask(cell for cell, symbol in symbols.items() if symbol == "o")
    task.target = task.holes[target]
    return task


def test_a_jump_moves_one_peg_and_removes_the_other():
    assert board("oo.o", "#..#").jump("a1", "right").text.splitlines() == [
        "The peg at b1 is removed. Target hole: b1. Pegs left: 2.",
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
    assert board(".", "o", "o", target="a1").jump("a3", "up").kind == "won"


def test_a_peg_in_the_target_is_not_enough_while_others_are_left():
    task = board("oo.o", target="c1")
    assert task.jump("a1", "right").kind not in ("won", "lost", "refused")


def test_illegal_jumps_are_refused_and_change_nothing():
    task = board("ooo.", ".o.#", "####")
    before = task.opening()
    empty_start, nothing_to_jump = ("d1", "left"), ("a1", "down")
    full_landing, no_hole, off_the_board = ("a1", "right"), ("b1", "down"), ("b1", "left")
    for move in (empty_start, nothing_to_jump, full_landing, no_hole, off_the_board):
        assert task.jump(*move).kind == "refused"
    assert task.opening() == before


def test_a_dead_end_loses():
    assert board("oo.#", target="a1").jump("a1", "right").kind == "lost"
    assert board("oo.#", "o###").jump("a1", "right").kind == "lost"


def test_a_cleared_board_brings_the_next_and_only_the_last_wins():
    task = board("oo.o")
    task.level = PegSolitaire.levels.at(10)
    task.waiting = [Board(task.holes, cell_mask([(1, 1), (1, 2)]), (1, 3))]
    task.jump("a1", "right")
    assert task.jump("d1", "left").text.startswith(
        "The board is cleared. Here is the next. Target hole: c1. Pegs left: 2."
    )
    assert task.jump("a1", "right").kind == "won"


def test_luck_is_the_chance_that_random_jumps_win():
    task = board(".oo.", target="a1")
    assert luck(task.pegs, cell_mask([task.target]), jumps_on(task.holes.values(), task.target)) == 0.5


def test_tidy_play_wins_a_plain_row_but_no_board_of_level_ten():
    hard = PegSolitaire(10)
    hard.generate(Random(0))
    for task, wins in ((board("oo.o"), True), (hard, False)):
        jumps = jumps_on(task.holes.values(), task.target)
        assert wins_tidily(task.pegs, cell_mask([task.target]), jumps, 8) == wins
