"""RuleInduction: form hypotheses, test rows on which they disagree, and apply the survivor to new cases.

The goal states the whole grammar, so every possible rule can be listed. The generator runs the solver's own search,
and keeps a rule only if the budget's tests rule out all others. That rule then labels any exam correctly. Each class
holds at least a fifth of the rows, so enough unseen ones are left for the exam whatever was tested.
"""

import re
from collections.abc import Callable, Generator
from functools import cache, lru_cache
from itertools import combinations, combinations_with_replacement, permutations, product
from math import log
from random import Random
from typing import Literal

from gymverse_envs import Levels, Outcome, Task, command

# Each kind gives the truth of all its conditions for one row. A level uses the first few kinds and forms.
KINDS: dict[str, Callable[[list[int]], list[bool]]] = {
    "X is even": lambda row: [x % 2 == 0 for x in row],
    "X is above 2": lambda row: [x > 2 for x in row],
    "X is less than Y": lambda row: [x < y for x, y in permutations(row, 2)],
    "X equals Y": lambda row: [x == y for x, y in combinations(row, 2)],
    "the row contains a certain digit": lambda row: [digit in row for digit in range(1, 6)],
    "the row's sum is even": lambda row: [sum(row) % 2 == 0],
    "the row's sum is above 12": lambda row: [sum(row) > 12],
    "X plus Y is above 6": lambda row: [x + y > 6 for x, y in combinations(row, 2)],
    "X and Y differ by exactly 1": lambda row: [abs(x - y) == 1 for x, y in combinations(row, 2)],
    "no digit is greater than X": lambda row: [x == max(row) for x in row],
    "X plus Y is a multiple of 3": lambda row: [(x + y) % 3 == 0 for x, y in combinations(row, 2)],
    "X times Y is above 8": lambda row: [x * y > 8 for x, y in combinations(row, 2)],
    "X is at least twice Y": lambda row: [x >= 2 * y for x, y in permutations(row, 2)],
    "X plus Y is greater than the digit in a third fixed place": lambda row: [
        x + y > z for at, z in enumerate(row) for x, y in combinations(row[:at] + row[at + 1 :], 2)
    ],
}
# A condition or a rule is an integer with a bit for each row, set where it holds.
FORMS: dict[str, Callable[[int, int], int]] = {
    "a single condition holds": lambda first, _: first,
    "both of two conditions hold": lambda first, second: first & second,
    "at least one of two conditions holds": lambda first, second: first | second,
    "exactly one of two conditions holds": lambda first, second: first ^ second,
}


@cache
def all_rows(length: int, top: int) -> list[str]:
    return ["".join(digits) for digits in product("12345"[:top], repeat=length)]


@lru_cache(maxsize=12)  # the top levels have 40 MB of rules
def all_rules(length: int, top: int, kinds: tuple[str, ...], forms: tuple[str, ...]) -> list[int]:
    """Every rule of a grammar. Rules that agree on all rows count once."""
    rows = [[int(digit) for digit in row] for row in all_rows(length, top)]
    conditions = []
    for kind in kinds:
        for truths in zip(*map(KINDS[kind], rows), strict=True):
            mask = sum(1 << index for index, truth in enumerate(truths) if truth)
            conditions += [mask, mask ^ ((1 << len(rows)) - 1)]
    pairs = list(combinations_with_replacement(conditions, 2))
    return list(dict.fromkeys(FORMS[form](first, second) for form in forms for first, second in pairs))


def fitting(rules: list[int], index: int, accepted: bool) -> list[int]:
    bit = 1 << index
    wanted = bit if accepted else 0
    return [rule for rule in rules if rule & bit == wanted]


