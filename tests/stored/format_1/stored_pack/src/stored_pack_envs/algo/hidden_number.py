import re
from collections.abc import Generator
from random import Random

from gymverse_envs import Levels, Outcome, Task, command


class HiddenNumber(Task):
    """Find the hidden number. You may answer only once."""

    levels = Levels(bits=(3, 12), turns=(6, 15))

    def generate(self, rng: Random) -> None:
        self.top = 2**self.level.bits
        self.hidden = rng.randint(1, self.top)
        self.budget = self.level.bits

    def goal(self) -> str:
        return f"It is from 1 to {self.top}."

    def random_number(self, rng: Random) -> int:
        return rng.randint(1, self.top)

    @command("above {number}", cost=1, number=random_number)
    def above(self, number: int) -> Outcome:
        """Ask whether the hidden number is above this one."""
        if not 1 <= number <= self.top:
            return Outcome.refused(f"Ask about a number from 1 to {self.top}.")
        return Outcome("Yes." if self.hidden > number else "No.")

    @command("answer {number}", number=random_number)
    def answer(self, number: int) -> Outcome:
        """Name the hidden number."""
        return Outcome.won("Right.") if number == self.hidden else Outcome.lost("Wrong.")


def solve(opening: str) -> Generator[str, str, None]:
    low, high = 1, int(re.findall(r"from 1 to (\d+)", opening)[0])
    while low < high:
        middle = (low + high) // 2
        reply = yield f"above {middle}"
        low, high = (middle + 1, high) if reply.startswith("Yes") else (low, middle)
    yield f"answer {low}"
