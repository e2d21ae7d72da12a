"""Duel: predict a periodic enemy, and time scarce energy against it.

If the cycle has at most P moves, then all cycles that fit 2P - 2 watched moves predict the same future (Fine and
Wilf), and that is the budget. The enemy's health is at most the damage of the best surviving plan that starts after
those watches, so every instance can be won without a guess. A fight is kept only if fixed habits and random play
fail in it and, at the higher levels, so do reflexes that know the cycle but answer one move at a time, wherever
in the cycle they start.
"""

import re
from collections.abc import Generator, Iterable
from itertools import product
from random import Random
from typing import NamedTuple

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import listed

ENERGY_COST = {"strike": 1, "smash": 3, "guard": 1, "rest": -2}
DAMAGE = {"strike": 2, "smash": 5, "guard": 0, "rest": 0}
DAMAGE_FACTOR = {"shield": 0, "open": 2}
ENERGY_CAP = 4


class Arena(NamedTuple):
    cycle: list[str]
    cooldown: int
    skips: bool


class Stance(NamedTuple):
    position: int  # of the enemy's next move in its cycle
    energy: int
    cooldown: int
    health: int


def allowed_moves(stance: Stance) -> list[str]:
    affordable = [move for move, cost in ENERGY_COST.items() if cost <= stance.energy]
    return [move for move in affordable if move != "smash"] if stance.cooldown else affordable


def play_round(arena: Arena, stance: Stance, move: str) -> tuple[Stance, int, bool]:
    """The stance after a move, the damage that it deals, and whether it makes the enemy skip a step."""
    enemy = arena.cycle[stance.position]
    dealt = DAMAGE[move] * DAMAGE_FACTOR.get(enemy, 1)
    taken = int(enemy.removeprefix("swing ")) if enemy.startswith("swing") and move != "guard" else 0
    skipped = arena.skips and move == "smash" and dealt > 0
    position = (stance.position + 1 + skipped) % len(arena.cycle)
    energy = min(ENERGY_CAP, stance.energy - ENERGY_COST[move])
    cooldown = arena.cooldown if move == "smash" else max(0, stance.cooldown - 1)
    return Stance(position, energy, cooldown, stance.health - taken), dealt, skipped


def best_plan(arena: Arena, start: Stance, rounds: int) -> tuple[int, tuple[str, ...]]:
    """The most damage that a surviving player can deal, and the moves that deal it soonest."""
    best: tuple[int, tuple[str, ...]] = (0, ())
    reached = {start: best}
    for _ in range(rounds):
        previous, reached = reached, {}
        for stance, (damage, moves) in previous.items():
            for move in allowed_moves(stance):
                after, dealt, _skipped = play_round(arena, stance, move)
                if after.health > 0 and (after not in reached or reached[after][0] < damage + dealt):
                    reached[after] = damage + dealt, (*moves, move)
        best = max([best, *reached.values()], key=lambda plan: plan[0])
    return best


