from itertools import combinations, product
from random import Random

from gymverse_envs.toolkit import cell_mask, read_grid

from .battleship import Battleship, falls_to_density, fitting_layouts, placements, tallies, worst_misses


def sea():
    """A ship of length 2 at the left of row 1, and one of length 1 at row 3, column 3. One miss is allowed."""
    task = Battleship(1)
    task.generate(Random(0))
    task.ships, task.misses_left = (cell_mask([(1, 1), (1, 2)]), cell_mask([(3, 3)])), 1
    return task


def test_the_goal_gives_the_lengths_and_counts():
    assert sea().goal() == "The grid is 4 by 4.\nShip lengths: 2 1.\nRow counts: 2 0 1 0.\nColumn counts: 1 1 1 0."


def test_hits_are_free_and_the_last_one_wins():
    task = sea()
    assert task.fire(1, 2).text == "Hit. Misses still allowed: 1."
    assert task.fire(1, 1).text == "Sunk: length 2. Misses still allowed: 1."
    assert task.fire(3, 3).kind == "won"


def test_a_miss_beyond_the_allowance_loses():
    task = sea()
    assert task.fire(1, 3).text == "Miss. Misses still allowed: 0."
    assert task.fire(3, 1).kind == "lost"


def test_a_cell_already_tried_is_refused():
    task = sea()
    task.fire(1, 1)
    assert task.fire(1, 1).kind == "refused"
    assert task.misses_left == 1


def test_the_chart_shows_only_what_is_known():
    task = sea()
    task.fire(3, 3)
    task.fire(4, 4)
    text = task.chart().text
    assert {cell: symbol for cell, symbol in read_grid(text).items() if symbol != "."} == {(3, 3): "X", (4, 4): "o"}
    assert "Ship lengths: 2.\nRow counts: 2 0 0 0.\nColumn counts: 1 1 0 0." in text


def test_two_layouts_fit_and_one_miss_tells_them_apart():
    layouts, _ = fitting_layouts([2, 1], [2, 0, 1, 0, 1, 1, 1, 0])
    assert sorted(layouts) == sorted([sea().ships, (cell_mask([(1, 2), (1, 3)]), cell_mask([(3, 1)]))])
    assert worst_misses(layouts) == 1


def test_ships_may_not_touch_at_a_corner():
    assert fitting_layouts([2, 1], [2, 1, 0, 0, 1, 1, 1, 0])[0] == []


def test_the_counts_reach_the_last_row_and_column_of_the_largest_grid():
    size = Battleship.levels.at(20).size
    counts = tallies(cell_mask([(size, size - 1), (size, size)]), size)
    assert (counts[:size], counts[size:]) == ([0] * (size - 1) + [2], [0] * (size - 2) + [1, 1])


def test_the_search_lists_the_layouts_that_trying_every_placement_finds():
    for seed in range(5):
        task = Battleship(2)
        task.generate(Random(seed))
        counts = tallies(sum(task.ships), 4)
        expected = {
            frozenset(ship.cells for ship in ships)
            for ships in product(*(placements(4, length).values() for length in task.fleet))
            if not any(one.cells & other.zone for one, other in combinations(ships, 2))
            and tallies(sum(ship.cells for ship in ships), 4) == counts
        }
        layouts, _ = fitting_layouts(task.fleet, counts)
        assert (set(map(frozenset, layouts)), len(layouts)) == (expected, len(expected))


def test_firing_at_the_densest_lines_wins_a_small_sea_but_not_level_ten():
    assert falls_to_density(sea().ships, 4, 2)
    task = Battleship(10)
    task.generate(Random(0))
    assert not falls_to_density(task.ships, task.size, task.misses_left)
