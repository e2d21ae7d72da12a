"""Nim: work out the losing positions of unfamiliar rules, and hand one to the opponent on every turn.

Every instance can be won: the XOR of the heaps' Grundy values is not 0 at the start, so some move makes it 0, and every
reply makes it non-zero again (the Sprague-Grundy theorem). The turn limit exceeds half the stones, so any winning line
fits.
"""

import re
from collections.abc import Callable, Generator, Iterable
from functools import cache, reduce
from math import prod
from operator import xor
from random import Random

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import numbers_in

Sizes = dict[str, int]  # the stones in each heap
Takes = dict[str, tuple[int, ...]]  # the amounts that each heap allows
Move = tuple[str, int]  # a heap and an amount
Strategy = Callable[[Sizes, Takes], Move]
HEAPS = "abcdefgh"


@cache
def grundy(size: int, amounts: tuple[int, ...]) -> int:
    reachable = {grundy(size - amount, amounts) for amount in amounts if amount <= size}
    return min(set(range(len(reachable) + 1)) - reachable)


def after(sizes: Sizes, move: Move) -> Sizes:
    heap, amount = move
    return sizes | {heap: sizes[heap] - amount}


def legal_moves(sizes: Sizes, takes: Takes) -> list[Move]:
    return [(heap, amount) for heap, size in sizes.items() for amount in takes[heap] if amount <= size]


def winning_moves(sizes: Sizes, takes: Takes) -> list[Move]:
    """The moves that bring the XOR of the Grundy values to 0."""
    values = {heap: grundy(size, takes[heap]) for heap, size in sizes.items()}
    total = reduce(xor, values.values())
    return [
        (heap, amount)
        for heap, amount in legal_moves(sizes, takes)
        if grundy(sizes[heap] - amount, takes[heap]) == total ^ values[heap]
    ]


def winning_share(sizes: Sizes, takes: Takes) -> float:
    return len(winning_moves(sizes, takes)) / max(1, len(legal_moves(sizes, takes)))


def perfect(sizes: Sizes, takes: Takes) -> Move:
    return max(winning_moves(sizes, takes), key=lambda move: move[1])


def greedy(sizes: Sizes, takes: Takes) -> Move:
    return max(legal_moves(sizes, takes), key=lambda move: move[1])


def ordinary_nim(sizes: Sizes, takes: Takes) -> Move:
    return min(legal_moves(sizes, takes), key=lambda move: reduce(xor, after(sizes, move).values()))


def repeating(move: Move) -> Strategy:
    return lambda sizes, takes: move


def either(options: Iterable[object]) -> str:
    *others, last = map(str, options)
    return f"{', '.join(others)} or {last}" if others else last


