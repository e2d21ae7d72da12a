"""Duel: predict a periodic enemy, and time scarce energy against it.

If the cycle has at most P moves, then all cycles that fit 2P - 2 watched moves predict the same future (Fine and
Wilf), and that is the budget. The enemy's health is at most the damage of the best surviving plan that starts after
those watches, so every instance can be won without a guess. A fight is kept only if fixed habits and random play
fail in it. At the higher levels it is long and has no slack, so that health must be rationed over many turns of the
cycle. The cycle is turned so that watching less gives no easier start, and a short look ahead must fall well short
whether it rates health cheap or dear.
"""

import re
from collections.abc import Generator, Iterable
from functools import cache
from itertools import product
from random import Random
from typing import NamedTuple

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import listed

ENERGY_COST = {"strike": 1, "smash": 3, "guard": 1, "rest": -2}
DAMAGE = {"strike": 2, "smash": 5, "guard": 0, "rest": 0}
DAMAGE_FACTOR = {"shield": 0, "open": 2}
ENERGY_CAP = 4
STRONGEST_SWING = 4
HEALTH_PRICES = (1.3, 0.6)  # in damage, for a player who looks only a few rounds ahead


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


class Planner:
    """Works back from the last round. An int is a set of results: bit `damage * width + health lost` for each."""

    def __init__(self, arena: Arena, health: int, rounds: int) -> None:
        self.width = health + STRONGEST_SWING
        places = product(range(len(arena.cycle)), range(ENERGY_CAP + 1), range(arena.cooldown + 1))
        self.index = {place: number for number, place in enumerate(places)}
        self.steps: list[list[tuple[str, int, int]]] = []  # for each place: a move, the next place, the added result
        for place in self.index:
            stance = Stance(*place, 0)
            played = [(move, *play_round(arena, stance, move)) for move in allowed_moves(stance)]
            self.steps.append(
                [(move, self.index[after[:3]], dealt * self.width - after.health) for move, after, dealt, _ in played]
            )
        alive = (2**health - 1) * (2 ** (self.width * (10 * rounds + 1)) - 1) // (2**self.width - 1)
        self.results = [[1] * len(self.steps)]  # by the rounds left, then by place
        for _ in range(rounds):
            later, now = self.results[-1], []
            for steps in self.steps:
                results = 1
                for _move, after, added in steps:
                    results |= later[after] << added
                now.append(results & alive)
            self.results.append(now)

    def most_damage(self, start: Stance, rounds: int) -> int:
        return (self.results[rounds][self.index[start[:3]]].bit_length() - 1) // self.width

    def best_moves(self, start: Stance, rounds: int) -> list[str]:
        """The moves with which a surviving player deals the most damage soonest."""
        most, place = self.most_damage(start, rounds), self.index[start[:3]]
        rounds = next(fewer for fewer in range(rounds + 1) if self.most_damage(start, fewer) == most)
        wanted = self.results[rounds][place].bit_length() - 1
        moves = []
        for later in reversed(self.results[:rounds]):
            move, place, wanted = next(
                (move, after, wanted - added)
                for move, after, added in self.steps[place]
                if added <= wanted and later[after] >> wanted - added & 1
            )
            moves.append(move)
        return moves

    def shortsighted_damage(self, start: Stance, rounds: int, sight: int, health_price: float) -> int:
        """What a player deals who looks `sight` rounds ahead, and puts a price on the health and energy left then."""
        energies = [energy for _, energy, _ in self.index]
        steps = [[(after, *divmod(added, self.width)) for _, after, added in options] for options in self.steps]

        @cache
        def best(place: int, health: int, depth: int, price: float) -> tuple[float, int, int, int]:
            """The value of a place, and the place, damage and loss of health that its best move brings."""
            if health <= 0:
                return -999, 0, 0, 0
            if not depth:
                return 1.5 * energies[place] + price * health if price else 0, 0, 0, 0
            return max(
                (dealt + best(after, health - taken, depth - 1, price)[0], after, dealt, taken)
                for after, dealt, taken in steps[place]
            )

        place, health, total = self.index[start[:3]], start.health, 0
        for left in range(rounds, 0, -1):
            price = min(health_price, max(0, left - sight) / 5)  # falls to nothing as the end comes into sight
            _, place, dealt, taken = best(place, health, min(left, sight), price)
            if (health := health - taken) <= 0:
                break
            total += dealt
        return total


class Duel(Task):
    """Bring your enemy's health to 0 within the round limit. You lose if yours reaches 0, even in the same round.

    The enemy repeats a hidden cycle of moves: "swing N" costs you N health, "shield" stops all your damage, and
    "open" doubles it. Every command but watch takes a round, in which you both act at once. The cycle carries on
    from where your watching left it.
    """

    revision = 2
    levels = Levels(
        shortest=(3, 3, 3, 3, 3, 4, 4, 5, 6, 8),
        longest=(5, 5, 5, 5, 5, 5, 6, 7, 8, 10),  # with fewer cycles, the enemy's health gives the plan away
        rounds=(6, 6, 7, 8, 9, 10, 14, 20, 28, 40),
        strongest=(2, 3, 3, 3, 3, 3, 4, 4, 4, 4),
        health=(6, 6, 6, 6, 6, 6, 7, 9, 12, 16),  # the most that you start with
        cooldown=(1, 1, 1, 1, 1, 2, 2, 2, 2, 2),
        skips=(0, 0, 0, 1, 1, 1, 1, 1, 1, 1),
        slack=(1, 1, 1, 1, 1, 1, 0, 0, 0, 0),
        lucky_wins=(2, 2, 0, 0, 0, 0, 0, 0, 0, 0),
        sight=(0, 0, 0, 0, 0, 0, 0, 2, 3, 6),  # the rounds of look-ahead that must not be enough
        shortfall=(0, 0, 0, 0, 0, 0, 0, 1, 2, 3),  # the least health that it must leave the enemy
        turns=(17, 17, 18, 19, 20, 21, 27, 35, 45, 61),
    ).up_to(20, shortest=13, longest=16, rounds=60, health=24, turns=95)

    def generate(self, rng: Random) -> None:
        level = self.level
        self.budget = watches = 2 * level.longest - 2
        self.rounds_left = level.rounds
        self.fighting = False
        while True:
            self.arena = Arena(self.random_cycle(rng), level.cooldown, bool(level.skips))
            self.stance = Stance(0, rng.randint(1, ENERGY_CAP), 0, rng.randint(level.health - 3, level.health))
            cycle = self.arena.cycle
            watched = self.stance._replace(position=watches % len(cycle))
            planner = Planner(self.arena, watched.health, level.rounds)
            entry = watched
            if not level.slack:
                entries = [watched._replace(position=position) for position in range(len(cycle))]
                entry = max(entries, key=lambda start: planner.most_damage(start, level.rounds))
                turn = entry.position - watched.position
                self.arena = self.arena._replace(cycle=cycle[turn:] + cycle[:turn])
            self.enemy_health = self.full_health = planner.most_damage(entry, level.rounds) - level.slack
            if level.sight and any(
                planner.shortsighted_damage(entry, level.rounds, level.sight, price)
                > self.full_health - level.shortfall
                for price in HEALTH_PRICES
            ):
                continue
            if self.full_health > max(5, planner.most_damage(entry, 2)) and self.needs_thought(rng, watched):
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
    for move in Planner(arena, health, rounds).best_moves(Stance(len(seen) % period, energy, 0, health), rounds):
        _ = yield move
