from random import Random

from .spanning_tree import SpanningTree


def four_towns():
    """The tree is the path a-b-c-d, and the new link ac has just joined it."""
    task = SpanningTree(1)
    task.generate(Random(0))
    task.towns = ["a", "b", "c", "d"]
    task.by_price = ["ab", "ac", "cd", "bc", "bd", "ad"]
    task.tree, task.spares = {"ab", "bc", "cd"}, {"ad"}
    task.events = [("new", "ac"), ("break", "ac"), ("new", "bd")]
    task.settled = 0
    task.begin_event()
    return task


def after_the_break():
    """The halves are a-b and c-d, and the spares ad and bc both cross the gap."""
    task = four_towns()
    task.drop("bc")
    return task


def test_a_comparison_reads_the_same_however_it_is_written():
    task = four_towns()
    assert task.compare("ac", "ad").text == task.compare("da", "ca").text == "ac is cheaper than ad."


def test_only_two_different_existing_links_can_be_compared():
    task = four_towns()
    assert [task.compare("ab", other).kind for other in ("ba", "bd", "xyz")] == ["refused"] * 3
    assert after_the_break().compare("ab", "ac").kind == "refused"


def test_only_the_dearest_link_on_the_loop_may_be_dropped():
    assert four_towns().drop("cb").text == "bc is now spare. Event 2 of 3: tree link ac breaks."
    assert [four_towns().drop(link).kind for link in ("ab", "ac", "cd")] == ["lost"] * 3


def test_only_the_cheapest_spare_across_the_gap_may_be_raised():
    text = after_the_break().raise_spare("bc").text
    assert text == "bc is now in the tree. Event 3 of 3: new link bd joins the tree."
    assert after_the_break().raise_spare("ad").kind == "lost"


def test_a_cheaper_spare_that_does_not_cross_the_gap_loses():
    for spare, kind in (("bc", "lost"), ("ad", "won")):
        task = four_towns()
        task.events = [("new", "ac"), ("break", "cd")]
        task.drop("bc")
        assert task.raise_spare(spare).kind == kind


def test_the_wrong_kind_of_move_is_refused_and_changes_nothing():
    task = four_towns()
    assert [task.raise_spare("ad").kind, task.drop("ad").kind] == ["refused"] * 2
    assert (task.tree, task.spares) == ({"ab", "ac", "bc", "cd"}, {"ad"})
    task = after_the_break()
    assert [task.drop("ab").kind, task.raise_spare("ab").kind, task.raise_spare("ac").kind] == ["refused"] * 3
    assert (task.tree, task.spares) == ({"ab", "cd"}, {"ad", "bc"})


def test_progress_counts_settled_events_and_the_last_one_wins():
    task = four_towns()
    assert task.compare("ab", "bc").progress == 0
    assert task.drop("bc").progress == task.compare("ad", "bc").progress == 1 / 3
    assert task.raise_spare("bc").progress == 2 / 3
    assert task.drop("bd").kind == "won"


def test_the_turns_cover_the_largest_budget_above_level_10():
    for level in map(SpanningTree.levels.at, range(11, 21)):
        assert level.events * level.most_candidates + level.slack <= level.turns
