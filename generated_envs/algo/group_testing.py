"""GroupTesting: size pools to the density of defectives, and reuse every negative result.

The budget is the worst case of generalised binary splitting over all placements of the defectives, so no instance
needs luck. It depends only on the public numbers, and is too small to test the items one by one. From level 6 the
items fall into lots whose densities lie far apart, so any one pool size wastes tests on some lot. From level 10 one
lot is so dense that pooling does not pay. The middle lot has as many defectives as that one, and as many items as the
sparse lot, so neither number alone gives the pool size.

From level 9 an adversary places the defectives as the tests go. For each lot it keeps the items not yet cleared, and
disjoint groups of them that it has promised a defective each. Every placement that keeps those promises agrees with all
the results. It gives the result that leaves the most work, so a wasted test is not won back by luck, and a guess loses.
Below level 9 it has promised single items from the start, which leaves it no choice.
"""

import re
from collections.abc import Generator
from functools import cache
from random import Random
from typing import NamedTuple

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import listed

LARGEST_POOL = 200  # the longest list that a command takes
ADVERSARY_RULE = (
    " The defectives are not fixed in advance: each result is chosen to hinder you, but agrees with these numbers and"
    " all earlier results. Your answer is judged in the same way, so only one that the results force is safe."
)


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


class Lot(NamedTuple):
    """The placements that the adversary still holds open in one lot."""

    defectives: int
    suspects: frozenset[int]
    promised: tuple[frozenset[int], ...] = ()  # disjoint groups of suspects, each with at least one defective

    def is_possible(self) -> bool:
        return all(self.promised) and len(self.promised) <= self.defectives <= len(self.suspects)

    def work_left(self) -> int:
        """The tests that it takes to halve each group down to one defective, and then to find the others."""
        halvings = sum((len(group) - 1).bit_length() for group in self.promised)
        return halvings + most_tests(len(self.suspects) - len(self.promised), self.defectives - len(self.promised))

    def if_negative(self, pool: frozenset[int]) -> "Lot":
        return Lot(self.defectives, self.suspects - pool, tuple(group - pool for group in self.promised))

    def if_positive(self, pool: frozenset[int]) -> list["Lot"]:
        """The ways to put a defective in the pool: narrow a group to it, or promise a new group."""
        groups = self.promised
        ways = [(*groups[:at], group & pool, *groups[at + 1 :]) for at, group in enumerate(groups) if group & pool]
        ways.append((*groups, (self.suspects & pool).difference(*groups)))
        return [lot for way in ways if (lot := Lot(self.defectives, self.suspects, way)).is_possible()]

    def forced(self) -> frozenset[int]:
        """The items that are defective in every placement still open."""
        if len(self.suspects) == self.defectives:
            return self.suspects
        return frozenset(min(group) for group in self.promised if len(group) == 1)


class GroupTesting(Task):
    """Some of the numbered items are defective. You may test any pool of different items: the result is positive if
    at least one of them is defective, and negative if none is. The budget is too small to test the items one by one.

    Name exactly the defective items to win. You may answer only once, and a wrong answer loses.
    """

    revision = 2
    levels = Levels(
        sparse_items=(16, 20, 32, 40, 56, 80, 130, 180, 240, 80),
        sparse_defectives=(1, 2, 2, 3, 4, 3, 3, 3, 3, 3),
        middle_items=(0, 0, 0, 0, 0, 0, 0, 0, 44, 80),
        middle_defectives=(0, 0, 0, 0, 0, 0, 0, 0, 2, 12),
        dense_items=(0, 0, 0, 0, 0, 15, 20, 30, 44, 24),
        dense_defectives=(0, 0, 0, 0, 0, 3, 4, 6, 12, 12),
        adversary=(0, 0, 0, 0, 0, 0, 0, 0, 1, 1),
        turns=(8, 13, 15, 21, 27, 36, 43, 53, 82, 100),
    ).up_to(
        20,
        sparse_items=200,
        sparse_defectives=4,
        middle_items=200,
        middle_defectives=30,
        dense_items=60,
        dense_defectives=30,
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
        self.hidden: list[Lot] = []
        for items, defectives in sizes:
            if lot := range(self.items.stop, self.items.stop + items):
                self.items = range(1, lot.stop)
                self.lots.append((lot[0], lot[-1], defectives))
                placed = [] if level.adversary else rng.sample(lot, defectives)
                self.hidden.append(Lot(defectives, frozenset(lot), tuple(frozenset({item}) for item in placed)))
        self.wanted = sum(defectives for _, defectives in sizes)
        self.tie_seed = rng.getrandbits(32)
        self.budget = sum(most_tests(*size) for size in sizes)
        self.cleared: set[int] = set()
        self.positive_pools: list[list[int]] = []

    def goal(self) -> str:
        text = f"The items are numbered from 1 to {len(self.items)}. Number of defectives: {self.wanted}."
        if len(self.lots) > 1:
            text += "".join(f" Items {first} to {last} hold {number} of them." for first, last, number in self.lots)
        return text + ADVERSARY_RULE if self.level.adversary else text

    def decide(self, pool: frozenset[int]) -> bool:
        """Whether the pool is positive. Of the results still possible, commit to one that leaves the most work."""
        if any(group <= pool for lot in self.hidden for group in lot.promised):
            return True
        choices = [
            (True, [*self.hidden[:at], way, *self.hidden[at + 1 :]])
            for at, lot in enumerate(self.hidden)
            for way in lot.if_positive(pool)
        ]
        cleared = [lot.if_negative(pool) for lot in self.hidden]
        if all(lot.is_possible() for lot in cleared):
            choices.append((False, cleared))
        if len(choices) > 1:
            Random(self.tie_seed + sum(pool)).shuffle(choices)
        positive, self.hidden = max(choices, key=lambda choice: sum(lot.work_left() for lot in choice[1]))
        return positive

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
        if not self.decide(frozenset(items)):
            self.cleared.update(items)
            return Outcome("Negative: none is defective.", self.settled_share())
        if sorted(items) not in self.positive_pools:
            self.positive_pools.append(sorted(items))
        return Outcome("Positive: at least one is defective.", self.settled_share())

    @command("answer {items}", items="items")
    def answer(self, items: list[int]) -> Outcome:
        """Name as many different items as are defective, in any order. This needs no budget."""
        if len(items) != self.wanted or len(set(items)) < len(items):
            return Outcome.refused(f"Name exactly {self.wanted} of the items, with no repeats.")
        if set(items) != {item for lot in self.hidden for item in lot.forced()}:
            return Outcome.lost("At least one of those is not defective. You lose.")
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