class Duel(Task):
    """Bring your enemy's health to 0 within the round limit. You lose if yours reaches 0, even in the same round.

    The enemy repeats a hidden cycle of moves: "swing N" costs you N health, "shield" stops all your damage, and
    "open" doubles it. Every command but watch takes a round, in which you both act at once. The cycle carries on
    from where your watching left it.
    """

    revision = 2
    levels = Levels(
        shortest=(2, 2, 3, 3, 3, 4, 4, 5, 5, 5),
        longest=(3, 3, 4, 4, 5, 5, 6, 6, 7, 7),
        rounds=(5, 14),
        strongest=(2, 2, 3, 3, 3, 3, 4, 4, 4, 4),
        health=(6,) * 10,  # the most that you start with
        cooldown=(1, 1, 1, 1, 1, 2, 2, 2, 2, 2),
        skips=(0, 0, 0, 1, 1, 1, 1, 1, 1, 1),
        slack=(1, 1, 1, 1, 1, 1, 0, 0, 0, 0),
        lucky_wins=(2, 2, 0, 0, 0, 0, 0, 0, 0, 0),
        reflexes_fail=(0, 0, 0, 0, 0, 0, 1, 1, 1, 1),
        turns=(12, 13, 16, 17, 20, 21, 24, 25, 28, 29),
    ).up_to(20, shortest=10, longest=13, rounds=34, health=14, turns=65)

    def generate(self, rng: Random) -> None:
        level = self.level
        self.budget = watches = 2 * level.longest - 2
        self.rounds_left = level.rounds
        self.fighting = False
        while True:
            self.arena = Arena(self.random_cycle(rng), level.cooldown, bool(level.skips))
            self.stance = Stance(0, rng.randint(1, ENERGY_CAP), 0, rng.randint(level.health - 3, level.health))
            watched = self.stance._replace(position=watches % len(self.arena.cycle))
            self.enemy_health = self.full_health = best_plan(self.arena, watched, level.rounds)[0] - level.slack
            if self.full_health > max(5, best_plan(self.arena, watched, 2)[0]) and self.needs_thought(rng, watched):
                return

    def random_cycle(self, rng: Random) -> list[str]:
        level = self.level
        while True:
            extra = rng.randint(level.shortest, level.longest) - 2
            kinds = ["swing", "open", *rng.choices(("swing", "shield", "open"), (3, 3, 1), k=extra)]
            cycle = [
                f"swing {rng.randint(max(1, level.strongest - 2), level.strongest)}" if kind == "swing" else kind
                for kind in rng.sample(kinds, len(kinds))
            ]
            if all(cycle != cycle[shift:] + cycle[:shift] for shift in range(1, len(cycle))):
                return cycle

    def needs_thought(self, rng: Random, watched: Stance) -> bool:
        """Whether fixed habits fail, with or without watching, and random play seldom wins."""
        rounds, moves, starts = self.rounds_left, list(DAMAGE), (self.stance, watched)
        habits = [["strike"], ["smash"], ["smash", "strike", "rest"]]
        if any(self.wins(start, [habit] * rounds) for start in starts for habit in habits):
            return False
        if any(self.wins(start, [["smash", "rest"]] * (rounds - 1) + [["smash", "strike"]]) for start in starts):
            return False
        styles = product((1, 2, ENERGY_CAP + 1), (2, ENERGY_CAP, ENERGY_CAP + 1), (False, True))
        entries = [watched._replace(position=position) for position in range(len(self.arena.cycle))]
        if self.level.reflexes_fail and any(
            self.wins_by_reflex(entry, *style) for style in styles for entry in entries
        ):
            return False
        lucky = sum(self.wins(start, (rng.sample(moves, len(moves)) for _ in range(rounds))) for start in starts * 10)
        return lucky <= self.level.lucky_wins

    def wins(self, stance: Stance, wishes: Iterable[list[str]]) -> bool:
        """Whether it wins to play, in each round, the first of that round's wishes that is allowed."""
        left = self.full_health
        for wish in wishes:
            allowed = allowed_moves(stance)
            if not (possible := [move for move in wish if move in allowed]):
                return False
            stance, dealt, _ = play_round(self.arena, stance, possible[0])
            left -= dealt
            if stance.health <= 0 or left <= 0:
                return stance.health > 0
        return False

    def wins_by_reflex(self, stance: Stance, open_energy: int, swing_energy: int, smashes_swings: bool) -> bool:
        """Whether it wins to guard only against death, smash openings, and strike when the energy is high enough."""
        left = self.full_health
        for rounds_left in range(self.rounds_left, 0, -1):
            enemy, allowed = self.arena.cycle[stance.position], allowed_moves(stance)
            factor, move = DAMAGE_FACTOR.get(enemy, 1), "rest"
            enough = open_energy if enemy == "open" else swing_energy
            if play_round(self.arena, stance, "rest")[0].health <= 0 and "guard" in allowed:
                move = "guard"
            elif factor and "smash" in allowed and (enemy == "open" or smashes_swings or left <= DAMAGE["smash"]):
                move = "smash"
            elif factor and "strike" in allowed and (stance.energy >= enough or left <= 2 * factor or rounds_left == 1):
                move = "strike"
            stance, dealt, _ = play_round(self.arena, stance, move)
            left -= dealt
            if stance.health <= 0 or left <= 0:
                return stance.health > 0
        return False

    def goal(self) -> str:
        text = f"The cycle has at most {self.level.longest} moves. "
        text += f"A smash starts a cooldown: you cannot smash in the next {self.arena.cooldown} round(s)."
        if self.arena.skips:
            text += " A smash that is not shielded makes the enemy skip the step after its current one."
        return text

    def opening(self) -> str:
        return (
            f"Health: you {max(0, self.stance.health)}, enemy {self.enemy_health}. Energy: {self.stance.energy}. "
            f"Cooldown: {self.stance.cooldown}. Rounds left: {self.rounds_left}."
        )

    @command("watch", cost=1)
    def watch(self) -> Outcome:
        """See the enemy make its next move, harmlessly. Only before the first round."""
        if self.fighting:
            return Outcome.refused(f"The fight has begun. You can: {listed(allowed_moves(self.stance))}.")
        position = self.stance.position
        self.stance = self.stance._replace(position=(position + 1) % len(self.arena.cycle))
        return Outcome(f"Enemy: {self.arena.cycle[position]}.")

    @command("strike")
    def strike(self) -> Outcome:
        """Spend 1 energy to deal 2 damage."""
        return self.fight("strike")

    @command("smash")
    def smash(self) -> Outcome:
        """Spend 3 energy to deal 5 damage."""
        return self.fight("smash")

    @command("guard")
    def guard(self) -> Outcome:
        """Spend 1 energy to stop this round's swing."""
        return self.fight("guard")

    @command("rest")
    def rest(self) -> Outcome:
        """Gain 2 energy, up to a cap of 4."""
        return self.fight("rest")

    def fight(self, move: str) -> Outcome:
        before = self.stance
        if move not in allowed_moves(before):
            reason = "needs more energy" if ENERGY_COST[move] > before.energy else "is cooling down"
            return Outcome.refused(f"That move {reason}. You can: {listed(allowed_moves(before))}.")
        self.stance, dealt, skipped = play_round(self.arena, before, move)
        self.enemy_health = max(0, self.enemy_health - dealt)
        self.rounds_left -= 1
        self.fighting = True
        text = f"Enemy: {self.arena.cycle[before.position]}. You deal {dealt} and take "
        text += f"{before.health - self.stance.health}.{' It skips a step.' if skipped else ''}\n{self.opening()}"
        if self.stance.health <= 0:
            return Outcome.lost(f"{text}\nYou fall. You lose.")
        if not self.enemy_health:
            return Outcome.won(f"{text}\nThe enemy falls. You win.")
        if not self.rounds_left:
            return Outcome.lost(f"{text}\nThe rounds are over. You lose.")
        return Outcome(text, 1 - self.enemy_health / self.full_health)


def solve(opening: str) -> Generator[str, str, None]:
    pattern = r"at most (\d+) moves.*next (\d+) round.*Health: you (\d+).*Energy: (\d+).*Rounds left: (\d+)"
    longest, cooldown, health, energy, rounds = map(int, re.findall(pattern, opening, re.DOTALL)[0])
    seen: list[str] = []
    while len(seen) < 2 * longest - 2:
        seen.append(re.findall(r"Enemy: ([\w ]+)\.", (yield "watch"))[0])
    period = next(shift for shift in range(1, longest + 1) if seen[shift:] == seen[:-shift])
    arena = Arena(seen[:period], cooldown, "skip the step" in opening)
    for move in best_plan(arena, Stance(len(seen) % period, energy, 0, health), rounds)[1]:
        _ = yield move
