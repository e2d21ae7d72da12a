"""Cryptarithm: solve a long addition batch by batch, with the digits and the carry that the earlier batches leave.

The columns are worked out from real digits, right to left. A batch grows until exactly one assignment of its letters
fits all the columns so far. So what is visible always fixes the open letters, and every instance can be won without
a mistake.
"""

import re
from collections.abc import Generator
from random import Random

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import labels, listed

Column = list[str]  # the addends, then the result
Candidate = tuple[dict[str, int], int]  # digits for the letters met so far, and the carry that they pass on
LONGEST_BATCH = 8


def extend(candidates: list[Candidate], column: Column, base: int) -> list[Candidate]:
    """All the ways to continue the candidates through one more column."""
    *addends, result = column
    new = [letter for letter in dict.fromkeys(column) if letter not in candidates[0][0]]
    for letter in new:
        weight = addends.count(letter) - (letter == result)
        making_up: list[list[int]] = [[] for _ in range(base)]  # for each shortfall, the digits that supply it
        for digit in range(base):
            making_up[weight * digit % base].append(digit)
        grown: list[Candidate] = []
        for digits, carry in candidates:
            shortfall = (digits.get(result, 0) - carry - sum(digits.get(addend, 0) for addend in addends)) % base
            options = making_up[shortfall] if letter == new[-1] else list(range(base))
            grown += [(digits | {letter: digit}, carry) for digit in options if digit not in digits.values()]
        candidates = grown
    totals = [(digits, carry + sum(digits[addend] for addend in addends)) for digits, carry in candidates]
    return [(digits, total // base) for digits, total in totals if total % base == digits[result]]


class Cryptarithm(Task):
    """In a long addition, each letter stands for one digit, and different letters for different digits. Leading zeros
    are allowed. A column such as "k + m -> t" says that t is k + m + carry, modulo the base. That sum divided by the
    base, rounded down, is the next column's carry. Column 1 is the rightmost and gets no carry, and the last carry is
    dropped.

    Only the first columns are uncovered. They fix the digits of all their letters, and assigning all of those
    uncovers more. Assign every letter to win. A wrong digit is a mistake, and one more than you are allowed loses.
    """

    levels = Levels(
        base=(10, 10, 10, 10, 10, 10, 12, 14, 17, 20),
        letters=(3, 5, 6, 7, 8, 9, 11, 13, 15, 18),
        given=(2, 2, 2, 1, 1, 0, 0, 0, 0, 0),
        batches=(3, 3, 3, 3, 3, 3, 3, 3, 3, 4),
        lead=(1, 1, 2, 2, 2, 2, 3, 3, 3, 3),  # new letters in the first column of a batch
        addends=(2, 2, 2, 2, 3, 3, 3, 3, 3, 3),
        mistakes=(1, 1, 1, 0, 0, 0, 0, 0, 0, 0),
        turns=(7, 26),
    )

    def generate(self, rng: Random) -> None:
        level = self.level
        self.base = level.base
        self.all_digits = range(self.base)
        self.batches: list[list[Column]] = []
        while len(self.batches) < level.batches:
            pairs = list(zip(labels(rng, self.base), rng.sample(self.all_digits, self.base), strict=True))
            self.digits = dict(pairs)
            self.known = dict(pairs[: level.given])
            solved = dict(self.known), 0
            self.batches, failures = [], 0
            while len(self.batches) < level.batches and failures < 12:
                quota = len(range(len(self.batches), level.letters, level.batches))  # an even share of the letters
                if drawn := self.draw_batch(rng, solved, quota):
                    columns, solved = drawn
                    self.batches.append(columns)
                else:
                    failures += 1
        self.to_find = sorted(letter for letter in solved[0] if letter not in self.known)
        self.uncovered = 1
        self.mistakes_left = level.mistakes
        self.ruled_out: list[tuple[str, int]] = []

    def draw_batch(self, rng: Random, solved: Candidate, quota: int) -> tuple[list[Column], Candidate] | None:
        """Interlocking columns that bring in `quota` letters and leave one candidate, or None if the draws run out."""
        level, (settled, carry), candidates = self.level, solved, [solved]
        letter_for = {digit: letter for letter, digit in self.digits.items()}
        columns: list[Column] = []
        for _ in range(80):
            used = list(candidates[0][0])
            missing = len(settled) + quota - len(used)
            wanted = min(missing, 1 if columns else level.lead)
            unused = [letter for letter in self.digits if letter not in used]
            fresh = rng.sample(unused, rng.randint(max(0, wanted - 1), wanted))  # the result may be new as well
            addends = rng.sample(fresh + rng.choices(used + fresh, k=level.addends - len(fresh)), level.addends)
            onward, digit = divmod(carry + sum(self.digits[addend] for addend in addends), self.base)
            column = [*addends, letter_for[digit]]
            is_linked = not columns or any(letter in used and letter not in settled for letter in column)
            if not is_linked or len(set(column).difference(used)) != wanted or len(columns) == LONGEST_BATCH:
                continue
            left = extend(candidates, column, self.base)
            if wanted or len(left) < len(candidates):
                candidates, carry, columns = left, onward, [*columns, column]
                if wanted == missing and len(left) == 1:
                    return columns, left[0]
        return None

    @property
    def open_letters(self) -> list[str]:
        visible = {letter for batch in self.batches[: self.uncovered] for column in batch for letter in column}
        return sorted(visible.difference(self.known))

    def view(self, first_batch: int) -> str:
        """The uncovered columns from this batch on, and the state of play."""
        columns = [column for batch in self.batches[: self.uncovered] for column in batch]
        lines = [f"Column {at}: {' + '.join(column[:-1])} -> {column[-1]}" for at, column in enumerate(columns, 1)]
        known = listed((f"{letter}={digit}" for letter, digit in sorted(self.known.items())), " ")
        state = f"Known: {known}. Open: {' '.join(self.open_letters)}. Mistakes still allowed: {self.mistakes_left}."
        return "\n".join([*lines[sum(map(len, self.batches[:first_batch])) :], state])

    def share_found(self) -> float:
        return sum(letter in self.known for letter in self.to_find) / len(self.to_find)

    def goal(self) -> str:
        return f"Base {self.base}: digits are the numbers 0 to {self.base - 1}. Letters to find: {len(self.to_find)}."

    def opening(self) -> str:
        return self.view(0)

    @command("assign {letter} {digit}", letter="open_letters", digit="all_digits")
    def assign(self, letter: str, digit: int) -> Outcome:
        """Give an open letter a digit that is not taken, and not already found wrong for it."""
        if digit in self.known.values():
            return Outcome.refused(f"{digit} is taken by another letter. Give a digit that is still free.")
        if (letter, digit) in self.ruled_out:
            return Outcome.refused(f"You already know that {letter} is not {digit}. Give another digit.")
        if digit != self.digits[letter]:
            if not self.mistakes_left:
                return Outcome.lost("Wrong, and that is one mistake too many. You lose.")
            self.mistakes_left -= 1
            self.ruled_out.append((letter, digit))
            return Outcome(f"Wrong. Mistakes still allowed: {self.mistakes_left}.", self.share_found())
        self.known[letter] = digit
        if self.open_letters:
            return Outcome(f"Right. Open: {' '.join(self.open_letters)}.", self.share_found())
        if self.uncovered == len(self.batches):
            return Outcome.won("Right. The addition is complete. You win.")
        self.uncovered += 1
        return Outcome(f"Right. That uncovers:\n{self.view(self.uncovered - 1)}", self.share_found())

    @command("board")
    def board(self) -> Outcome:
        """See the uncovered columns, the digits known and the mistakes still allowed."""
        return Outcome(self.view(0), self.share_found())


def solve(opening: str) -> Generator[str, str, None]:
    base = int(re.findall(r"Base (\d+):", opening)[0])
    known = {letter: int(digit) for letter, digit in re.findall(r"\b([a-z])=(\d+)", opening)}
    candidates = [(known, 0)]
    reply = opening
    while columns := re.findall(r"Column \d+: (.*)", reply):
        for column in columns:
            candidates = extend(candidates, re.findall(r"[a-z]", column), base)
        for letter, digit in candidates[0][0].items():
            if letter not in known:
                reply = yield f"assign {letter} {digit}"
        known = candidates[0][0]
