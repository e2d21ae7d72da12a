from random import Random

from gymverse_envs.toolkit import cell_mask

from .wumpus import COMPARING, COUNTING, Chart, Wumpus, behind_stalls, can_hold, tunnels


def caves():
    """E is the entrance, W the wumpus and P a pit.

    E . W
    . P .
    P . .
    """
    task = Wumpus(1)
    task.generate(Random(0))
    task.size, task.entrance, task.pits, task.lair = 3, (1, 1), [(2, 2), (3, 1)], (1, 3)
    task.here, task.visited, task.worth_visiting = (1, 1), {(1, 1)}, [(1, 2), (2, 1)]
    return task


def test_a_reading_counts_the_four_neighbours_and_no_diagonals():
    task = caves()
    assert task.opening() == "Row 1, column 1. Breezes: 0. Smell: no."
    assert task.walk(["south"]).text == "Row 2, column 1. Breezes: 2. Smell: no."
    assert task.walk(["north", "east"]).text == "Row 1, column 2. Breezes: 1. Smell: yes."


def test_a_walk_stops_in_the_first_new_cave():
    task = caves()
    first = task.walk(["east", "east", "north"])
    assert task.here == (1, 2)
    assert task.walk(["west", "east"]).progress == first.progress == 0.3


def test_leaving_the_grid_is_refused_without_moving():
    task = caves()
    task.walk(["east"])
    assert task.walk(["west", "west"]).kind == "refused"
    assert task.shoot("north").kind == "refused"
    assert (task.here, task.killed) == ((1, 2), False)


def test_a_pit_the_living_wumpus_and_a_miss_all_lose():
    for direction in ("south", "east"):
        task = caves()
        task.walk(["east"])
        assert task.walk([direction]).kind == "lost"
    assert caves().shoot("east").kind == "lost"  # the arrow flies only one cave


def test_the_gold_must_be_fetched_and_carried_to_the_entrance():
    task = caves()
    task.visited |= {(2, 1), (2, 3)}
    task.walk(["east"])
    assert task.shoot("east").text == "The wumpus is dead."
    assert task.shoot("east").kind == "refused"
    assert task.walk(["west"]).kind != "won"
    assert task.walk(["east", "east"]).text.endswith("You pick up the gold.")
    assert task.walk(["west", "west", "west"]).kind == "won"


def test_comparing_two_readings_can_clear_a_cave():
    for reasoning, safe in ((COUNTING, []), (COMPARING, [(3, 2)])):
        chart = Chart(4, reasoning)
        chart.lairs = {(4, 3), (4, 4)}
        chart.clues = [(frozenset({(1, 2), (2, 1)}), 1), (frozenset({(1, 2), (2, 1), (3, 2)}), 1)]
        assert chart.safe_caves() == safe


def test_a_lucky_shot_loses():
    task = caves()
    task.walk(["east"])
    assert task.shoot("east").text == "Your readings did not prove where the wumpus is. You lose."


def test_a_pit_that_is_certain_rules_out_a_lair():
    task = caves()
    task.walk(["south"])
    task.walk(["north", "east"])
    assert task.shoot("east").text == "The wumpus is dead."


def test_a_lucky_step_loses():
    task = caves()
    task.pits = [(3, 1)]
    task.walk(["south"])
    assert task.walk(["east"]).text == "You had not proved that cave safe. You lose."


def test_a_proof_may_chain_any_number_of_readings():
    a, b, c, d = (1, 1), (1, 2), (1, 3), (1, 4)
    clues = [(frozenset({a, b}), 1), (frozenset({b, c}), 1), (frozenset({a, c, d}), 1)]
    assert [can_hold(clues, {cave: True}) for cave in (a, b, c, d)] == [False, True, False, True]


def stalled():
    """Of (1, 3) and (2, 2), one is a pit. That explains the breeze in (2, 3), so (3, 3) is safe."""
    task = Wumpus(6)
    task.generate(Random(0))
    task.size, task.entrance, task.pits, task.lair = 3, (1, 1), [(1, 3)], (3, 1)
    task.here, task.visited = (2, 3), {(1, 1), (1, 2), (2, 3)}
    return task


def test_a_cave_that_takes_two_counts_may_be_entered_only_after_comparing_them():
    assert stalled().walk(["south"]).kind == "lost"
    task = stalled()
    assert task.compare(1, 2, 2, 3).text == "Those two counts settle something new."
    assert task.walk(["south"]).text == "Row 3, column 3. Breezes: 0. Smell: no."


def test_a_comparison_that_settles_nothing_new_loses():
    assert stalled().compare(1, 1, 2, 3).kind == "lost"
    assert stalled().compare(2, 3, 2, 3).kind == "lost"
    task = stalled()
    task.compare(1, 2, 2, 3)
    assert task.compare(2, 3, 1, 2).kind == "lost"


def test_comparing_is_refused_for_unvisited_caves_and_at_low_levels():
    assert stalled().compare(1, 2, 3, 3).kind == "refused"
    assert caves().compare(1, 1, 1, 1).kind == "refused"


def test_single_counts_never_reach_the_wumpus_from_level_6():
    for seed in range(5):
        task = Wumpus(6)
        task.generate(Random(seed))
        assert COMPARING in task.explore(task.entrance, task.pits, task.lair).efforts


def test_at_level_10_comparing_finds_a_pit_on_some_maps_and_a_safe_cave_on_others():
    found = set()
    for seed in range(4):
        task = Wumpus(10)
        task.generate(Random(seed))
        masks = cell_mask(tunnels(task.size)), cell_mask([task.entrance]), cell_mask(task.pits)
        (kind,) = (kind for kind in (False, True) if behind_stalls(*masks, [kind]))
        found.add(kind)
    assert found == {False, True}
