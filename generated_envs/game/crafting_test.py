from random import Random

from .crafting import Crafting, Recipe, requirements, workable


def workshop():
    """A pump needs 3 rods and 2 ore. Making the rods from ore leaves too little of it, so they must come from clay."""
    task = Crafting(1)
    task.generate(Random(0))
    task.recipes = {
        "r1": Recipe("r1", {"rod": 3, "ore": 2}, 1, "pump"),
        "r2": Recipe("r2", {"ore": 1}, 2, "rod"),
        "r3": Recipe("r3", {"clay": 2}, 2, "rod"),
    }
    task.target, task.known, task.plans = "pump", ["pump"], [["r1", "r3"]]
    task.deposits = {"clay": 4, "ore": 3, "wax": 5}
    return task


def stocked():
    task = workshop()
    task.study("pump")
    task.study("rod")
    task.gather("ore")
    task.gather("clay")
    return task


def test_studying_teaches_recipes_and_names_parts():
    task = workshop()
    assert task.study("pump").text == "r1: 3 rod + 2 ore -> 1 pump"
    assert (task.known, task.learned) == (["pump", "rod"], ["r1"])
    assert task.study("rod").text == "r2: 1 ore -> 2 rod\nr3: 2 clay -> 2 rod"


def test_gathering_takes_the_whole_deposit():
    assert workshop().gather("ore").text == "You hold: 3 ore.\nDeposits: 4 clay, 5 wax."


def test_crafting_uses_up_inputs_and_makes_whole_batches():
    task = stocked()
    assert task.craft("r3", 2).text == "Used 4 clay. Made 4 rod.\nYou hold: 3 ore, 4 rod.\nDeposits: 5 wax."
    assert task.craft("r1", 1).kind == "won"


def test_mixing_both_recipes_also_wins():
    task = stocked()
    task.craft("r2", 1)
    task.craft("r3", 1)
    assert task.craft("r1", 1).kind == "won"


def test_the_cheap_recipe_can_starve_the_target():
    task = stocked()
    task.craft("r2", 2)
    outcome = task.craft("r1", 1)
    assert outcome.kind == "refused"
    assert outcome.text.startswith("You do not hold all the inputs.")


def test_a_refused_craft_changes_nothing():
    task = stocked()
    for times in (-1, 0, 3, 100):
        assert task.craft("r3", times).kind == "refused"
    assert task.stock == {"ore": 3, "clay": 4}


def test_demand_rounds_up_and_must_fit_deposits_and_trips():
    task = workshop()
    pump, from_ore, from_clay = task.recipes.values()
    assert requirements([pump, from_ore]) == ({"r1": 1, "r2": 2}, {"ore": 4})
    options = [[pump], [from_ore, from_clay]]
    assert list(workable(options, task.deposits, 2)) == [({"r1": 1, "r3": 2}, {"ore": 2, "clay": 4})]
    assert not list(workable(options, task.deposits, 1))


def test_the_low_levels_have_one_plan_and_a_deposit_to_leave():
    for level in range(1, 7):
        task = Crafting(level)
        task.generate(Random(level))
        assert len(task.plans) == 1
        assert task.budget < len(task.deposits)
