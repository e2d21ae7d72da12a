from random import Random

from .sudoku import BOX_LINE, ONE_DIGIT, ONE_PLACE, Sudoku, blank, deduce, groups, settle


def puzzle():
    task = Sudoku(1)
    task.generate(Random(0))
    rows = ["1234", "3412", "2143", "4321"]
    task.solution = {(r, c): int(digit) for r, row in enumerate(rows, 1) for c, digit in enumerate(row, 1)}
    task.empty, task.covered, task.to_fill = [(1, 1), (1, 2), (4, 4)], [(1, 3), (2, 1), (2, 2)], 3
    return task


def test_the_grid_shows_boxes_empty_cells_and_covered_clues():
    assert puzzle().opening().splitlines() == [
        "Grid:",
        "   1 2   3 4",
        "1| . . | ? 4",
        "2| ? ? | 1 2",
        "   ----+----",
        "3| 2 1 | 4 3",
        "4| 4 3 | 2 .",
    ]


def test_filling_a_cell_uncovers_its_neighbours_but_not_diagonal_ones():
    task = puzzle()
    text = task.place(1, 1, 1).text
    assert text.splitlines()[0] == "Right. Uncovered: 3 at row 2, column 1."
    assert "1| 1 . | ? 4\n2| 3 ? | 1 2" in text
    assert task.place(1, 2, 2).text.count("Uncovered") == 2
    assert task.covered == []


def test_a_wrong_digit_loses_whether_or_not_it_visibly_clashes():
    assert puzzle().place(1, 1, 3).kind == "lost"
    assert puzzle().place(1, 1, 4).kind == "lost"


def test_filled_and_covered_cells_are_refused():
    task = puzzle()
    before = task.opening()
    for move in [(1, 4, 4), (2, 1, 3)]:
        assert task.place(*move).kind == "refused"
    assert task.opening() == before


def test_filling_the_last_empty_cell_wins():
    task = puzzle()
    assert 0 < task.place(4, 4, 1).progress < task.place(1, 2, 2).progress < 1
    assert task.place(4, 4, 1).kind == "refused"
    assert task.place(1, 1, 1).kind == "won"


def test_options_use_only_visible_digits():
    task = puzzle()
    assert task.options(1, 1).text == "Options for row 1, column 1: 1 3."
    assert task.options(1, 1).progress == 0
    task.place(1, 2, 2)
    assert task.options(1, 1).text == "Options for row 1, column 1: 1."
    assert [task.options(*cell).kind for cell in [(1, 2), (2, 1)]] == ["refused"] * 2


def test_a_digit_with_one_place_in_a_group_is_forced():
    candidates = blank(4)
    for cell in [(2, 3), (3, 2)]:
        settle(candidates, cell, 1, 4)
    assert deduce(candidates, 4, ONE_DIGIT) is None
    assert deduce(candidates, 4, ONE_PLACE) == ((1, 1), 1)


def test_a_digit_confined_to_one_row_of_a_box_leaves_the_rest_of_that_row():
    candidates = blank(9)
    for digit, cell in enumerate([(2, 1), (2, 2), (2, 3), (3, 1), (3, 2), (3, 3)], 1):
        settle(candidates, cell, digit, 9)
    assert deduce(candidates, 9, ONE_PLACE) is None
    assert 9 in candidates[1, 5]
    deduce(candidates, 9, BOX_LINE)
    assert candidates[1, 5] == {1, 2, 3, 4, 5, 6}


def test_hidden_solutions_obey_the_rules():
    for level in (1, 5, 10):
        task = Sudoku(level)
        task.generate(Random(1))
        size = task.level.size
        for group in groups(size):
            assert sorted(task.solution[cell] for cell in group) == list(range(1, size + 1))


def test_hints_cover_at_most_a_quarter_of_the_empty_cells():
    for level in (1, 2, 4, 7):
        task = Sudoku(level)
        task.generate(Random(0))
        assert 0 < 4 * task.budget <= len(task.empty)
