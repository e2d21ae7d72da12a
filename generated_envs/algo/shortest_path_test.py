from random import Random

from generated_envs.algo.shortest_path import ShortestPath


def diamond(*expanded, level=1):
    """From s to t: 5 through a, 5 through b, 6 directly."""
    task = ShortestPath(level)
    task.generate(Random(0))
    task.roads = {"s": {"a": 1, "b": 3, "t": 6}, "a": {"t": 4}, "b": {"t": 2}, "t": {}}
    task.start, task.target, task.lowest_toll, task.seen = "s", "t", 5, ["s", "t"]
    task.worth_expanding = ["s", "a", "b"]
    task.totals = {"s": 0, "a": 1, "b": 3, "t": 5}
    for town in expanded:
        task.expand(town)
    return task


def test_expanding_shows_roads_and_new_towns():
    task = diamond()
    assert task.expand("s").text == "Roads from s: to a for 1, to b for 3, to t for 6."
    assert task.seen == ["a", "b", "s", "t"]


def test_every_cheapest_route_wins_and_a_dearer_one_loses():
    assert diamond("s", "a", "b").route(["s", "a", "t"]).kind == "won"
    assert diamond("s", "a", "b").route(["s", "b", "t"]).kind == "won"
    assert diamond("s", "a", "b").route(["s", "t"]).kind == "lost"


def test_a_cheapest_route_loses_while_a_nearer_town_is_unexpanded():
    assert diamond("s", "a").route(["s", "a", "t"]).kind == "lost"


def test_a_refusal_does_not_tell_whether_an_unseen_road_exists():
    real, invented = diamond("s").route(["s", "a", "t"]), diamond("s").route(["s", "a", "b", "t"])
    assert real.kind == invented.kind == "refused"
    assert real.text.replace("to t", "to b") == invented.text


def test_the_lowest_toll_is_what_relaxing_every_road_finds():
    for seed in range(20):
        task = ShortestPath(6)
        task.generate(Random(seed))
        tolls = {task.start: 0}
        for _ in task.roads:
            for town, toll in list(tolls.items()):
                for end, extra in task.roads[town].items():
                    tolls[end] = min(tolls.get(end, toll + extra), toll + extra)
        assert tolls[task.target] == task.lowest_toll
        assert task.budget < len(tolls)


def test_from_level_8_a_town_expanded_out_of_order_loses():
    for level, strict in ((7, False), (8, True), (11, True)):
        task = diamond("s", level=level)
        assert ("You lose at once" in task.goal()) == strict
        assert (task.expand("b").kind == "lost") == strict
    assert diamond("s", "a", "b", level=8).route(["s", "b", "t"]).kind == "won"


def test_equally_near_towns_may_be_expanded_in_either_order():
    for town in "ab":
        task = diamond("s", level=8)
        task.roads["s"]["a"] = task.totals["a"] = 3
        assert task.expand(town).kind != "lost"
