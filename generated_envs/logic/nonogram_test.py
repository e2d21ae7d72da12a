from random import Random

from .nonogram import Nonogram, forced


def corner():
    """Only the clues of rows 1 and 2 start open, and two painted cells open another."""
    task = Nonogram(1)
    task.generate(Random(0))
    task.hide(["bbb", "bww", "bwb"])
    task.open_at_start, task.cells_to_open = [("row", 1), ("row", 2)], 2
    return task


def test_a_clue_gives_the_runs_in_order_and_0_for_none():
    task = corner()
    task.hide(["bbwb", "wwww", "wbbw", "bbbb"])
    task.open_at_start = [("row", 1), ("row", 2), ("column", 2)]
    assert task.opening().endswith("lines:\nRow 1: 2 1\nRow 2: 0\nColumn 2: 1 2")


def test_a_clue_opens_once_its_line_has_enough_painted_cells():
    task = corner()
    assert task.row(1, "bbb").text.startswith("Painted. No new clues.")
    assert task.column(1, "bbb").kind == "refused"
    text = task.row(2, "buu").text
    assert text.startswith("Painted. Opened: column 1.")
    assert text.endswith("2| b . .\n3| . . .\nOpen clues of unfinished lines:\nRow 2: 1\nColumn 1: 3")
    assert task.column(1, "bbb").kind != "refused"


def test_malformed_contradicting_and_idle_moves_are_refused():
    task = corner()
    task.row(1, "buu")
    before = dict(task.views)
    for number, pattern in ((3, "bwb"), (1, "bb"), (1, "bxb"), (1, "wbb"), (1, "buu")):
        assert task.row(number, pattern).kind == "refused"
    assert task.views == before


def test_one_wrong_cell_of_either_colour_loses():
    assert corner().row(1, "bbw").kind == "lost"
    assert corner().row(2, "ubu").kind == "lost"


def test_the_white_cells_must_be_painted_too():
    task = corner()
    task.row(1, "bbb")
    task.row(2, "bww")
    task.column(1, "uub")
    assert task.column(3, "bwb").progress == 1 - 1 / 9
    assert task.column(2, "uuw").kind == "won"


def test_a_cell_is_forced_when_all_layouts_agree():
    assert forced((3,), "uuuu") == "ubbu"
    assert forced((3,), "buuu") == "ubbw"
    assert forced((1,), "uwuu") == "uuuu"
    assert forced((2, 1), "uuuu") == "bbwb"
    assert forced((), "uwu") == "wuw"
