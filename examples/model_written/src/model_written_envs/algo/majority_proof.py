"""MajorityProof: prove that one kind holds a majority, or that none does, with few equality tests.

Every instance can be won by the algorithm of Fischer and Salzberg, which builds one of the two proofs for any
assignment of kinds. With n tokens, n even, its first pass takes n - 1 tests and its second at most n/2 - 1. The
budget is never less than their sum, 3n/2 - 2, and is always less than the number of pairs.
"""

import re
from collections import Counter
from collections.abc import Generator
from random import Random

from gymverse_envs import Levels, Outcome, Task, command


class MajorityProof(Task):
    """Each token has a hidden kind, and there may be many kinds. Show a majority (more than half of the tokens, all
    proven the same) or show that there is none (all the tokens in pairs, each proven different). Two tokens are
    proven the same if a chain of Same answers links them, and proven different if Different was answered for them or
    for tokens proven the same as them. Nothing else is proof. The budget is too small to test every pair. You may
    claim only once, and an unproven claim loses even if it is true.
    """

    levels = Levels(
        tokens=(8, 10, 12, 14, 16, 20, 24, 28, 32, 36),
        kinds=(3, 12),
        slack=(3, 3, 2, 2, 1, 1, 0, 0, 0, 0),
        turns=(20, 23, 25, 28, 30, 36, 41, 47, 53, 59),
    )

    def generate(self, rng: Random) -> None:
        half = self.level.tokens // 2
        leading = half + rng.choice((-1, 0, 1, 2))  # A near tie, which is a majority half of the time.
        others: list[int] = []
        while not others or max(Counter(others).values()) > half:
            others = [rng.randrange(1, self.level.kinds) for _ in range(self.level.tokens - leading)]
        kinds = [0] * leading + others
        rng.shuffle(kinds)
        self.lay_out(kinds)

    def lay_out(self, kinds: list[int]) -> None:
        """Start with one untested token for each entry of `kinds`."""
        self.tokens = [str(number) for number in range(1, len(kinds) + 1)]
        self.kind_of = dict(zip(self.tokens, kinds, strict=True))
        self.half = len(kinds) // 2
        self.budget = 3 * self.half - 2 + self.level.slack
        # A group is linked by Same answers, and a component by any answers. Each is named by its lowest token.
        self.group_of = {token: token for token in self.tokens}
        self.component_of = {token: token for token in self.tokens}
        self.differences: list[tuple[str, str]] = []

    def goal(self) -> str:
        return f"The tokens are numbered 1 to {len(self.tokens)}. A majority takes at least {self.half + 1}."

    @staticmethod
    def merged(name_of: dict[str, str], first: str, second: str) -> dict[str, str]:
        """Unite the parts that hold two tokens, under the lower of their names."""
        kept, dropped = sorted((name_of[first], name_of[second]), key=int)
        return {token: kept if name == dropped else name for token, name in name_of.items()}

    def group_pair(self, first: str, second: str) -> tuple[int, int]:
        low, high = sorted((int(self.group_of[first]), int(self.group_of[second])))
        return low, high

    def different_groups(self) -> list[tuple[int, int]]:
        return sorted({self.group_pair(first, second) for first, second in self.differences})

    def evidence_share(self) -> float:
        """Half is for connecting the tokens by tests, and half for the size of the largest proven group."""
        connected = (len(self.tokens) - len(set(self.component_of.values()))) / (len(self.tokens) - 1)
        largest = max(Counter(self.group_of.values()).values())
        return (connected + min(1.0, (largest - 1) / self.half)) / 2

    @command("test {first} {second}", cost=1, first="tokens", second="tokens")
    def test(self, first: str, second: str) -> Outcome:
        """Learn whether two tokens are of the same kind."""
        if first == second:
            return Outcome.refused(f"Name two distinct tokens from 1 to {len(self.tokens)}.")
        self.component_of = self.merged(self.component_of, first, second)
        if self.kind_of[first] == self.kind_of[second]:
            self.group_of = self.merged(self.group_of, first, second)
            return Outcome(f"Same: {first} and {second}.", self.evidence_share())
        if (first, second) not in self.differences and (second, first) not in self.differences:
            self.differences.append((first, second))
        return Outcome(f"Different: {first} and {second}.", self.evidence_share())

    @command("review")
    def review(self) -> Outcome:
        """See what is proven so far."""
        members: dict[str, list[str]] = {}
        for token in self.tokens:
            members.setdefault(self.group_of[token], []).append(token)
        groups = " ".join(f"[{' '.join(group)}]" for group in members.values())
        different = ", ".join(f"{low} vs {high}" for low, high in self.different_groups()) or "none"
        return Outcome(
            f"Groups proven the same: {groups}.\nGroups proven different, each named by its lowest token: {different}.",
            self.evidence_share(),
        )

    @command("majority {tokens}", tokens="tokens")
    def majority(self, tokens: list[str]) -> Outcome:
        """Claim a majority: list its tokens, each once."""
        if len(tokens) <= self.half or len(set(tokens)) < len(tokens):
            return Outcome.refused(f"List at least {self.half + 1} tokens, with none repeated.")
        for token in tokens:
            if self.group_of[token] != self.group_of[tokens[0]]:
                return Outcome.lost(f"{tokens[0]} and {token} are not proven the same. You lose.")
        return Outcome.won(f"These {len(tokens)} tokens are proven the same, so they are a majority. You win.")

    @command("pairs {tokens}", tokens="tokens")
    def pairs(self, tokens: list[str]) -> Outcome:
        """Claim no majority: list every token once. The 1st pairs with the 2nd, the 3rd with the 4th, and so on."""
        if sorted(tokens) != sorted(self.tokens):
            return Outcome.refused(f"List each of the {len(self.tokens)} tokens exactly once.")
        different = self.different_groups()
        for first, second in zip(tokens[::2], tokens[1::2], strict=True):
            if self.group_pair(first, second) not in different:
                return Outcome.lost(f"{first} and {second} are not proven different. You lose.")
        return Outcome.won("Every pair is proven different, so there is no majority. You win.")


def solve(opening: str) -> Generator[str, str, None]:
    count = int(re.findall(r"numbered 1 to (\d+)", opening)[0])

    # Neighbours in the row are proven different, and the reserve is proven the same as the row's last token.
    row = [1]
    reserve: list[int] = []
    for token in range(2, count + 1):
        reply = yield f"test {token} {row[-1]}"
        if reply.startswith("Same"):
            reserve.append(token)
        else:
            row.append(token)
            if reserve:
                row.append(reserve.pop())

    # Each pair is a token proven the same as the candidate, then one proven different from it.
    candidate = row[-1]
    paired: list[int] = []
    while row and reserve:
        token = row.pop()
        reply = "Same" if token == candidate else (yield f"test {token} {candidate}")
        if not reply.startswith("Same"):
            paired += [reserve.pop(), token]
        elif row:
            paired += [token, row.pop()]
        else:
            reserve.append(token)

    if reserve:
        yield f"majority {' '.join(map(str, paired[::2] + reserve))}"
    else:
        yield f"pairs {' '.join(map(str, paired + row))}"
