from gymverse_envs.toolkit import (
    ROW_BITS,
    around,
    cell_mask,
    draw_grid,
    find_plan,
    grid_cells,
    listed,
    numbers_in,
    read_grid,
    shifted,
    steps_from,
)


def test_neighbours_stay_on_the_grid():
    assert around((1, 3), 2, 3) == [(1, 2), (2, 3)]
    assert around((1, 3), 2, 3, diagonals=True) == [(1, 2), (2, 2), (2, 3)]
    assert (shifted((2, 2), "up"), shifted((2, 2), "right", 3)) == ((1, 2), (2, 5))


def test_a_grid_is_aligned_and_reads_back():
    assert draw_grid(2, 2, lambda cell: "#" if cell == (2, 1) else ".") == "   1 2\n1| . .\n2| # ."
    wide = draw_grid(11, 12, lambda cell: cell[0] * cell[1])
    assert len(set(map(len, wide.splitlines()))) == 1
    assert read_grid(f"Before.\n{wide}\nBudget: 3.") == {(r, c): str(r * c) for r in range(1, 12) for c in range(1, 13)}


def test_a_plan_is_shortest_or_none():
    def moves(number):
        return [("add", number + 1), ("double", number * 2)]

    assert find_plan(3, moves, lambda number: number == 14) == ["double", "add", "double"]
    assert find_plan(3, moves, lambda number: number == 3) == []
    assert find_plan(3, moves, lambda number: number == 2, most_states=50) is None
    assert find_plan(1, moves, lambda number: number == 1025, lambda number: abs(1025 - number), most_states=50)


def test_steps_are_counted_from_the_nearest_start():
    steps = steps_from([0, 10], lambda number: [number + 1] if number % 10 < 2 else [])
    assert list(steps.items()) == [(0, 0), (10, 0), (1, 1), (11, 1), (2, 2), (12, 2)]


def test_a_mask_moves_as_its_cells_do():
    cells = grid_cells(2, 2)
    assert cells == [(1, 1), (1, 2), (2, 1), (2, 2)]
    assert cell_mask(cells).bit_count() == 4
    assert cell_mask(cells) << ROW_BITS << 1 == cell_mask((row + 1, column + 1) for row, column in cells)


def test_lists_are_written_and_numbers_read():
    assert (listed([1, "b"]), listed([]), listed([], empty="nothing")) == ("1, b", "none", "nothing")
    assert numbers_in("Rows 3-12, x07.") == [3, 12, 7]
