"""Recurrence: identify a branching rule from few probes, simulate it, and extrapolate through its cycle.

Every instance can be won: the terms that may be probed all differ, and each branch is taken at least twice among them.
Two steps from different values fix a branch's pair, because the modulus is prime. So a player who computes through the
learned branches, and probes only the steps of the others, needs two probes a branch, which the budget covers.

With one branch, P is 2q + 1 for a prime q, and the far index is below q. Such a sequence neither repeats nor mirrors
itself in fewer than q steps, so the far term is no copy or reflection of an early one.

With more branches, several far terms are asked for. Their indexes are drawn without regard to the sequence, so no place
in the cycle is a likelier answer than another, and a guess must be lucky for each. From level 4 the period is asked for
too, so reducing the indexes by a mere multiple of it does not win.
"""

import re
from collections import Counter
from collections.abc import Generator, Iterable
from random import Random

from gymverse_envs import Levels, Outcome, Task, command

SHORTEST_PERIOD = 5
PERIOD = "the period (the number of different terms in the cycle that the sequence ends up in)"


def trace(start: int, pairs: list[tuple[int, int]], prime: int) -> tuple[list[int], int]:
    """The terms before the first repeat, and the index at which the cycle starts."""
    indexes: dict[int, int] = {}
    term = start
    while term not in indexes:
        indexes[term] = len(indexes)
        multiplier, offset = pairs[term % len(pairs)]
        term = (multiplier * term + offset) % prime
    return list(indexes), indexes[term]


def term_at(terms: list[int], cycle_start: int, index: int) -> int:
    if index < cycle_start:
        return terms[index]
    return terms[cycle_start + (index - cycle_start) % (len(terms) - cycle_start)]


class Recurrence(Task):
    """A sequence follows x(n+1) = (a * x(n) + b) mod P, where P is a given prime. The hidden pair a, b depends only on
    the remainder of x(n) divided by K: each remainder has its own fixed pair, so with K = 1 there is just one pair.

    You are given x(0) and may probe terms up to a stated index, but the budget is too small to probe them all. Predict
    what is asked for; those indexes cannot be probed. You may answer only once, and every value must be exact.
    """

    revision = 2
    levels = Levels(
        branches=(1, 1, 2, 2, 3, 4, 5, 6, 7, 8),
        prime=(23, 47, 31, 53, 101, 151, 251, 401, 601, 997),
        window=(4, 5, 8, 10, 14, 18, 23, 28, 34, 40),
        repeat_by=(23, 47, 31, 20, 28, 36, 46, 56, 68, 80),
        beyond=(6, 6, 6, 900, 5000, 10**5, 10**6, 10**7, 10**8, 10**9),
        spare_probes=(1, 1, 1, 0, 0, 0, 0, 0, 0, 0),
        far_terms=(1, 1, 2, 2, 2, 2, 3, 3, 3, 3),
        asks_period=(0, 0, 0, 1, 1, 1, 1, 1, 1, 1),
        turns=(7, 22),
    ).up_to(
        20,
        branches=18,
        prime=(1297, 1699, 2203, 2801, 3499, 4297, 5303, 6491, 7993, 9973),
        window=100,
        repeat_by=200,
        beyond=10**12,
        turns=42,
    )

    def generate(self, rng: Random) -> None:
        level = self.level
        self.prime, self.branches, self.window = level.prime, level.branches, level.window
        self.indexes, self.values = range(1, self.window + 1), range(self.prime)
        self.budget = 2 * self.branches + level.spare_probes
        self.shown = {0}
        while True:
            multipliers = rng.sample(range(1, self.prime), self.branches)
            pairs = [(multiplier, rng.randrange(self.prime)) for multiplier in multipliers]
            self.terms, self.cycle_start = trace(rng.randrange(self.prime), pairs, self.prime)
            if self.is_worth_playing():
                break
        far = range(self.window + max(2, level.beyond // 9), self.window + level.beyond + 1)
        self.targets = rng.sample(far, level.far_terms)

    def is_worth_playing(self) -> bool:
        """Whether the window fixes every pair, while it shows no repeat and probing in a row is not enough."""
        length = len(self.terms)
        if not self.window < length <= self.level.repeat_by or length - self.cycle_start < SHORTEST_PERIOD:
            return False
        if self.branches > 1 and self.fix_every_pair(2 * self.branches + self.level.spare_probes):
            return False
        return self.fix_every_pair(self.window)

    def fix_every_pair(self, first_steps: int) -> bool:
        counts = self.steps_by_branch(range(first_steps))
        return all(counts[branch] >= 2 for branch in range(self.branches))

    def steps_by_branch(self, indexes: Iterable[int]) -> Counter[int]:
        """How many of the steps that leave these indexes lie in each branch."""
        return Counter(self.terms[index] % self.branches for index in indexes)

    def asked(self) -> dict[str, int]:
        """What the answer must give, in order: each thing's name and its value."""
        asked = {f"x({target})": term_at(self.terms, self.cycle_start, target) for target in self.targets}
        if self.level.asks_period:
            asked[PERIOD] = len(self.terms) - self.cycle_start
        return asked

    def share_learned(self) -> float:
        """The share of the needed steps whose two terms have been shown, or follow from learned branches."""
        known = set(self.shown)
        while True:
            counts = self.steps_by_branch(index for index in range(self.window) if {index, index + 1} <= known)
            computed = {
                index + 1
                for index in range(self.window)
                if index in known and counts[self.terms[index] % self.branches] >= 2
            }
            if computed <= known:
                return sum(min(2, count) for count in counts.values()) / (2 * self.branches)
            known |= computed

    def goal(self) -> str:
        return (
            f"P = {self.prime}, K = {self.branches}, x(0) = {self.terms[0]}.\n"
            f"You may probe the indexes 1 to {self.window}. Predict {', then '.join(self.asked())}."
        )

    @command("probe {index}", cost=1, index="indexes")
    def probe(self, index: int) -> Outcome:
        """See the term with this index."""
        self.shown.add(index)
        return Outcome(f"x({index}) = {self.terms[index]}.", self.share_learned())

    @command("answer {values}", values="values")
    def answer(self, values: list[int]) -> Outcome:
        """Give one number from 0 to P - 1 for each thing to predict, in order."""
        asked = self.asked()
        if len(values) != len(asked):
            return Outcome.refused(f"Give exactly {len(asked)}: {', then '.join(asked)}.")
        if values == list(asked.values()):
            return Outcome.won("That is right. You win.")
        return Outcome.lost("That is not right. You lose.")


def solve(opening: str) -> Generator[str, str, None]:
    prime, branches, term = map(int, re.findall(r"P = (\d+), K = (\d+), x\(0\) = (\d+)", opening)[0])
    asked = re.findall(r"Predict (x\(.*)", opening)[0]
    steps: list[list[tuple[int, int]]] = [[] for _ in range(branches)]
    terms: list[int] = []
    while term not in terms:
        terms.append(term)
        seen = steps[term % branches]
        if len(seen) < 2:
            reply = yield f"probe {len(terms)}"
            term = int(re.findall(r"\) = (\d+)", reply)[0])
            seen.append((terms[-1], term))
        else:
            (first_input, first_output), (second_input, second_output) = seen
            multiplier = (second_output - first_output) * pow(second_input - first_input, -1, prime)
            term = (first_output + multiplier * (term - first_input)) % prime
    cycle_start = terms.index(term)
    values = [term_at(terms, cycle_start, int(target)) for target in re.findall(r"x\((\d+)\)", asked)]
    if "period" in asked:
        values.append(len(terms) - cycle_start)
    yield f"answer {' '.join(map(str, values))}"
