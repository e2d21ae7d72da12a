from random import Random

from .leak_survey import LeakSurvey


def two_lanes(leaks, *paths, level=1):
    """The lanes s a b t and s c d t with the link a->d, after pushes along these paths."""
    task = LeakSurvey(level)
    task.generate(Random(0))
    task.pipes = [(name[0], name[1]) for name in ("sa", "sc", "ab", "ad", "bt", "cd", "dt")]
    task.nodes, task.leaks = list("abcdst"), list(leaks)
    for path in paths:
        assert task.push(list(path)).kind != "refused"
    return task


def test_each_leaking_node_on_the_path_loses_one_unit():
    task = two_lanes("cd")
    assert task.goal() == "Pipes: s->a, s->c, a->b, a->d, b->t, c->d, d->t."
    texts = [task.push(list(path)).text for path in ("sabt", "sadt", "scdt", "sadt")]
    assert texts == [f"Sent 9. Arrived: {amount}." for amount in (9, 8, 7, 8)]
    assert task.flows().text == "Arrived so far: s->a->b->t 9, s->a->d->t 8, s->c->d->t 7."


def test_a_path_must_follow_the_pipes_forwards_from_s_to_t():
    task = two_lanes("d")
    assert [task.push(list(path)).kind for path in ("s", "sab", "abt", "saabt", "st", "scbt")] == ["refused"] * 6
    assert task.push(list("scdabt")).text == "No pipe leads from d to a. Use the listed pipes."
    assert task.flows().text == "Arrived so far: none."


def test_progress_counts_settled_nodes_and_not_repeats():
    task = two_lanes("d")
    assert task.push(list("scdt")).progress == 0
    assert task.push(list("sabt")).progress == task.push(list("sabt")).progress == 0.9 * 0.5
    assert task.push(list("sadt")).progress == 0.9


def test_only_s_and_exactly_the_sound_nodes_win():
    assert two_lanes("d").cut(list("cbsa")).kind == "won"
    assert [two_lanes("d").cut(list(nodes)).kind for nodes in ("s", "sab", "sabcd")] == ["lost"] * 3
    assert [two_lanes("d").cut(list(nodes)).kind for nodes in ("abc", "sabct", "sabcc")] == ["refused"] * 3


def test_a_proof_level_says_so_and_takes_only_a_proved_cut():
    assert "no other set of leaks" in two_lanes("d", level=3).goal()
    guess = two_lanes("d", "sabt", "scdt", level=3).cut(list("sabc"))
    assert (guess.kind, guess.text) == ("lost", "That cut does not follow from the answers. You lose.")
    assert two_lanes("d", "sabt", "scdt", "sadt", level=3).cut(list("sabd")).kind == "lost"
    assert two_lanes("d", "sabt", "scdt", "sadt", level=3).cut(list("sabc")).kind == "won"


def test_leaks_that_no_route_can_tell_from_others_cannot_be_proved():
    assert two_lanes("ab").can_be_proved()
    assert not two_lanes("ac").can_be_proved()
