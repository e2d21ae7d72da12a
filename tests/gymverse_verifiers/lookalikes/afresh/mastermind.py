import re
from collections import Counter
from itertools import product

from gymverse_envs import Levels, Outcome, Task, command


def marks(potion, attempt):
    glowing = len([1 for a, b in zip(potion, attempt, strict=True) if a == b])
    return glowing, (Counter(potion) & Counter(attempt)).total() - glowing


class Afresh(Task):
    """Rules."""

    levels = Levels(size=(3, 3, 3, 3, 3, 4, 4, 4, 4, 4), herbs=(3, 4, 5, 6, 7, 4, 5, 6, 7, 8), turns=(12, 14))

    def generate(self, rng):
        self.herbs = "pqrstuvw"[: self.level.herbs]
        self.potion = self.any_potion(rng)
        self.budget = self.level.herbs + 3

    def any_potion(self, rng):
        return "".join(rng.choice(self.herbs) for _ in range(self.level.size))

    def goal(self):
        return f"The potion is a word of {self.level.size} herbs out of {self.herbs}."

    @command("brew {attempt}", cost=1, attempt=any_potion)
    def brew(self, attempt: str):
        """Try a potion."""
        if not re.fullmatch(f"[{self.herbs}]{{{self.level.size}}}", attempt):
            return Outcome.refused("That is no potion.")
        glowing, smoking = marks(self.potion, attempt)
        if glowing == self.level.size:
            return Outcome.won("That is it.")
        return (Outcome if self.budget > 1 else Outcome.lost)(f"Glowing: {glowing}. Smoking: {smoking}.")


def solve(opening):
    size, herbs = re.search(r"word of (\d) herbs out of (\w+)", opening).groups()
    left = list(product(herbs, repeat=int(size)))
    while left:
        attempt = left[len(left) // 3]
        said = yield "brew " + "".join(attempt)
        seen = tuple(map(int, re.findall(r"\d+", said)[:2]))
        left = [potion for potion in left if marks(potion, attempt) == seen]
