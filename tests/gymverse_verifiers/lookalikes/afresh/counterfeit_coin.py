import re
from collections import Counter
from random import Random
from typing import Literal

from gymverse_envs import Levels, Outcome, Task, command

CALLS = {1: "The first boat is faster.", -1: "The second boat is faster.", 0: "It is a tie."}


def lead(suspect, crews):
    rower, sign = suspect
    if rower not in crews:
        return 0
    return sign if crews.index(rower) < len(crews) / 2 else -sign


class Afresh(Task):
    """Rules."""

    levels = Levels(rowers=(4, 22), turns=(8, 10))

    def generate(self, rng):
        self.rowers = list(range(1, self.level.rowers + 1))
        self.notes = {rower: rng.choice(["+", "-", "+-"]) for rower in self.rowers[1:]}
        self.left = [(rower, int(sign + "1")) for rower, signs in self.notes.items() for sign in signs]
        self.budget = 3 + len(self.left) // 12

    def goal(self):
        notes = ", ".join(f"{rower}{signs}" for rower, signs in self.notes.items())
        return f"Rower 1 is steady. These may be strong (+) or weak (-): {notes}"

    @command("race {crews}", cost=1, crews="rowers")
    def race(self, crews: list[int]):
        """The first half of the rowers take one boat, and the rest the other."""
        if len(crews) % 2 or len(set(crews)) != len(crews):
            return Outcome.refused("Give two halves of one size, with no rower twice.")
        call = Counter(lead(suspect, crews) for suspect in self.left).most_common(1)[0][0]
        self.left = [suspect for suspect in self.left if lead(suspect, crews) == call]
        return Outcome(CALLS[call])

    @command("name {rower} {how}", rower="rowers")
    def name(self, rower: int, how: Literal["strong", "weak"]):
        """Name the odd rower."""
        proved = self.left == [(rower, 1 if how == "strong" else -1)]
        return Outcome.won("Correct.") if proved else Outcome.lost("That is not proved.")


def solve(opening):
    notes, rng = re.findall(r"(\d+)([+-]+)", opening), Random(1)
    left = [(int(rower), int(sign + "1")) for rower, signs in notes for sign in signs]
    rowers = range(1, len(notes) + 2)
    while left[1:]:
        tries = [rng.sample(rowers, 2 * rng.randint(1, len(rowers) // 2)) for _ in range(200)]
        crews = min(tries, key=lambda crews: max(Counter(lead(one, crews) for one in left).values()))
        said = yield "race " + " ".join(map(str, crews))
        left = [one for one in left if CALLS[lead(one, crews)] in said]
    yield f"name {left[0][0]} {'strong' if left[0][1] > 0 else 'weak'}"
