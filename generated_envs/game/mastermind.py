"""Mastermind: choose guesses that split the remaining codes well.

Each level's guesses are one more than the solver's worst case over all codes, so no code needs luck. Level 10 has none
to spare, so that the exact counts alone are not enough.
"""

import re
from collections.abc import Generator
from functools import cache, lru_cache
from itertools import product
from random import Random

from gymverse_envs import Levels, Outcome, Task, command

LETTERS = "abcdefgh"


class Mastermind(Task):
    """Find the hidden code. Its letters may repeat. Each guess is answered with two counts: letters that are exact
    (right letter, right place) and letters that are misplaced (in the code, but elsewhere). No letter of the code or
    of the guess is counted twice. You lose when the budget runs out before you guess the code.
    """

    revision = 2
    levels = Levels(
        length=(2, 3, 3, 3, 4, 4, 4, 4, 5, 5),
        letters=(5, 4, 5, 6, 5, 6, 7, 8, 7, 8),
        guesses=(5, 5, 6, 6, 6, 7, 7, 8, 8, 8),
        turns=(8, 12),
    )

    def generate(self, rng: Random) -> None:
        self.code = self.random_code(rng)
        self.budget = self.level.guesses
        self.tried: set[str] = set()

    def random_code(self, rng: Random) -> str:
        return "".join(rng.choices(LETTERS[: self.level.letters], k=self.level.length))

    def goal(self) -> str:
        return f"The code has {self.form()}."

    def form(self) -> str:
        return f"{self.level.length} letters from a to {LETTERS[self.level.letters - 1]}, written as one word"

    @command("guess {code}", cost=1, code=random_code)
    def guess(self, code: str) -> Outcome:
        """Try a code."""
        if len(code) != self.level.length or code.strip(LETTERS[: self.level.letters]):
            return Outcome.refused(f"A code has {self.form()}.")
        if code == self.code:
            return Outcome.won(f"{code} is the code. You win.")
        self.tried.add(code)
        exact, unmatched = 0, self.code
        for place, letter in enumerate(code):
            exact += letter == self.code[place]
            unmatched = unmatched.replace(letter, "", 1)
        shared = len(code) - len(unmatched)
        counts = f"{code}: {exact} exact, {shared - exact} misplaced."
        progress = (exact + shared) / (2 * len(code))
        if self.budget == 1:
            return Outcome.lost(f"{counts} That was your last guess. You lose.", progress)
        return Outcome(counts, progress)


class Codes:
    """All codes of one shape. A set of codes is an integer with a bit per code, so a guess scores them all at once."""

    def __init__(self, length: int, letters: str) -> None:
        self.codes = ["".join(code) for code in product(letters, repeat=length)]
        self.everything = (1 << len(self.codes)) - 1
        self.having = {
            (place, letter): int("".join("01"[code[place] == letter] for code in reversed(self.codes)), 2)
            for place, letter in product(range(length), letters)
        }
        self.repeats = {letter: self.tally([self.having[at, letter] for at in range(length)]) for letter in letters}

    def tally(self, sets: list[int]) -> list[int]:
        """For each number n, the codes that are in exactly n of the sets."""
        counts = [self.everything]
        for members in sets:
            counts = [
                (same & ~members) | (less & members) for same, less in zip([*counts, 0], [0, *counts], strict=True)
            ]
        return counts

    def split(self, possible: int, guess: str) -> dict[tuple[int, int], int]:
        """The possible codes that would give each (exact, misplaced) answer."""
        exact = self.tally([self.having[pair] for pair in enumerate(guess)])
        # The nth copy of a letter in the guess is matched by the codes that hold at least n of it.
        shared = self.tally(
            [sum(self.repeats[letter][guess[: at + 1].count(letter) :]) for at, letter in enumerate(guess)]
        )
        return {
            (hits, total - hits): part
            for total in range(len(shared))
            for hits in range(total + 1)
            if (part := possible & exact[hits] & shared[total])
        }


@cache
def all_codes(length: int, last_letter: str) -> Codes:
    return Codes(length, LETTERS[: LETTERS.index(last_letter) + 1])


@lru_cache(maxsize=1024)
def best_guess(codes: Codes, possible: int) -> str:
    """Among some possible codes and some others, the guess whose worst answer leaves the fewest."""
    rng = Random(0)
    left = [codes.codes[bit.start()] for bit in re.finditer("1", f"{possible:b}"[::-1])]
    options = rng.sample(left, min(len(left), 20)) + (rng.sample(codes.codes, 20) if len(left) > 2 else [])
    return min(options, key=lambda guess: max(part.bit_count() for part in codes.split(possible, guess).values()))


def solve(opening: str) -> Generator[str, str, None]:
    length, last_letter = re.findall(r"has (\d+) letters from a to (\w)", opening)[0]
    codes = all_codes(int(length), last_letter)
    possible = codes.everything
    while True:
        guess = best_guess(codes, possible)
        reply = yield f"guess {guess}"
        exact, misplaced = re.findall(r"(\d+) exact, (\d+) misplaced", reply)[0]
        possible = codes.split(possible, guess)[int(exact), int(misplaced)]
