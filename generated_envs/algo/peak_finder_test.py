from itertools import product
from random import Random

from gymverse_envs.toolkit import around

from .peak_finder import PeakFinder


def generated(level, seed=0):
    task = PeakFinder(level)
    task.generate(Random(seed))
    return task


def small_hill():
    """The way uphill runs right along the top row, down, and back left to the peak."""
    task = generated(1)
    task.rows, task.columns, task.peak = 2, 3, (2, 1)
    task.heights = [[10, 20, 30], [60, 50, 40]]
    task.rising_heights = [10, 20, 30, 40, 50, 60]
    return task


def test_a_probe_takes_the_row_first_and_counts_from_one():
    assert small_hill().probe(1, 2).text == "Row 1, column 2 has height 20."
    assert small_hill().probe(2, 1).text == "Row 2, column 1 has height 60."


def test_a_repeated_probe_is_refused_and_repeats_the_height():
    task = small_hill()
    task.probe(1, 3)
    again = task.probe(1, 3)
    assert again.kind == "refused"
    assert "height 30" in again.text
    assert task.probed == [(1, 3)]


def test_only_the_peak_wins_and_only_with_its_neighbours_probed():
    task = small_hill()
    task.probe(2, 1)
    task.probe(2, 2)
    assert task.answer(2, 1).kind == "lost"
    for cell in (1, 1), (1, 2), (2, 3):
        task.probe(*cell)
    assert task.answer(2, 2).kind == "lost"
    assert task.answer(2, 1).kind == "won"


def test_only_a_higher_cell_adds_progress():
    task = small_hill()
    assert task.probe(1, 1).progress == 0
    reached = task.probe(2, 3).progress
    assert 0 < reached == task.probe(1, 2).progress
    assert reached < task.probe(2, 1).progress < 1


def test_the_budget_is_the_worst_case_of_halving():
    assert [generated(level).budget for level in (1, 2, 3, 10)] == [10, 12, 28, 88]


def test_every_landscape_has_different_heights_and_one_peak():
    for level in range(1, 11):
        for seed in range(1 if level > 7 else 3):
            task = generated(level, seed)
            cells = list(product(task.row_numbers, task.column_numbers))
            shown = {cell: task.probe(*cell).text for cell in Random(seed).sample(cells, task.budget)}
            for cell in cells:
                if not task.heights[cell[0] - 1][cell[1] - 1]:
                    task.evade(cell)
            heights = {
                (row, column): height
                for row, line in enumerate(task.heights, 1)
                for column, height in enumerate(line, 1)
            }
            peaks = [
                cell
                for cell, height in heights.items()
                if all(heights[near] < height for near in around(cell, task.rows, task.columns))
            ]
            assert peaks == [task.peak]
            assert all(text.endswith(f"height {heights[cell]}.") for cell, text in shown.items())
            assert len(set(heights.values())) == task.rows * task.columns


def test_an_elusive_peak_moves_when_it_is_probed():
    task = generated(7)
    assert "not fixed in advance" in task.goal()
    first = task.peak
    for cell in first, *around(first, task.rows, task.columns):
        task.probe(*cell)
    assert task.answer(*first).kind == "lost"


def test_only_a_closed_fence_rules_out_a_side():
    task = generated(7)
    task.peak = 1, 300
    for row in range(1, task.rows):
        task.probe(row, 100)
    assert task.settled == task.rows - 1
    task.probe(task.rows, 100)
    assert task.settled == task.rows * 100
    task.probe(task.rows, 101)
    left, fence, right = task.heights[-1][98:101]
    assert 0 < left < fence < right
