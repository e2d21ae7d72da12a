"""GroupTesting: size pools to the density of defectives, and reuse every negative result.

The budget is the worst case of generalised binary splitting over all placements of the defectives, so no instance
needs luck. It depends only on the public numbers, and is too small to test the items one by one. From level 6 the
items fall into lots whose densities lie far apart, so any one pool size wastes tests on some lot. From level 9 the
two short lots are equally long, so length is no guide to a pool's size. From level 10 one of them is so dense that
pooling does not pay.
"""

import re
from collections.abc import Generator
from functools import cache
from random import Random

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import listed

LARGEST_POOL = 200  # the longest list that a command takes


def pool_size(undecided: int, missing: int) -> int:
    """Hwang's rule: a power of two that suits the density, and is never so large that the result is certain."""
    sound = undecided - missing
    limit = max(1, min(sound, (sound + 1) // missing, LARGEST_POOL))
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

    revision = 2
    levels = Levels(
        sparse_items=(16, 20, 32, 40, 56, 80, 130, 180, 240, 256),
        sparse_defectives=(1, 2, 2, 3, 4, 3, 3, 3, 3, 2),
        middle_items=(0, 0, 0, 0, 0, 0, 0, 0, 44, 60),
        middle_defectives=(0, 0, 0, 0, 0, 0, 0, 0, 2, 4),
        dense_items=(0, 0, 0, 0, 0, 15, 20, 30, 44, 60),
        dense_defectives=(0, 0, 0, 0, 0, 3, 4, 6, 12, 30),
        turns=(8, 13, 15, 21, 27, 36, 43, 53, 82, 100),
    ).up_to(
        20,
        sparse_items=750,
        sparse_defectives=6,
        middle_items=120,
        middle_defectives=8,
        dense_items=120,
        dense_defectives=56,
        turns=240,
    )

    def generate(self, rng: Random) -> None:
        level = self.level
        sizes = [
            (level.sparse_items, level.sparse_defectives),
            (level.middle_items, level.middle_defectives),
            (level.dense_items, level.dense_defectives),
        ]
        rng.shuffle(sizes)
        self.items = range(1, 1)
        self.lots: list[tuple[int, int, int]] = []  # the first item, the last item and the number of defectives
        self.defective: set[int] = set()
        for items, defectives in sizes:
            if lot := range(self.items.stop, self.items.stop + items):
                self.items = range(1, lot.stop)
                self.lots.append((lot[0], lot[-1], defectives))
                self.defective.update(rng.sample(lot, defectives))
        self.budget = sum(most_tests(*size) for size in sizes)
        self.cleared: set[int] = set()
        self.positive_pools: list[list[int]] = []

    def goal(self) -> str:
        text = f"The items are numbered from 1 to {len(self.items)}. Number of defectives: {len(self.defective)}."
        if len(self.lots) > 1:
            text += "".join(f" Items {first} to {last} hold {number} of them." for first, last, number in self.lots)
        return text

    def settled_share(self) -> float:
        """The share of items that were in a negative pool, or are the only uncleared item of a positive one."""
        suspects = [set(pool) - self.cleared for pool in self.positive_pools]
        proven = {min(pool) for pool in suspects if len(pool) == 1}
        return (len(self.cleared) + len(proven)) / len(self.items)

    @command("test {items}", cost=1, items="items")
    def examine(self, items: list[int]) -> Outcome:
        """Test a pool of up to 200 items. List the number of each item in it, separated by spaces."""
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


def search_lot(undecided: list[int], missing: int) -> Generator[str, str, list[int]]:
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
    return found + undecided[:missing]


def solve(opening: str) -> Generator[str, str, None]:
    whole = re.findall(r"from (1) to (\d+)\. Number of defectives: (\d+)", opening)
    found = []
    for first, last, number in re.findall(r"Items (\d+) to (\d+) hold (\d+)", opening) or whole:
        found += yield from search_lot(list(range(int(first), int(last) + 1)), int(number))
    yield f"answer {listed(found, ' ')}"
