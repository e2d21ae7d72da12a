from random import Random

from .ice_slide import IceSlide, Search, greedy_slides, slide_table


def rink(*rows):
    task = IceSlide(1)
    task.generate(Random(0))
    grid = {(row, column): symbol for row, line in enumerate(rows, 1) for column, symbol in enumerate(line, 1)}
    task.size, task.budget = len(rows), 9
    task.ice = {cell for cell in grid if grid[cell] != "#"}
    task.gems = [cell for cell in grid if grid[cell] == "*"]
    task.here = next(cell for cell in grid if grid[cell] == "@")
    task.exit = next(cell for cell in grid if grid[cell] == "E")
    return task


def test_a_slide_ends_at_a_rock_or_the_edge():
    task = rink("@*.", "...", "#.E")
    assert "You are at row 2, column 1." in task.slide("down").text
    assert "You are at row 2, column 3." in task.slide("right").text


def test_gems_are_collected_once_whether_crossed_or_stopped_on():
    task = rink("@**", "...", "*.E")
    outcome = task.slide("right")
    assert "Gems left: 1." in outcome.text
    assert outcome.progress == 2 / 4
    assert task.slide("left").progress == task.slide("right").progress == 2 / 4


def test_the_exit_counts_only_with_every_gem():
    task = rink("@*.", "...", "#.E")
    for way in ("down", "right", "down"):
        assert task.slide(way).kind not in ("won", "lost", "refused")
    assert task.here == task.exit
    task = rink("@*.", "...", "#.E")
    task.slide("right")
    assert task.slide("down").kind == "won"


def test_sliding_over_the_exit_does_not_count():
    task = rink("@*.", "..E", "...")
    task.slide("right")
    assert task.slide("down").kind != "won"
    assert task.here == (3, 3)


def test_a_blocked_slide_and_an_undo_at_the_start_are_refused():
    task = rink("@#.", "*..", "..E")
    assert [task.slide("up").kind, task.slide("right").kind, task.undo().kind] == ["refused"] * 3
    assert task.slide("left").text == "That way is blocked. You can slide: down."
    assert task.here == (1, 1)


def test_undo_puts_the_player_and_the_gems_back():
    task = rink("@*.", "...", "#.E")
    before = task.opening()
    task.slide("right")
    assert task.undo().progress == 0
    assert task.opening() == before
    assert task.undo().kind == "refused"


def test_the_last_of_the_budget_must_win():
    for way, kind in (("down", "won"), ("left", "lost")):
        task = rink("@*.", "...", "#.E")
        task.slide("right")
        task.budget = 1
        assert task.slide(way).kind == kind


def test_the_search_finds_the_shortest_route_with_every_gem():
    task = rink("@*.", "...", "*.E")
    search = Search(slide_table(task.ice, task.here), task.here, task.gems)
    assert search.fewest_slides() == {(1, 1): 4, (1, 3): 3, (3, 1): 3, (3, 3): 4}
    assert [task.slide(way).kind for way in search.route_to(task.exit)][3:] == ["won"]


def test_taking_a_nearest_gem_each_time_wastes_slides_at_level_ten():
    task = IceSlide(10)
    task.generate(Random(0))
    search = Search(slide_table(task.ice, task.here), task.here, task.gems)
    assert search.fewest_slides()[task.exit] == task.budget
    assert greedy_slides(search).get(task.exit, 999) >= task.budget + 3
