"""CounterfeitCoin: design weighings that split the remaining cases into three nearly equal parts.

A case is a coin together with "heavy" or "light". With one genuine coin at hand, any N cases can be weighed so that no
result leaves more than ceil(N / 3). Every instance lists a genuine coin and has at most 3 ** budget cases, so it can be
won whatever the balance says.
"""

import re
from collections.abc import Generator
from math import log
from random import Random
from typing import Literal

from gymverse_envs import Levels, Outcome, Task, command

Case = tuple[int, str]
LEFT, RIGHT, BALANCE = "The left pan is heavier.", "The right pan is heavier.", "The pans balance."
RESULTS = (LEFT, RIGHT, BALANCE)
FAULTS: dict[str, tuple[str, ...]] = {
    "Genuine": (),
    "Heavy if fake": ("heavy",),
    "Light if fake": ("light",),
    "Either": ("heavy", "light"),
}


def cases_of(lists: dict[str, list[int]]) -> list[Case]:
    return sorted((coin, kind) for title, coins in lists.items() for coin in coins for kind in FAULTS[title])


def by_result(cases: list[Case], left: list[int], right: list[int]) -> dict[str, list[Case]]:
    """The cases that would give each result of a weighing."""
    on_left, on_pans = set(left), {*left, *right}
    groups: dict[str, list[Case]] = {result: [] for result in RESULTS}
    for coin, kind in cases:
        tilt = LEFT if (coin in on_left) == (kind == "heavy") else RIGHT
        groups[tilt if coin in on_pans else BALANCE].append((coin, kind))
    return groups


class CounterfeitCoin(Task):
    """Exactly one coin is fake: a little heavier or lighter than the others, which all weigh the same. Each coin is
    listed as genuine, heavy if fake, light if fake, or either (heavy or light if fake). You may weigh equal numbers of
    coins against each other. The balance never contradicts the lists or itself, but it always gives a result that
    leaves the most possibilities open. Name the fake and say whether it is heavy or light before your turns run out.
    You may answer only once, and you win only if no other possibility is left.
    """

    levels = Levels(
        cases=(6, 8, 14, 21, 27, 50, 72, 81, 200, 243),
        weighings=(2, 2, 3, 3, 3, 4, 4, 4, 5, 5),
        genuine=(2, 2, 2, 2, 2, 1, 1, 1, 1, 1),
        turns=(6, 10),
    )

    def generate(self, rng: Random) -> None:
        either = rng.randint(self.level.cases // 5, self.level.cases // 3)
        one_way = self.level.cases - 2 * either
        heavy = rng.randint(one_way // 4, one_way - one_way // 4)
        sizes = (self.level.genuine, heavy, one_way - heavy, either)
        titles = [title for title, size in zip(FAULTS, sizes, strict=True) for _ in range(size)]
        rng.shuffle(titles)
        self.coins = list(range(1, len(titles) + 1))
        self.lists = {title: [coin for coin in self.coins if titles[coin - 1] == title] for title in FAULTS}
        self.cases = cases_of(self.lists)
        self.budget = self.level.weighings
        self.tie_orders = [rng.sample(RESULTS, len(RESULTS)) for _ in range(self.level.weighings)]
        self.weighings_done = 0

    def goal(self) -> str:
        lines = [f"{title}: {' '.join(map(str, coins)) or 'none'}." for title, coins in self.lists.items()]
        return "\n".join([f"The coins are numbered 1 to {len(self.coins)}.", *lines])

    @command("weigh {coins}", cost=1, coins="coins")
    def weigh(self, coins: list[int]) -> Outcome:
        """List an even number of different coins. The first half go on the left pan, the second half on the right."""
        if len(set(coins)) < len(coins):
            return Outcome.refused("Name each coin at most once in a weighing.")
        if len(coins) % 2:
            return Outcome.refused("Name an even number of coins: those for the left pan, then as many for the right.")
        half = len(coins) // 2
        groups = by_result(self.cases, coins[:half], coins[half:])
        tie_order = self.tie_orders[self.weighings_done % len(self.tie_orders)]
        result = max(tie_order, key=lambda option: len(groups[option]))
        self.cases = groups[result]
        self.weighings_done += 1
        return Outcome(result, 1 - log(len(self.cases)) / log(self.level.cases))

    @command("answer {coin} {kind}", coin="coins")
    def answer(self, coin: int, kind: Literal["heavy", "light"]) -> Outcome:
        """Name the fake coin, then heavy or light."""
        others = [case for case in self.cases if case != (coin, kind)]
        if not others:
            return Outcome.won(f"Coin {coin} is {kind}, and nothing else fits. You win.")
        other_coin, other_kind = others[0]
        return Outcome.lost(f"Coin {other_coin} being {other_kind} fits the lists and every result. You lose.")


def split_in_thirds(cases: list[Case], genuine: int) -> tuple[list[int], list[int]]:
    """Two pans such that each tilt leaves a third of the cases, rounded to the nearest whole number."""
    heavy = {coin for coin, kind in cases if kind == "heavy"}
    light = {coin for coin, kind in cases if kind == "light"}
    third = (len(cases) + 1) // 3
    # A coin that may be either gives one case to each tilt. So do two suspects of one kind on opposite pans.
    either = sorted(heavy & light)[:third]
    left, right = either[::2], either[1::2]
    if len(either) % 2:
        right.append(genuine)
    pairs = [
        (alike[index - 1], alike[index])
        for alike in (sorted(heavy - light), sorted(light - heavy))
        for index in range(1, len(alike), 2)
    ]
    for first, second in pairs[: third - len(either)]:
        left.append(first)
        right.append(second)
    if not left:  # Just one heavy suspect and one light suspect remain.
        return [cases[0][0]], [genuine]
    return sorted(left), sorted(right)


def solve(opening: str) -> Generator[str, str, None]:
    lists = {title: list(map(int, re.findall(rf"{title}: ([\d ]*)", opening)[0].split())) for title in FAULTS}
    cases = cases_of(lists)
    while len(cases) > 1:
        left, right = split_in_thirds(cases, lists["Genuine"][0])
        reply = yield f"weigh {' '.join(map(str, left + right))}"
        cases = by_result(cases, left, right)[next(result for result in RESULTS if result in reply)]
    coin, kind = cases[0]
    yield f"answer {coin} {kind}"
