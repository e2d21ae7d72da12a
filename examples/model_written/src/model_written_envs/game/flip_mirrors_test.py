from random import Random

from .flip_mirrors import FlipMirrors

THREE = {(1, 1): "/", (2, 3): "\\", (4, 3): "\\"}
CELLS = ["r4c3", "r1c1", "r2c3"]


def four_by_four(box):
    task = FlipMirrors(1)
    task.generate(Random(0))
    task.size, task.box = 4, dict(box)
    return task


def test_a_beam_that_hits_nothing_goes_straight_and_changes_nothing():
    task = four_by_four(THREE)
    assert task.fire("left", 3).text == "No clicks. The beam left at right 3."
    assert task.fire("bottom", 2).text == "No clicks. The beam left at top 2."
    assert task.box == THREE


def test_hits_flip_mirrors_so_the_same_port_gives_a_new_path():
    task = four_by_four(THREE)
    assert task.fire("left", 2).text == "Clicks at steps 3, 5. The beam left at right 4."
    assert task.box == {(1, 1): "/", (2, 3): "/", (4, 3): "/"}
    assert task.fire("left", 2).text == "Clicks at step 3. The beam left at top 3."
    assert task.box == {(1, 1): "/", (2, 3): "\\", (4, 3): "/"}


def test_a_beam_meets_the_mirrors_it_has_flipped():
    task = four_by_four({(2, 2): "\\", (2, 3): "\\", (3, 2): "\\", (3, 3): "/"})
    assert task.fire("left", 2).text == "Clicks at steps 2, 3, 4, 5, 6, 7. The beam left at left 3."
    assert task.box == {(2, 2): "\\", (2, 3): "/", (3, 2): "\\", (3, 3): "\\"}


def test_a_win_needs_the_right_cells_and_the_right_slants():
    assert four_by_four(THREE).open_box(CELLS).kind == "lost"
    for cells, kind in ((CELLS, "won"), (["r1c2", "r2c3", "r4c3"], "lost")):
        task = four_by_four(THREE)
        task.fire("left", 2)
        assert task.open_box(cells).kind == kind


def test_bad_arguments_are_refused_and_change_nothing():
    task = four_by_four(THREE)
    assert [task.fire("top", number).kind for number in (-1, 0, 5)] == ["refused"] * 3
    for extra in ([], ["r1c1"], ["r5c1"], ["mirror"], ["r2c3", "r3c3"]):
        assert task.open_box(["r4c3", "r1c1", *extra]).kind == "refused"
    assert task.box == THREE


def test_hitting_a_mirror_again_earns_no_progress():
    task = four_by_four(THREE)
    assert [task.fire("left", 2).progress for _ in range(3)] == [2 / 3 / 2] * 3
