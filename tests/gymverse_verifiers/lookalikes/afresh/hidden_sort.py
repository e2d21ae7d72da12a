import re
from functools import cmp_to_key
from math import ceil, log2

from gymverse_envs import Levels, Outcome, Task, command


class Afresh(Task):
    """Rules."""

    levels = Levels(flock=(4, 16), turns=(10, 60))

    def generate(self, rng):
        self.birds = list(range(1, self.level.flock + 1))
        self.rank = dict(zip(self.birds, rng.sample(range(100), len(self.birds)), strict=True))
        self.budget = sum(ceil(log2(size)) for size in self.birds)

    def goal(self):
        return f"There are {len(self.birds)} birds, numbered from 1."

    @command("overhear {one} {two}", cost=1, one="birds", two="birds")
    def overhear(self, one: int, two: int):
        """Find out which bird is meeker."""
        if one == two:
            return Outcome.refused("It takes two birds.")
        return Outcome(f"Bird {min(one, two, key=self.rank.get)} is the meeker one.")

    @command("perch {row}", row="birds")
    def perch(self, row: list[int]):
        """List all birds, meekest first."""
        if len(row) != len(self.birds) or len(set(row)) != len(row):
            return Outcome.refused("List every bird once.")
        right = row == sorted(row, key=cmp_to_key(lambda a, b: self.rank[a] - self.rank[b]))
        return Outcome.won("Correct.") if right else Outcome.lost("Wrong.")


def merge_sort(row):
    if len(row) < 2:
        return row
    front = yield from merge_sort(row[: len(row) // 2])
    back = yield from merge_sort(row[len(row) // 2 :])
    merged = []
    while front and back:
        said = yield f"overhear {front[0]} {back[0]}"
        merged.append((front if int(said.split()[1]) == front[0] else back).pop(0))
    return merged + front + back


def solve(opening):
    row = yield from merge_sort(list(range(1, int(re.search(r"There are (\d+)", opening)[1]) + 1)))
    yield "perch " + " ".join(map(str, row))
