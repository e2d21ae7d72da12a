from random import Random

from .causal_graph import CausalGraph, controls_needed, turned_on


def graph(arrows=("ab", "ac", "bc", "cd")):
    """By default, the chain a -> b -> c -> d with the shortcut a -> c."""
    task = CausalGraph(1)
    task.generate(Random(0))
    task.variables, task.arrows = list("abcd"), list(arrows)
    task.pairs = [cause + effect for cause in "abcd" for effect in "abcd" if cause != effect]
    return task


def test_forcing_shows_all_effects_and_everything_resets():
    task = graph()
    assert [task.force(variable).text for variable in "abcd"] == ["On: b, c, d.", "On: c, d.", "On: d.", "On: none."]


def test_a_held_variable_stays_off_and_passes_nothing_on():
    task = graph()
    assert task.control("a", ["c"]).text == "On: b."
    assert task.control("a", ["b", "c"]).text == "On: none."
    assert task.force("a").text == "On: b, c, d."


def test_only_a_control_tells_a_shortcut_from_a_plain_chain():
    chain, with_shortcut = graph(["ab", "bc", "cd"]), graph()
    assert chain.force("a").text == with_shortcut.force("a").text
    assert chain.control("a", ["b"]).text == "On: none."
    assert with_shortcut.control("a", ["b"]).text == "On: c, d."


def test_repeats_and_holding_the_forced_variable_are_refused():
    task = graph()
    assert [task.control("a", held).kind for held in (["a"], ["b", "a"], ["b", "b"])] == ["refused"] * 3
    assert not task.ruled_out


def test_only_the_exact_arrows_win():
    assert graph().answer(["cd", "ac", "bc", "ab"]).kind == "won"
    assert graph().answer(["ab", "bc", "cd"]).kind == "lost"
    assert graph().answer(["ab", "ac", "ad", "bc", "cd"]).kind == "lost"
    assert graph().answer(["ba", "ac", "bc", "cd"]).kind == "lost"


def test_malformed_answers_are_refused():
    for arrows in (["a"], ["abc"], ["az"], ["aa"], ["ab", "ab"]):
        assert graph().answer(arrows).kind == "refused"


def test_progress_counts_each_absent_arrow_once():
    task = graph()
    assert task.force("c").progress == 4 / 8  # ca, cb, da and db
    assert task.force("c").progress == 4 / 8
    assert task.control("a", ["c"]).progress == 6 / 8  # ad and bd
    assert task.force("b").progress == 7 / 8  # ba
    assert task.force("d").progress == 1  # dc


def test_a_shortcut_can_call_for_another_control():
    arrows = ["ab", "ac", "bc", "cd"]
    effects = {variable: turned_on(arrows, variable) for variable in "abcd"}
    assert [controls_needed(arrows, variable, effects) for variable in "abcd"] == [2, 1, 0, 0]


def test_the_budget_tells_nothing_of_the_graph():
    tasks = [CausalGraph(3) for _ in range(20)]
    for seed, task in enumerate(tasks):
        task.generate(Random(seed))
    assert {task.budget for task in tasks} == {13}
