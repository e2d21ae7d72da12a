from random import Random

from .warehouse import Warehouse, allocate


def depot():
    """Line B needs the one free nail, so line A needs a bolt: Ann must move to rivet, once Bob has moved to screw."""
    task = Warehouse(1)
    task.generate(Random(0))
    task.order, task.needs = {"A": 1, "B": 1}, {"A": 1, "B": 1}
    task.accepts = {
        "A": ["bolt", "nail"],
        "B": ["hook", "nail"],
        "Ann": ["bolt", "rivet"],
        "Bob": ["rivet", "screw"],
        "Eve": ["hook"],
    }
    task.held = {"Ann": {"bolt": 2}, "Bob": {"rivet": 1}, "Eve": {"hook": 3}}
    task.free = {"bolt": 0, "hook": 0, "nail": 1, "rivet": 0, "screw": 2}
    task.seen_items, task.seen_customers = ["bolt", "hook", "nail"], []
    return task


def test_inspecting_shows_holders_and_leads_to_further_bins():
    task = depot()
    assert task.inspect("nail").text == "Bin nail: free 1."
    assert task.inspect("bolt").text == "Bin bolt: free 0.\nAnn holds 2, accepts bolt, rivet."
    assert task.seen_items == ["bolt", "hook", "nail", "rivet"]
    assert task.seen_customers == ["Ann"]
    assert task.inspect("hook").text == "Bin hook: free 0.\nEve holds 3, accepts only hook."


def test_a_chain_is_carried_out_from_the_far_end():
    task = depot()
    assert task.shift("Ann", "bolt", "rivet").kind == "refused"
    assert task.shift("Bob", "rivet", "screw").text == "Bob now holds 1 screw. Free: 1 rivet, 1 screw."
    assert task.shift("Ann", "bolt", "rivet").text == "Ann now holds 1 bolt, 1 rivet. Free: 1 bolt, 0 rivet."
    assert task.pick("A", "bolt", 1).progress == 0.5
    assert task.pick("B", "nail", 1).text == "Line B still needs 0. Free: 0 nail."
    assert task.ship().kind == "won"


def test_forbidden_shifts_are_refused_and_change_nothing():
    task = depot()
    task.free["bolt"] = 1
    for move in (("Eve", "hook", "nail"), ("Bob", "screw", "rivet"), ("Ann", "bolt", "bolt"), ("Ann", "bolt", "screw")):
        assert task.shift(*move).kind == "refused"
    assert task.held == depot().held
    assert task.free == depot().free | {"bolt": 1}


def test_picks_are_limited_by_acceptance_free_stock_and_need():
    task = depot()
    task.free["nail"] = 5
    for item, count in (("screw", 1), ("bolt", 1), ("nail", 0), ("nail", -1), ("nail", 2)):
        assert task.pick("A", item, count).kind == "refused"
    assert task.needs == {"A": 1, "B": 1}


def test_an_easy_pick_can_starve_another_line_and_shipping_short_loses():
    task = depot()
    task.pick("A", "nail", 1)
    assert [task.pick("B", item, 1).kind for item in ("nail", "hook")] == ["refused", "refused"]
    assert task.ship().kind == "lost"


def test_the_cheapest_allocation_rethinks_an_earlier_unit():
    task = depot()
    shifts, picks = allocate(task.order, task.accepts, task.held, task.free)
    assert sorted(shifts) == [("Ann", "bolt", "rivet"), ("Bob", "rivet", "screw")]
    assert picks == [("A", "bolt"), ("B", "nail")]
    assert allocate(task.order, task.accepts, task.held, task.free, revise=False) == ([], [("A", "nail")])


def test_the_budget_is_exactly_that_of_a_cheapest_allocation():
    for level in (1, 5, 10):
        for seed in range(4):
            task = Warehouse(level)
            task.generate(Random(seed))
            shifts, picks = allocate(task.order, task.accepts, task.held, task.free)
            assert 1 <= len(shifts) == task.budget
            assert len(picks) == sum(task.order.values())


def test_holders_look_alike_and_more_can_be_freed_than_the_order_needs():
    for level in (1, 7):
        task = Warehouse(level)
        task.generate(Random(0))
        assert {len(set(task.accepts[name])) for name in task.held} == {3}
        assert {sum(item in units for units in task.held.values()) for item in task.free} == {2}
        larger = dict.fromkeys(task.order, 9)
        assert len(allocate(larger, task.accepts, task.held, task.free)[1]) > sum(task.order.values())
