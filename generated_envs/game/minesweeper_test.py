from itertools import combinations, product
from random import Random

from .minesweeper import Minesweeper, compare, could_be_mine, neighbours


def closed_board():
    """Four by four, with mines at b3, c4 and d4, and nothing open."""
    task = Minesweeper(1)
    task.generate(Random(0))
    task.mines, task.shown, task.safe_at_start = {"b3", "c4", "d4"}, {}, 13
    return task


def started_board():
    """The same board, opened from a1. The safe cells left are a3, a4 and b4."""
    task = closed_board()
    task.spread(["a1"], task.shown)
    task.safe_at_start = 3
    return task


def test_a_zero_opens_its_neighbours():
    assert started_board().opening().splitlines() == [
        "Board:",
        "    a b c d",
        " 1| 0 0 0 0",
        " 2| 1 1 1 0",
        " 3| # # 3 2",
        " 4| # # # #",
        "Safe cells left: 3.",
    ]


def test_opening_every_safe_cell_wins_without_flags():
    task = started_board()
    text = task.uncover(["a3", "b4"]).text
    assert " 3| 1 # 3 2" in text
    assert " 4| # 2 # #" in text
    assert task.uncover(["a4"]).kind == "won"


def test_one_mine_among_the_cells_loses():
    assert started_board().uncover(["a3", "a4", "b4", "b3"]).kind == "lost"


def test_open_and_repeated_cells_are_skipped():
    task = started_board()
    assert task.uncover(["a1", "c3"]).kind == "refused"
    assert task.uncover(["a1", "a3", "a3"]).text.endswith("Safe cells left: 2.")
    assert task.uncover(["a3"]).kind == "refused"


def test_a_flag_is_not_checked_and_blocks_opening():
    task = started_board()
    task.flag("a3")
    flagged = task.flag("b3")
    assert " 3| F F 3 2" in flagged.text
    assert flagged.progress == 0
    assert task.uncover(["b4", "a3"]).kind == "refused"
    assert "b4" not in task.shown
    assert " 3| # F 3 2" in task.flag("a3").text
    assert " 3| 1 F 3 2" in task.uncover(["a3"]).text


def test_open_cells_take_no_flag_and_cells_off_the_board_are_refused():
    task = started_board()
    assert [task.flag("a1").kind, task.uncover(["a3", "e1"]).kind] == ["refused", "refused"]
    assert "a3" not in task.shown


def test_a_zero_opens_flagged_neighbours_too():
    task = closed_board()
    task.shown = {"a1": 0}
    task.flag("c1")
    assert " 1| 0 0 0 0" in task.uncover(["b1"]).text
    assert task.uncover(["c1", "a3"]).text.endswith("Safe cells left: 2.")


def test_a_lucky_guess_loses():
    assert closed_board().uncover(["a1"]).kind == "lost"


def test_a_cell_could_be_a_mine_exactly_if_some_layout_fits():
    near, rng = neighbours(4), Random(0)
    for _ in range(30):
        cells = rng.sample(list(near), 16)
        mines, split = set(cells[:3]), rng.randint(7, 14)
        shown = {cell: len(near[cell] & mines) for cell in cells[split:]}
        layouts = map(set, combinations(cells[:split], 3))
        fitting = [layout for layout in layouts if all(len(near[cell] & layout) == shown[cell] for cell in shown)]
        assert {cell for cell in cells[:split] if could_be_mine(cell, near, shown, 3)} == set().union(*fitting)


def proof_board():
    """Twelve by twelve, with only row 1 open. It begins 1 1 2 1 1 0, over mines at b2 and d2."""
    task = Minesweeper(10)
    task.names = list(neighbours(12))
    task.covers = dict.fromkeys(task.names, "#")
    task.mines, task.known, task.safe_at_start = {"b2", "d2", "a3", "c3", "e3"}, set(), 139
    task.shown = {"a1": 1, "b1": 1, "c1": 2, "d1": 1, "e1": 1}
    task.shown |= {f"{column}1": 0 for column in "fghijkl"}
    return task


def test_level_10_needs_the_two_numbers_that_prove_a_cell():
    assert proof_board().uncover(["f2"]).kind != "lost"
    assert proof_board().uncover(["c2"]).kind == "lost"
    assert proof_board().uncover(["c2", "f1", "g1"]).kind == "lost"
    task = proof_board()
    task.uncover(["c2", "a1", "b1"])
    assert "c2" in task.shown


def test_a_comparison_makes_mines_known_and_must_prove_something():
    task = proof_board()
    assert task.uncover(["a1", "b1", "c1"]).kind == "refused"
    assert task.uncover(["b1", "c1"]).kind not in ("lost", "refused")
    assert task.known == {"d2"}
    assert task.uncover(["c2"]).kind != "lost"
    assert proof_board().uncover(["a1", "d1"]).kind == "lost"


def test_compare_finds_exactly_what_two_clues_force():
    for first, second in product(map(frozenset, ("a", "ab", "abc")), map(frozenset, ("bc", "bcd", "de"))):
        both = first | second
        layouts = [set(cells) for size in range(6) for cells in combinations(both, size)]
        for a, b in {(len(first & layout), len(second & layout)) for layout in layouts}:
            fitting = [layout for layout in layouts if (len(first & layout), len(second & layout)) == (a, b)]
            assert compare((first, a), (second, b)) == (both - set.union(*fitting), set.intersection(*fitting))
