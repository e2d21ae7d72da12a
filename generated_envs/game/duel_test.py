from collections import Counter, defaultdict
from random import Random

from .duel import Arena, Duel, Planner, Stance


def duel(cycle, energy=4, health=5, enemy=20, rounds=5, cooldown=1, skips=False):
    task = Duel(1)
    task.generate(Random(0))
    task.arena, task.stance = Arena(cycle, cooldown, skips), Stance(0, energy, 0, health)
    task.full_health, task.enemy_health, task.rounds_left = enemy, enemy, rounds
    return task


def test_watching_is_harmless_moves_the_cycle_on_and_ends_with_the_first_round():
    task = duel(["swing 3", "open", "shield"])
    assert task.watch().text == "Enemy: swing 3."
    assert (task.stance.health, task.rounds_left) == (5, 5)
    assert task.strike().text.startswith("Enemy: open. You deal 4 and take 0.")
    assert task.watch().kind == "refused"


def test_a_shield_stops_damage_and_a_guard_stops_a_swing():
    task = duel(["shield", "swing 3", "swing 2", "open"])
    assert "You deal 0 and take 0." in task.strike().text
    assert "You deal 0 and take 0." in task.guard().text
    assert "You deal 2 and take 2." in task.strike().text
    assert task.opening() == "Health: you 3, enemy 18. Energy: 1. Cooldown: 0. Rounds left: 2."


def test_moves_need_energy_and_rest_is_capped():
    task = duel(["open", "shield"], energy=0)
    assert [task.strike().kind, task.smash().kind, task.guard().kind] == ["refused"] * 3
    assert task.rounds_left == 5
    for _ in range(3):
        task.rest()
    assert task.stance.energy == 4


def test_smash_must_cool_down():
    task = duel(["open", "shield"], cooldown=2)
    assert task.smash().progress == 0.5
    task.rest()
    assert task.stance.energy == 3
    assert task.smash().kind == "refused"
    task.rest()
    assert task.smash().kind != "refused"


def test_only_an_unshielded_smash_makes_the_enemy_skip():
    for first, following in (("open", "swing 1"), ("shield", "swing 4")):
        task = duel([first, "swing 4", "swing 1"], skips=True)
        task.smash()
        assert task.guard().text.startswith(f"Enemy: {following}.")


def test_you_must_fell_the_enemy_alive_and_in_time():
    assert duel(["swing 3", "open"], health=4, enemy=2, rounds=1).strike().kind == "won"
    assert duel(["swing 3", "open"], health=3, enemy=2).strike().kind == "lost"
    assert duel(["swing 3", "open"], health=4, enemy=3, rounds=1).strike().kind == "lost"


def test_the_best_plan_saves_for_a_smash_the_energy_that_a_strike_would_waste():
    planner, start = Planner(Arena(["open", "open", "shield"], 1, False), 5, 2), Stance(0, 1, 0, 5)
    assert (planner.most_damage(start, 2), planner.best_moves(start, 2)) == (10, ["rest", "smash"])


def test_one_round_of_sight_saves_energy_that_it_can_never_use():
    planner, start = Planner(Arena(["open", "shield", "shield"], 1, False), 5, 2), Stance(0, 2, 0, 5)
    assert [planner.shortsighted_damage(start, 2, sight, 1.0) for sight in (1, 2)] == [0, 4]


def test_a_plan_must_leave_you_alive():
    arena = Arena(["swing 3", "open"], 1, False)
    assert [Planner(arena, health, 2).most_damage(Stance(0, 4, 0, health), 2) for health in (3, 4)] == [10, 12]
    assert Planner(arena, 3, 2).best_moves(Stance(0, 4, 0, 3), 2) == ["guard", "smash"]


def test_the_opening_does_not_tell_which_plan_wins():
    """A table of plans by energy and the enemy's health is made from some fights, and tried on others."""
    table, wins = defaultdict(Counter), 0
    for seed in range(300):
        task = Duel(1)
        task.generate(Random(seed))
        watched = task.stance._replace(position=task.budget % len(task.arena.cycle))
        plans = table[watched.energy, task.enemy_health]
        if seed < 200:
            planner = Planner(task.arena, watched.health, task.rounds_left)
            plans[tuple(planner.best_moves(watched, task.rounds_left))] += 1
        else:
            wins += any(task.wins(watched, ([move] for move in plan)) for plan, _ in plans.most_common(1))
    assert wins < 40
