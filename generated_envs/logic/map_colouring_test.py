from itertools import product
from random import Random

from .map_colouring import MapColouring, draw_knot


def strip():
    """Each region borders the two before it, so d must be red, e green and f blue."""
    task = MapColouring(1)
    task.generate(Random(0))
    neighbours = {"a": "bc", "b": "acd", "c": "abde", "d": "bcef", "e": "cdf", "f": "de"}
    task.borders = {region: list(others) for region, others in neighbours.items()}
    task.refuted = {region: set() for region in neighbours}
    task.starts, task.painted = ["a", "b", "c"], {"a": "red", "b": "green", "c": "blue"}
    return task


def test_a_list_comes_into_view_once_a_neighbour_is_painted():
    task = strip()
    assert task.in_view == ["a", "b", "c", "d", "e"]
    assert "f borders" not in task.opening()
    assert task.paint("d", "red").text == "d is red.\nf borders d, e.\nRegions left: 2."
    assert task.look("f").text == "f (blank) borders d (red), e (blank)."
    assert task.blank == ["e", "f"]


def test_the_colour_of_a_neighbour_loses():
    assert strip().paint("d", "green").kind == "lost"
    assert strip().paint("d", "blue").kind == "lost"


def test_an_unproved_colour_loses_even_if_it_is_right():
    assert [strip().paint("e", colour).kind for colour in ("red", "green")] == ["lost", "lost"]


def test_a_refutation_takes_a_colour_away_and_paints_nothing():
    task = strip()
    assert task.refute("e", "red", ["d"]).text == "Refuted: e cannot be red."
    assert task.refute("e", "red", ["d"]).kind == "refused"
    assert task.paint("e", "green").text.startswith("e is green.")
    task = strip()
    assert task.refute("f", "green", ["e", "red", "d"]).text == "Refuted: f cannot be green."
    assert task.blank == ["d", "e", "f"]
    assert task.paint("f", "blue").kind == "lost"


def test_a_refutation_loses_if_a_step_is_not_forced_or_there_is_no_clash():
    assert strip().refute("f", "blue", ["e", "red", "d"]).kind == "lost"
    assert strip().refute("f", "green", ["e", "blue", "d"]).kind == "lost"
    assert strip().refute("f", "green", ["d"]).kind == "lost"


def test_a_malformed_chain_is_refused():
    for chain in ("e red", "e pink d", "e red e", "f", "a", "nowhere"):
        assert strip().refute("f", "green", chain.split()).kind == "refused"


def test_painting_the_last_region_wins_and_looking_earns_nothing():
    task = strip()
    first = task.paint("d", "red").progress
    assert 0 < first == task.look("d").progress < task.paint("e", "green").progress
    assert task.paint("f", "blue").kind == "won"


def test_a_knot_leaves_two_colours_to_each_region_and_has_one_colouring():
    for size, seed in product((5, 7, 9), range(10)):
        choices, pairs = draw_knot(Random(seed), size)
        assert all(len(set(left)) == 2 for left in choices)
        fitting = [colours for colours in product(*choices) if all(colours[a] != colours[b] for a, b in pairs)]
        assert fitting == [tuple(left[0] for left in choices)]
