from random import Random

from .duel import Arena, Duel, Stance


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


def test_a_reflex_wastes_on_an_early_opening_the_energy_that_a_smash_needs():
    task = duel(["open", "open", "shield"], energy=1, enemy=10, rounds=2)
    assert not task.wins_by_reflex(task.stance, 1, 4, False)
    assert task.wins_by_reflex(task.stance, 2, 4, False)
