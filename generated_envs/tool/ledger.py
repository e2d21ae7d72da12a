"""Ledger: trace a gap between two balances to its causes, allow for the legitimate ones, and correct the rest.

No set of errors sums to zero. So, once outstanding items are allowed for, a span of days hides an error exactly when
the gap differs at its two ends. Halving such spans takes at most min(2**depth, errors) balance checks at each depth.
The budget covers those checks and one inspection for each error, wherever the errors lie. An inspection is dear, so
inspecting in place of checking covers few days. Outstanding items are dated without regard to the errors.
"""

import re
from collections import Counter
from collections.abc import Generator
from random import Random
from string import ascii_lowercase

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import listed

Entry = tuple[int, str, int]  # day, reference, signed amount
KINDS = ("wrong amount", "missing", "doubled", "sign reversed", "invented")
LARGEST_POSTING = 99999
INSPECTION_COST = 4


def balance_on(entries: list[Entry], last_day: int) -> int:
    return sum(amount for day, _, amount in entries if day <= last_day)


def total_of(entries: list[Entry], reference: str) -> int:
    return sum(amount for _, code, amount in entries if code == reference)


def lines_on(entries: list[Entry], day: int) -> str:
    return listed((f"{code} {amount:+}" for date, code, amount in entries if date == day), empty="nothing")


class Ledger(Task):
    """Correct the books, then close them. The books and the bank both start at 0 and date each transaction alike, but
    some entries are wrong, doubled, missing or invented. The bank is right, but does not yet show the outstanding
    items, which are booked correctly. Every other reference must have the same total in the books as at the bank (0
    if absent). No set of errors cancels out.

    You lose if you post to a reference that is correct at the time, or close with an error left.
    """

    revision = 2
    levels = Levels(
        days=(4, 8, 12, 16, 24, 32, 48, 64, 96, 128),
        per_day=(2, 6),
        errors=(1, 1, 2, 2, 3, 3, 4, 5, 6, 7),
        outstanding=(0, 0, 1, 2, 3, 4, 5, 6, 8, 10),
        digits=(2, 2, 2, 2, 3, 3, 3, 4, 4, 4),
        kinds=(1, 2, 3, 3, 4, 4, 5, 5, 5, 5),
        spare=(1, 0, 0, 0, 0, 0, 0, 0, 0, 0),
        turns=(10, 64),
    ).up_to(20, days=400, errors=12, outstanding=30, turns=124)

    def generate(self, rng: Random) -> None:
        level = self.level
        numbers = rng.sample(range(2600), level.days * level.per_day + level.outstanding)
        codes = (f"{ascii_lowercase[number // 100]}{number % 100:02}" for number in numbers)
        self.days = range(1, level.days + 1)
        bad_days = rng.sample(self.days, level.errors)
        self.books: list[Entry] = []
        self.bank: list[Entry] = []
        self.faulty: list[str] = []
        subset_sums = {0}
        for day in self.days:
            for slot in range(level.per_day):
                code = next(codes)
                if slot == 0 and day in bad_days:
                    booked, banked = self.random_error(rng, subset_sums)
                    error = sum(booked) - sum(banked)
                    subset_sums |= {total + error for total in subset_sums}
                    self.faulty.append(code)
                else:
                    booked = banked = [self.random_amount(rng)]
                self.books += [(day, code, amount) for amount in booked]
                self.bank += [(day, code, amount) for amount in banked]
        items = [(rng.choice(self.days), self.random_amount(rng)) for _ in range(level.outstanding)]
        self.outstanding = sorted((day, next(codes), amount) for day, amount in items)
        self.books += self.outstanding
        rng.shuffle(self.books)
        rng.shuffle(self.bank)
        self.seen = sorted(code for _, code, _ in self.outstanding)
        checks = sum(min(2**depth, level.errors) for depth in range((level.days - 1).bit_length()))
        self.budget = checks + INSPECTION_COST * level.errors + level.spare

    def random_error(self, rng: Random, subset_sums: set[int]) -> tuple[list[int], list[int]]:
        """The amounts in the books and at the bank for one faulty reference, which cancels no set of earlier ones."""
        while True:
            amount = self.random_amount(rng)
            booked, banked = {
                "wrong amount": ([abs(self.random_amount(rng)) * (1 if amount > 0 else -1)], [amount]),
                "missing": ([], [amount]),
                "doubled": ([amount, amount], [amount]),
                "sign reversed": ([-amount], [amount]),
                "invented": ([amount], []),
            }[rng.choice(KINDS[: self.level.kinds])]
            if sum(banked) - sum(booked) not in subset_sums:
                return booked, banked

    def random_amount(self, rng: Random) -> int:
        return rng.choice((-1, 1)) * rng.randrange(10 ** (self.level.digits - 1), 10**self.level.digits)

    def goal(self) -> str:
        items = listed(f"{code} {amount:+} (day {day})" for day, code, amount in self.outstanding)
        return f"Days: 1 to {self.level.days}. Faulty references: {len(self.faulty)}.\nOutstanding: {items}."

    def opening(self) -> str:
        return f"Closing balances: {self.balances(self.level.days)}."

    def balances(self, day: int) -> str:
        return f"books {balance_on(self.books, day)}, bank {balance_on(self.bank, day)}"

    def is_wrong(self, reference: str) -> bool:
        return reference in self.faulty and total_of(self.books, reference) != total_of(self.bank, reference)

    def share_corrected(self) -> float:
        return sum(not self.is_wrong(code) for code in self.faulty) / len(self.faulty)

    @command("balance {day}", cost=1, day="days")
    def balance(self, day: int) -> Outcome:
        """See both balances at the end of a day, postings included."""
        return Outcome(f"End of day {day}: {self.balances(day)}.", self.share_corrected())

    @command("inspect {day}", cost=INSPECTION_COST, day="days")
    def inspect(self, day: int) -> Outcome:
        """See a day's references and amounts on both sides."""
        self.seen = sorted({*self.seen, *(code for date, code, _ in self.books + self.bank if date == day)})
        text = f"Day {day}.\nBooks: {lines_on(self.books, day)}.\nBank: {lines_on(self.bank, day)}."
        return Outcome(text, self.share_corrected())

    @command("post {reference} {amount}", reference="seen", amount=random_amount)
    def post(self, reference: str, amount: int) -> Outcome:
        """Add a signed amount (not 0, up to 5 digits) to the books under a reference you have seen, on its day."""
        if not 1 <= abs(amount) <= LARGEST_POSTING:
            return Outcome.refused(f"Post an amount from -{LARGEST_POSTING} to {LARGEST_POSTING}, other than 0.")
        if not self.is_wrong(reference):
            return Outcome.lost(f"{reference} needed no correction. You lose.")
        day = next(date for date, code, _ in self.books + self.bank if code == reference)
        self.books.append((day, reference, amount))
        text = f"{reference} now totals {total_of(self.books, reference):+} in the books. {self.opening()}"
        return Outcome(text, self.share_corrected())

    @command("close")
    def close(self) -> Outcome:
        """End the episode. The books are then judged."""
        if wrong := [code for code in self.faulty if self.is_wrong(code)]:
            return Outcome.lost(f"Still wrong: {listed(wrong)}. You lose.")
        return Outcome.won("The books are reconciled. You win.")


