"""GroupTesting: size pools to the density of defectives, and reuse every negative result.

The budget is the worst case of generalised binary splitting over all placements of the defectives, so no instance
needs luck. It depends only on the two public numbers, and is too small to test the items one by one.
"""

import re
from collections.abc import Generator
from functools import cache
from random import Random

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import listed


def pool_size(undecided: int, missing: int) -> int:
    """Hwang's rule: a power of two that suits the density, and is never so large that the result is certain."""
    sound = undecided - missing
    limit = max(1, min(sound, (sound + 1) // missing))
    return 1 << (limit.bit_length() - 1)


@cache
def most_tests(undecided: int, missing: int) -> int:
    """The most tests that the solver takes to find the missing defectives among the undecided items."""
    if missing in (0, undecided):
        return 0
    size = pool_size(undecided, missing)
    if_negative = most_tests(undecided - size, missing)
    # Halving a positive pool finds its first defective, and clears the items before that one.
    halvings = size.bit_length() - 1
    if_positive = halvings + max(most_tests(undecided - place, missing - 1) for place in range(1, size + 1))
    return 1 + max(if_negative, if_positive)


class GroupTesting(Task):
    """Some of the numbered items are defective. You may test any pool of different items: the result is positive if
    at least one of them is defective, and negative if none is. The budget is too small to test the items one by one.

    Name exactly the defective items to win. You may answer only once, and a wrong answer loses.
    """

    levels = Levels(
        items=(10, 12, 16, 24, 36, 50, 70, 95, 120, 150),
        defectives=(1, 2, 2, 3, 4, 5, 6, 8, 10, 12),
        turns=(8, 12, 13, 18, 24, 29, 36, 47, 58, 70),
    )

    def generate(self, rng: Random) -> None:
        self.items = range(1, self.level.items + 1)
        self.defective = set(rng.sample(self.items, self.level.defectives))
        self.budget = most_tests(len(self.items), len(self.defective))
        self.cleared: set[int] = set()
        self.positive_pools: list[list[int]] = []

    def goal(self) -> str:
        return f"The items are numbered from 1 to {len(self.items)}. Number of defectives: {len(self.defective)}."

    def settled_share(self) -> float:
        """The share of items that were in a negative pool, or are the only uncleared item of a positive one."""
        suspects = [set(pool) - self.cleared for pool in self.positive_pools]
        proven = {min(pool) for pool in suspects if len(pool) == 1}
        return (len(self.cleared) + len(proven)) / len(self.items)

    @command("test {items}", cost=1, items="items")
    def examine(self, items: list[int]) -> Outcome:
        """Test a pool. List the number of each item in it, separated by spaces."""
        if len(set(items)) < len(items):
            return Outcome.refused("List each item at most once.")
        if self.defective.isdisjoint(items):
            self.cleared.update(items)
            return Outcome("Negative: none is defective.", self.settled_share())
        if sorted(items) not in self.positive_pools:
            self.positive_pools.append(sorted(items))
        return Outcome("Positive: at least one is defective.", self.settled_share())

    @command("answer {items}", items="items")
    def answer(self, items: list[int]) -> Outcome:
        """Name as many different items as are defective, in any order. This needs no budget."""
        wanted = len(self.defective)
        if len(items) != wanted or len(set(items)) < len(items):
            return Outcome.refused(f"Name exactly {wanted} of the items, with no repeats.")
        if missed := self.defective.difference(items):
            return Outcome.lost(f"You missed {len(missed)} of {wanted}. You lose.")
        return Outcome.won("You found every defective item. You win.")


def is_positive(pool: list[int]) -> Generator[str, str, bool]:
    reply = yield f"test {listed(pool, ' ')}"
    return reply.startswith("Positive")


def solve(opening: str) -> Generator[str, str, None]:
    items, missing = map(int, re.findall(r"from 1 to (\d+)\. Number of defectives: (\d+)", opening)[0])
    undecided = list(range(1, items + 1))
    found = []
    while 0 < missing < len(undecided):
        pool = undecided[: pool_size(len(undecided), missing)]
        if (yield from is_positive(pool)):
            while len(pool) > 1:
                half = pool[: len(pool) // 2]
                pool = half if (yield from is_positive(half)) else pool[len(half) :]
            found.append(pool[0])
            missing -= 1
        undecided = undecided[undecided.index(pool[-1]) + 1 :]
    yield f"answer {listed(found + undecided[:missing], ' ')}"