def best_test(rules: list[int], row_count: int) -> int:
    """Among some rows, the one that splits a sample of the rules most evenly. The first is sure to split them."""
    sample = rules[:: len(rules) // 48 + 1]
    options = [(sample[0] ^ sample[1]).bit_length() - 1]
    options += [(len(rules) + 37 * step) % row_count for step in range(60)]
    return min(options, key=lambda index: abs(2 * len(fitting(sample, index, True)) - len(sample)))


class RuleInduction(Task):
    """A hidden rule accepts or rejects rows of digits. It has one of the listed forms, filled in with conditions of
    the listed kinds, each of which may be negated. Test rows of your choice, then start the exam, which ends testing
    and shows new rows. Classify them all correctly. You may answer only once.
    """

    levels = Levels(
        length=(3, 3, 3, 4, 4, 4, 4, 4, 5, 5),
        top=(4, 4, 5, 4, 4, 4, 5, 5, 5, 5),
        kinds=(3, 4, 6, 3, 5, 5, 6, 8, 7, 8),
        forms=(1, 1, 1, 2, 2, 3, 4, 4, 4, 4),
        questions=(4, 4, 6, 6, 7, 8, 10, 12, 14, 16),
        spare=(3, 3, 3, 3, 2, 2, 2, 2, 1, 1),
        turns=(12, 12, 13, 17, 17, 18, 20, 20, 22, 24),
    ).up_to(20, kinds=14, questions=26, spare=-1)

    def generate(self, rng: Random) -> None:
        self.kinds, self.forms = tuple(KINDS)[: self.level.kinds], tuple(FORMS)[: self.level.forms]
        rules, row_count = self.possible_rules(), len(self.rows)
        self.budget = (len(rules) - 1).bit_length() + self.level.spare
        self.shuffled = rng.sample(range(row_count), row_count)
        while True:
            self.rule = rng.choice(rules)
            if not 0.2 <= self.rule.bit_count() / row_count <= 0.8:
                continue
            # The accepted example and the rejected one. The rows tested will follow.
            self.labelled = [next(i for i in self.shuffled if self.accepts(i) == label) for label in (True, False)]
            survivors = self.consistent_rules()
            self.rules_at_start = len(survivors)
            for _ in range(self.budget):
                if len(survivors) > 1:
                    index = best_test(survivors, row_count)
                    survivors = fitting(survivors, index, self.accepts(index))
            if len(survivors) == 1 < self.rules_at_start:
                break
        self.exam_labels = [rng.random() < 0.5 for _ in range(self.level.questions)]
        self.exam_rows: list[str] = []

    @property
    def rows(self) -> list[str]:
        return all_rows(self.level.length, self.level.top)

    def possible_rules(self) -> list[int]:
        return all_rules(self.level.length, self.level.top, self.kinds, self.forms)

    def accepts(self, index: int) -> bool:
        return bool(self.rule >> index & 1)

    def consistent_rules(self) -> list[int]:
        seen = sum(1 << index for index in self.labelled)
        accepted = self.rule & seen
        return [rule for rule in self.possible_rules() if rule & seen == accepted]

    def share_learned(self) -> float:
        return 1 - log(len(self.consistent_rules())) / log(self.rules_at_start)

    def row_shape(self) -> str:
        return f"A row has {self.level.length} digits from 1 to {self.level.top}, written as one number."

    def goal(self) -> str:
        return (
            f"{self.row_shape()}\n"
            f"Conditions (X and Y are the digits in any two fixed places): {'; '.join(self.kinds)}.\n"
            f"Forms: {'; '.join(self.forms)}.\n"
            f"Accepted: {self.rows[self.labelled[0]]}. Rejected: {self.rows[self.labelled[1]]}."
        )

    def random_row(self, rng: Random) -> int:
        return int(rng.choice(self.rows))

    @command("test {row}", cost=1, row=random_row)
    def test(self, row: int) -> Outcome:
        """Learn whether the rule accepts a row that is not yet labelled."""
        if self.exam_rows:
            return Outcome.refused("The exam has begun, so testing is over. Give your answer.")
        if str(row) not in self.rows:
            return Outcome.refused(self.row_shape())
        index = self.rows.index(str(row))
        verdict = "Accepted" if self.accepts(index) else "Rejected"
        if index in self.labelled:
            return Outcome.refused(f"{row} is already known to be {verdict.lower()}. Test a new row.")
        self.labelled.append(index)
        return Outcome(f"{verdict}.", self.share_learned())

    @command("exam")
    def exam(self) -> Outcome:
        """End testing and see the exam rows."""
        if not self.exam_rows:
            unseen = [index for index in self.shuffled if index not in self.labelled]
            pools = {label: [index for index in unseen if self.accepts(index) == label] for label in (True, False)}
            self.exam_rows = [self.rows[pools[label].pop()] for label in self.exam_labels]
        return Outcome(f"Exam rows: {' '.join(self.exam_rows)}.", self.share_learned())

    @command("answer {labels}")
    def answer(self, labels: list[Literal["yes", "no"]]) -> Outcome:
        """For each exam row in order, say yes if the rule accepts it, or no."""
        if not self.exam_rows:
            return Outcome.refused("Start the exam first.")
        if len(labels) != len(self.exam_rows):
            return Outcome.refused(f"Give {len(self.exam_rows)} labels, one yes or no for each exam row.")
        wrong = sum((label == "yes") != truth for label, truth in zip(labels, self.exam_labels, strict=True))
        if wrong:
            return Outcome.lost(f"You misjudged {wrong} of {len(labels)} rows. You lose.")
        return Outcome.won("Every label is right. You win.")


def solve(opening: str) -> Generator[str, str, None]:
    length, top = map(int, re.findall(r"has (\d) digits from 1 to (\d)", opening)[0])
    kinds, forms = re.findall(r"Conditions \(.*\): (.*)\.\s+Forms: (.*)\.", opening)[0]
    accepted, rejected = re.findall(r"Accepted: (\d+)\. Rejected: (\d+)\.", opening)[0]
    rows = all_rows(length, top)
    rules = all_rules(length, top, tuple(kinds.split("; ")), tuple(forms.split("; ")))
    rules = fitting(fitting(rules, rows.index(accepted), True), rows.index(rejected), False)
    while len(rules) > 1:
        index = best_test(rules, len(rows))
        reply = yield f"test {rows[index]}"
        rules = fitting(rules, index, reply.startswith("Accepted"))
    exam_rows = re.findall(r"Exam rows: ([\d ]+)\.", (yield "exam"))[0].split()
    yield "answer " + " ".join("yes" if rules[0] >> rows.index(row) & 1 else "no" for row in exam_rows)
