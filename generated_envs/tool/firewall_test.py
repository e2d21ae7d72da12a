from random import Random

from .firewall import Firewall, effects_of, moved, passing, shortest_repair, wrong_after_moves


def network():
    """Flow 2:2 must pass, so a must go above b. But b must stay above c, and d may stand anywhere."""
    task = Firewall(1)
    task.generate(Random(0))
    task.names, task.order = ["a", "b", "c", "d"], ["b", "c", "a", "d"]
    task.rules = {
        "a": ("allow", (1, 2), (1, 2)),
        "b": ("deny", (2, 3), (2, 3)),
        "c": ("allow", (3, 3), (1, 3)),
        "d": ("deny", (2, 2), (3, 3)),
    }
    task.wanted, task.ticket = {(1, 1), (1, 2), (2, 1), (2, 2), (3, 1)}, {(2, 2)}
    return task


def test_the_first_match_decides_and_no_match_blocks():
    task = network()
    assert task.probe(2, 2).text == "b: deny hosts 2-3 ports 2-3; a: allow hosts 1-2 ports 1-2. Blocked."
    assert task.probe(3, 1).text == "c: allow hosts 3-3 ports 1-3. Passes."
    assert task.probe(1, 3).text == "No rule matches. Blocked."
    assert task.goal().endswith("Must pass: 2:2. Must be blocked: none.")


def test_a_move_that_breaks_flows_off_the_ticket_is_reported_and_loses():
    task = network()
    outcome = task.move("b", 3)
    assert outcome.text == "Order: c a b d.\nMust pass but blocked: none. Must be blocked but pass: 3:2 3:3."
    assert outcome.progress == 0
    assert task.commit().kind == "lost"


def test_any_right_order_wins():
    task = network()
    assert task.move("a", 1).progress == 1
    assert task.commit().kind == "won"
    task = network()
    for rule, position in (("b", 4), ("c", 4)):
        task.move(rule, position)
    assert task.order == ["a", "d", "b", "c"]
    assert task.commit().kind == "won"


def test_an_idle_move_is_refused():
    task = network()
    assert task.move("c", 2).kind == "refused"
    assert task.order == ["b", "c", "a", "d"]


def test_the_ticket_is_exactly_what_is_wrong_at_the_start():
    for level in range(1, 11):
        task = Firewall(level)
        task.generate(Random(level))
        assert task.ticket
        assert task.ticket == task.wrong_flows()
        assert task.commit().kind == "lost"


def test_the_budget_is_the_fewest_moves():
    for seed in range(20):
        task = Firewall(3)
        task.generate(Random(seed))
        effects = effects_of(task.rules, task.wanted)
        for move, count in wrong_after_moves(effects, task.order).items():
            assert count == len(passing(task.rules, moved(task.order, *move)) ^ task.wanted) > 0
        outcomes = [task.move(*move) for move in shortest_repair(effects, task.order)]
        assert len(outcomes) == task.budget == 2
        assert task.commit().kind == "won"