class Nim(Task):
    """You and an opponent take turns removing stones from one heap, and you go first. Each heap has its own list of
    amounts that may be taken from it, the same for both players. Nobody may pass, or take more than a heap holds.
    Whoever has no legal move on their turn loses, even if stones remain. You can force a win from the start, but the
    opponent never makes a mistake.
    """

    revision = 2
    levels = Levels(
        heaps=(2, 2, 3, 3, 3, 4, 4, 4, 5, 5),
        fewest_stones=(2, 4, 4, 6, 8, 9, 12, 15, 17, 20),
        most_stones=(7, 9, 9, 12, 16, 18, 22, 27, 30, 36),
        take_lists=(2, 2, 2, 2, 3, 4, 4, 4, 5, 5),
        longest_list=(3, 3, 3, 3, 3, 4, 4, 4, 4, 4),
        largest_amount=(4, 4, 5, 5, 6, 6, 7, 8, 9, 9),
        always_one=(1, 1, 1, 1, 0, 0, 0, 0, 0, 0),
        habits_fail=(0, 0, 0, 1, 1, 1, 1, 1, 1, 1),
        least_moves=(2, 2, 3, 3, 4, 5, 6, 7, 9, 11),
        odds_against_luck=(12, 16, 40, 50, 100, 200, 1000, 1000, 1000, 1000),
        turns=(10, 13, 18, 22, 28, 40, 48, 58, 80, 96),
    ).up_to(
        20,
        heaps=8,
        fewest_stones=36,
        most_stones=64,
        take_lists=8,
        longest_list=5,
        largest_amount=13,
        least_moves=20,
        turns=(104, 130, 136, 144, 180, 192, 200, 208, 250, 260),
    )

    def generate(self, rng: Random) -> None:
        self.deal(rng)
        while not self.is_worth_playing():
            self.deal(rng)
        self.stones_at_start = sum(self.sizes.values())
        self.secured = 0.0  # the share of stones gone at the last move that kept the forced win

    def deal(self, rng: Random) -> None:
        level = self.level
        lists: list[tuple[int, ...]] = []
        while len(lists) < level.take_lists:
            length = rng.randint(level.longest_list - 1, level.longest_list)
            amounts = tuple(sorted(rng.sample(range(1, level.largest_amount + 1), length)))
            if amounts not in lists and (1 in amounts or not level.always_one):
                lists.append(amounts)
        self.takes = {heap: lists[index % len(lists)] for index, heap in enumerate(HEAPS[: level.heaps])}
        self.sizes = {heap: rng.randint(level.fewest_stones, level.most_stones) for heap in self.takes}
        self.tie_order = [(heap, amount) for heap in self.takes for amount in self.takes[heap]]
        rng.shuffle(self.tie_order)

    def is_worth_playing(self) -> bool:
        """Whether the first player can win, but not quickly, by luck or by habit."""
        openings = winning_moves(self.sizes, self.takes)
        if not openings:
            return False
        shares = self.rehearse(perfect)
        if len(shares) < self.level.least_moves or prod(shares) * self.level.odds_against_luck > 1:
            return False
        habits = [repeating(move) for move in openings]
        if self.level.habits_fail:
            habits += [greedy, ordinary_nim]
        return not any(self.rehearse(habit) for habit in habits)

    def rehearse(self, strategy: Strategy) -> list[float]:
        """The share of winning moves at each turn of a strategy's game, or nothing if it does not win."""
        sizes = self.sizes
        shares = []
        while (move := strategy(sizes, self.takes)) in winning_moves(sizes, self.takes):
            shares.append(winning_share(sizes, self.takes))
            sizes = after(sizes, move)
            if not legal_moves(sizes, self.takes):
                return shares
            sizes = after(sizes, self.opponent_move(sizes))
        return []

    def opponent_move(self, sizes: Sizes) -> Move:
        """The move that leaves the smallest share of winning replies. A winning move leaves none."""
        moves = [(heap, amount) for heap, amount in self.tie_order if amount <= sizes[heap]]
        return min(moves, key=lambda move: winning_share(after(sizes, move), self.takes))

    def goal(self) -> str:
        return "Leave the opponent without a legal move."

    def opening(self) -> str:
        return "\n".join(
            f"Heap {heap}: {size} stone{'' if size == 1 else 's'}, take {either(self.takes[heap])}."
            for heap, size in self.sizes.items()
        )

    def random_amount(self, rng: Random) -> int:
        return rng.choice([amount for amounts in self.takes.values() for amount in amounts])

    @command("take {heap} {amount}", heap="sizes", amount=random_amount)
    def take(self, heap: str, amount: int) -> Outcome:
        """Remove stones from a heap. The opponent then moves."""
        moves = legal_moves(self.sizes, self.takes)
        if (heap, amount) not in moves:
            options = either(f"take {name} {number}" for name, number in moves)
            return Outcome.refused(f"That is not a legal move. You may play {options}.")
        keeps_win = (heap, amount) in winning_moves(self.sizes, self.takes)
        self.sizes = after(self.sizes, (heap, amount))
        if not legal_moves(self.sizes, self.takes):
            return Outcome.won(f"You take {amount} from {heap}. The opponent has no legal move. You win.")
        if keeps_win:
            self.secured = 1 - sum(self.sizes.values()) / self.stones_at_start
        reply = self.opponent_move(self.sizes)
        self.sizes = after(self.sizes, reply)
        text = f"You take {amount} from {heap}. The opponent takes {reply[1]} from {reply[0]}."
        if not legal_moves(self.sizes, self.takes):
            return Outcome.lost(f"{text} You have no legal move. You lose.", self.secured)
        return Outcome(f"{text}\n{self.opening()}", self.secured)

    @command("look")
    def look(self) -> Outcome:
        """See the heaps again. This uses up a turn of the limit, but is not a move."""
        return Outcome(self.opening(), self.secured)


def solve(opening: str) -> Generator[str, str, None]:
    view = opening
    while heaps := re.findall(r"Heap (\w): (\d+) stones?, take ([^.]*)\.", view):
        sizes = {name: int(size) for name, size, _ in heaps}
        takes = {name: tuple(numbers_in(amounts)) for name, _, amounts in heaps}
        heap, amount = perfect(sizes, takes)
        view = yield f"take {heap} {amount}"
