"""LightsOut: learn what each switch does by pressing it, then combine the effects so that they cancel by parity.

The starting board is made by pressing some switches on a dark one. A second press undoes the first, so some set of
switches clears the board after any experiments. The budget covers one press of each switch, which shows the whole
wiring, and elimination over GF(2) then finds that set. The effects are independent, so there is only one.
"""

import re
from collections.abc import Generator, Iterable
from random import Random

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import labels, listed, numbers_in

# A set of lamps is an integer with a bit per lamp, and a recipe is one with a bit per switch.
Basis = list[tuple[int, int]]  # sets of lamps, each with the recipe that toggles it


def mask_of(lamps: Iterable[int]) -> int:
    return sum(1 << lamp for lamp in lamps)


def spelled(lamps: int) -> str:
    return listed((lamp for lamp in range(lamps.bit_length()) if lamps >> lamp & 1), " ")


def eliminate(lamps: int, basis: Basis) -> tuple[int, int]:
    """The lamps that the basis cannot clear, and the recipe that leaves just those."""
    recipe = 0
    for effect, switches in basis:
        if lamps ^ effect < lamps:
            lamps, recipe = lamps ^ effect, recipe ^ switches
    return lamps, recipe


def core_size(effects: list[int]) -> int:
    """How many switches remain after repeatedly removing any that is the only one wired to some lamp."""
    while True:
        wired = shared = 0
        for effect in effects:
            shared |= wired & effect
            wired |= effect
        kept = [effect for effect in effects if not effect & ~shared]
        if len(kept) == len(effects):
            return len(kept)
        effects = kept


class LightsOut(Task):
    """Turn every lamp off. Each switch toggles its own fixed, hidden set of lamps: lit ones go off and dark ones come
    on. Every press stays in effect. You may press single switches while the budget lasts. Once, for free, you may
    finish by pressing one or more different switches together, tried or not. You win as soon as all lamps are off,
    and lose if any is lit after you finish.
    """

    levels = Levels(
        switches=(5, 6, 7, 8, 9, 11, 13, 15, 18, 22),
        lamps=(5, 6, 7, 8, 10, 12, 15, 17, 21, 26),
        fewest_wires=(1, 1, 2, 2, 2, 3, 3, 4, 4, 5),
        most_wires=(2, 3, 3, 4, 4, 5, 6, 7, 8, 9),
        core=(0, 0, 0, 4, 6, 8, 11, 13, 18, 22),
        turns=(9, 10, 11, 12, 14, 16, 18, 21, 24, 30),
    ).up_to(20, switches=42, lamps=48, fewest_wires=10, most_wires=18, core=42, turns=54)

    def generate(self, rng: Random) -> None:
        number = self.level.switches
        self.names = sorted(labels(rng, number))
        effects = self.entangled_effects(rng) if self.level.core else self.triangular_effects(rng)
        rng.shuffle(effects)
        self.wiring = dict(zip(self.names, effects, strict=True))
        solution: list[str] = []
        while solution == self.names[: len(solution)]:  # merely trying the switches in order must not win
            solution = sorted(rng.sample(self.names, rng.randint(max(3, number // 2 - 1), 2 * number // 3 + 1)))
        self.lit = 0
        for switch in solution:
            self.lit ^= self.wiring[switch]
        self.tried: list[str] = []
        self.budget = number

    def random_wire_count(self, rng: Random) -> int:
        return rng.randint(self.level.fewest_wires, self.level.most_wires)

    def triangular_effects(self, rng: Random) -> list[int]:
        """Each switch has a lamp that no later one touches, so the answer can be read off one lamp at a time."""
        lamps = rng.sample(range(1, self.level.lamps + 1), self.level.lamps)
        effects = []
        for _ in range(self.level.switches):
            own = lamps.pop()
            effects.append(mask_of([own, *rng.sample(lamps, min(len(lamps), self.random_wire_count(rng) - 1))]))
        return effects

    def entangled_effects(self, rng: Random) -> list[int]:
        """Independent effects, of which enough can be told apart only by real elimination."""
        while True:
            effects: list[int] = []
            basis: Basis = []
            while len(effects) < self.level.switches:
                effect = mask_of(rng.sample(range(1, self.level.lamps + 1), self.random_wire_count(rng)))
                if rest := eliminate(effect, basis)[0]:
                    effects.append(effect)
                    basis.append((rest, 0))
            if core_size(effects) >= self.level.core:
                return effects

    def goal(self) -> str:
        return f"Switches: {' '.join(self.names)}.\nThe lamps are numbered 1 to {self.level.lamps}."

    def opening(self) -> str:
        return f"Lit: {spelled(self.lit)}."

    def half_share_tried(self) -> float:
        return len(self.tried) / len(self.names) / 2

    @command("press {switch}", cost=1, switch="names")
    def press(self, switch: str) -> Outcome:
        """Press one switch, and see which lamps are then lit."""
        self.lit ^= self.wiring[switch]
        self.tried = sorted({*self.tried, switch})
        if not self.lit:
            return Outcome.won("All lamps are off. You win.")
        return Outcome(self.opening(), self.half_share_tried())

    @command("notes")
    def notes(self) -> Outcome:
        """List what each switch pressed so far toggles, and the lamps now lit."""
        rows = [f"{switch} toggles {spelled(self.wiring[switch])}." for switch in self.tried]
        return Outcome("\n".join([*(rows or ["No switch has been pressed."]), self.opening()]), self.half_share_tried())

    @command("finish {switches}", switches="names")
    def finish(self, switches: list[str]) -> Outcome:
        """Press these switches together, starting from the lamps now lit. This ends the game."""
        if len(set(switches)) < len(switches):
            return Outcome.refused("Name each switch at most once.")
        for switch in switches:
            self.lit ^= self.wiring[switch]
        if self.lit:
            return Outcome.lost(f"{self.opening()} You lose.")
        return Outcome.won("All lamps are off. You win.")


def read_board(text: str) -> int:
    return mask_of(numbers_in(re.findall(r"Lit: ([\d ]+)\.", text)[0]))


def solve(opening: str) -> Generator[str, str, None]:
    names = re.findall(r"Switches: ([a-z ]+)\.", opening)[0].split()
    board = read_board(opening)
    basis: Basis = []
    for index, switch in enumerate(names):
        before, board = board, read_board((yield f"press {switch}"))
        rest, recipe = eliminate(before ^ board, basis)
        basis.append((rest, recipe ^ (1 << index)))
        rest, recipe = eliminate(board, basis)
        if not rest:
            yield f"finish {' '.join(name for bit, name in enumerate(names) if recipe >> bit & 1)}"
            return