def solve(opening: str) -> Generator[str, str, None]:
    last_day = int(re.findall(r"Days: 1 to (\d+)", opening)[0])
    items = re.findall(r"([a-z]\d\d) ([+-]\d+) \(day (\d+)\)", opening)
    outstanding = [(int(day), code, int(amount)) for code, amount, day in items]

    def gap_in(text: str, day: int) -> int:
        books, bank = re.findall(r"books (-?\d+), bank (-?\d+)", text)[0]
        return int(books) - int(bank) - balance_on(outstanding, day)

    gaps, spans = {0: 0, last_day: gap_in(opening, last_day)}, [(0, last_day)]
    shortfalls: Counter[str] = Counter()
    while spans:
        low, high = spans.pop()
        if gaps[low] != gaps[high] and high - low > 1:
            middle = (low + high) // 2
            gaps[middle] = gap_in((yield f"balance {middle}"), middle)
            spans += [(middle, high), (low, middle)]
        elif gaps[low] != gaps[high]:
            reply = yield f"inspect {high}"
            for side, line in re.findall(r"(Books|Bank): (.*)", reply):
                for code, amount in re.findall(r"([a-z]\d\d) ([+-]\d+)", line):
                    shortfalls[code] += int(amount) if side == "Bank" else -int(amount)
    for code, shortfall in shortfalls.items():
        if shortfall and not total_of(outstanding, code):
            yield f"post {code} {shortfall}"
    yield "close"
