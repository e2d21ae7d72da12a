from random import Random

from .lights_out import LightsOut, core_size, mask_of


def panel():
    """Lamps 1 and 3 are lit. Switches a and b together clear them, and nothing else does."""
    task = LightsOut(1)
    task.generate(Random(0))
    task.names = ["a", "b", "c", "d"]
    task.wiring = {"a": mask_of([1, 2]), "b": mask_of([2, 3]), "c": mask_of([3, 4]), "d": mask_of([5])}
    task.lit = mask_of([1, 3])
    return task


def test_a_press_toggles_its_lamps_and_a_second_undoes_it():
    task = panel()
    assert task.opening() == "Lit: 1 3."
    assert task.press("c").text == "Lit: 1 4."
    assert task.press("c").text == "Lit: 1 3."


def test_a_dark_board_wins_at_once():
    task = panel()
    assert task.press("a").text == "Lit: 2 3."
    assert task.press("b").kind == "won"


def test_finish_starts_from_the_current_board():
    assert panel().finish(["b", "a"]).kind == "won"
    assert panel().finish(["a"]).kind == "lost"
    for switches, kind in ((["a", "b"], "lost"), (["a", "b", "d"], "won")):
        task = panel()
        task.press("d")
        assert task.finish(switches).kind == kind


def test_a_repeated_switch_is_refused_before_any_change():
    task = panel()
    assert task.finish(["a", "b", "a"]).kind == "refused"
    assert task.opening() == "Lit: 1 3."


def test_notes_tell_only_of_tried_switches():
    task = panel()
    assert task.notes().text == "No switch has been pressed.\nLit: 1 3."
    task.press("c")
    assert task.notes().text == "c toggles 3 4.\nLit: 1 4."


def test_repeating_a_switch_earns_nothing():
    task = panel()
    assert [task.press(switch).progress for switch in "ccd"] == [0.125, 0.125, 0.25]


def test_the_core_is_what_cannot_be_read_off_lamp_by_lamp():
    assert core_size(list(panel().wiring.values())) == 0
    assert core_size([mask_of([1, 2]), mask_of([2, 3]), mask_of([1, 2, 3]), mask_of([3, 4])]) == 3
