from gymverse_envs.toolkit import around, draw_grid, find_plan, read_grid, shifted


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
