"""StackMachine: write a program, and debug it from the tests that it fails.

With B runs, every formula of the stated form that fits the first B - 1 tests fits them all. A wrong program that fits
the tests shown therefore fails on a new one among those B - 1, so any consistent strategy wins by run B.

Above level 10 a formula has three or four operations, and a place has up to 40 million candidates. A new test is shown
only to a program that passes the earlier ones, so each run needs a deeper search than the last.
"""

import re
from collections.abc import Callable, Generator, Iterator
from functools import cache, lru_cache
from itertools import permutations, product
from operator import add, mul, sub
from random import Random

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import listed, numbers_in

# A first place, then operations with the place of their right operand. Places count from 0 at the bottom.
Formula = tuple[int, tuple[tuple[str, int], ...]]
OPERATIONS: dict[str, Callable[[int, int], int]] = {"add": add, "sub": sub, "mul": mul}
TESTS, LONGEST, HIGHEST = 30, 40, 20
LONG_FORMS = {3: '"((x op y) op z) op u"', 4: '"(((x op y) op z) op u) op v"'}
# For bytes.translate: what a step makes of each digit, and which digit is wanted.
EFFECTS = {(word, y): bytes(OPERATIONS[word](x, y) % 10 for x in range(256)) for word in OPERATIONS for y in range(10)}
EQUALS = [b"0" * digit + b"1" + b"0" * (255 - digit) for digit in range(10)]


class StackMachine(Task):
    """Write a program that passes all hidden tests. Each starts with digits on a stack, shown bottom to top, and
    expects the same digits with new ones on top. pN pushes a copy of the value N places below the top (p0 copies the
    top). add, sub and mul pop y, then x, and push x+y, x-y or x*y modulo 10 (3-5 is 8). So "p1 p1 sub" turns 7 2 into
    7 2 5. The limits are 40 instructions and 20 values, and nothing may reach below the bottom. You lose if your last
    run fails.
    """

    levels = Levels(
        inputs=(3, 3, 3, 3, 3, 4, 4, 5, 5, 6),
        new_digits=(2, 2, 3, 3, 4, 5, 6, 6, 7, 8),
        nested=(0, 0, 0, 1, 2, 3, 5, 6, 7, 8),
        chained=(0, 1, 1, 1, 2, 3, 4, 5, 6, 7),
        runs=(4, 4, 5, 6, 7, 8, 9, 9, 9, 9),
        operations=(2, 2),  # of a nested formula
        turns=(8, 20),
    ).up_to(
        20,
        inputs=(5, 6, 8, 10, 12, 7, 8, 10, 12, 14),
        new_digits=(5, 5, 5, 5, 5, 4, 4, 4, 4, 4),  # as many as fit in the longest program
        nested=(5, 5, 5, 5, 5, 4, 4, 4, 4, 4),
        chained=(4, 4, 4, 4, 4, 3, 3, 3, 3, 3),
        runs=(11, 11, 12, 12, 13, 13, 13, 14, 15, 15),
        operations=(3, 3, 3, 3, 3, 4, 4, 4, 4, 4),
        turns=30,
    )

    def generate(self, rng: Random) -> None:
        self.places = list(range(self.level.inputs, self.level.inputs + self.level.new_digits))
        self.tests = self.draw_tests(rng)
        while not all(map(self.is_settled_early, self.places)):
            self.tests = self.draw_tests(rng)
        self.vocabulary = [*(f"p{depth}" for depth in range(self.places[-1] + 2)), *OPERATIONS]
        self.budget = self.level.runs
        self.shown: list[int] = []
        self.best_share = 0.0

    def draw_tests(self, rng: Random) -> list[list[int]]:
        """The expected stacks. No new digit is constant, or a copy of a place beneath it."""
        tests = [rng.choices(range(10), k=self.level.inputs) for _ in range(TESTS)]
        nested, chained = rng.sample(self.places, self.level.nested), rng.sample(self.places[1:], self.level.chained)
        for place in self.places:
            while len(tests[0]) == place:
                first, steps = formula = random_formula(rng, place, self.level.operations if place in nested else 1)
                if place in chained and max(first, *(other for _, other in steps)) < self.level.inputs:
                    continue
                digits = tuple(value(formula, test) for test in tests)
                if len(set(digits)) > 1 and digits not in zip(*tests, strict=True):
                    tests = [[*test, digit] for test, digit in zip(tests, digits, strict=True)]
        return tests

    def is_settled_early(self, place: int) -> bool:
        """Whether the tests that the budget can reveal rule out every wrong formula for this place."""
        if self.level.operations in LONG_FORMS:
            found = search(self.tests[: self.level.runs - 1], place, self.level.operations)
            return all(value(formula, test) == test[place] for formula in found for test in self.tests)
        left = candidates(place, self.level.nested > 0)
        for test in self.tests[: self.level.runs - 1]:
            left = fitting(left, test, place)
        return all(fitting(left, test, place) == left for test in self.tests)

    def goal(self) -> str:
        form = '"x op y" or "(x op y) op z"' if self.level.nested else '"x op y"'
        form = LONG_FORMS.get(self.level.operations, form)
        return (
            f"Tests start with {self.level.inputs} digits and expect {self.level.new_digits} new ones. Each new digit "
            f"follows a fixed hidden formula {form} over different places beneath it, which may hold new digits. "
            f"Use p0 to p{self.places[-1] + 1}, add, sub and mul."
        )

    def verdict_on(self, index: int, got: list[int]) -> str:
        test = self.tests[index]
        start, expected, actual = (listed(stack, " ") for stack in (test[: self.level.inputs], test, got))
        verdict = "passed" if got == test else "failed"
        return f"Test {index + 1} {verdict}. Start: {start}. Expected: {expected}. Got: {actual}."

    @command("run {instructions}", cost=1, instructions="vocabulary")
    def run(self, instructions: list[str]) -> Outcome:
        """Run a program on the hidden tests, and see the first that fails."""
        if fault := find_fault(instructions, self.level.inputs):
            return Outcome.refused(fault)
        results = [interpret(instructions, test[: self.level.inputs]) for test in self.tests]
        pairs = list(zip(results, self.tests, strict=True))
        failed = next((index for index, (got, test) in enumerate(pairs) if got != test), None)
        if failed is None:
            return Outcome.won("All tests pass. You win.")
        self.shown = sorted({*self.shown, failed})
        right = sum(all(got[place : place + 1] == [test[place]] for got, test in pairs) for place in self.places)
        self.best_share = max(self.best_share, right / len(self.places))
        text = self.verdict_on(failed, results[failed])
        if self.budget == 1:
            return Outcome.lost(f"{text} That was your last run. You lose.", self.best_share)
        return Outcome(text, self.best_share)

    @command("check {instructions}", instructions="vocabulary")
    def check(self, instructions: list[str]) -> Outcome:
        """Try a program only on the tests that runs have shown. This cannot win."""
        if not self.shown:
            return Outcome.refused("No test has been shown yet. Run a program first.")
        if fault := find_fault(instructions, self.level.inputs):
            return Outcome.refused(fault)
        results = {index: interpret(instructions, self.tests[index][: self.level.inputs]) for index in self.shown}
        return Outcome("\n".join(self.verdict_on(index, got) for index, got in results.items()), self.best_share)


def find_fault(program: list[str], height: int) -> str:
    """Why a program cannot run on a stack of this height, or nothing if it can."""
    if len(program) > LONGEST:
        return f"Use at most {LONGEST} instructions."
    for number, word in enumerate(program, 1):
        if height < (2 if word in OPERATIONS else int(word[1:]) + 1):
            return f"Instruction {number} ({word}) reaches below the bottom. The stack's height there is {height}."
        height += -1 if word in OPERATIONS else 1
        if height > HIGHEST:
            return f"Instruction {number} ({word}) overfills the stack. Keep it to {HIGHEST} values."
    return ""


def interpret(program: list[str], start: list[int]) -> list[int]:
    stack = list(start)
    for word in program:
        if word in OPERATIONS:
            stack[-2:] = [OPERATIONS[word](stack[-2], stack[-1]) % 10]
        else:
            stack.append(stack[-1 - int(word[1:])])
    return stack


@cache
def formulas(height: int, operations: int) -> list[Formula]:
    """The formulas with one or with two operations, over different places of a stack of this height."""
    if operations == 1:
        pairs = permutations(range(height), 2)
        return [(x, ((word, y),)) for x, y in pairs for word in OPERATIONS if x < y or word == "sub"]
    return [
        (x, (*steps, (word, z)))
        for x, steps in formulas(height, 1)
        for z in range(height)
        if z not in (x, steps[0][1])
        for word in OPERATIONS
    ]


def random_formula(rng: Random, height: int, operations: int) -> Formula:
    if operations not in LONG_FORMS:
        return rng.choice(formulas(height, operations))
    first, *others = rng.sample(range(height), operations + 1)
    return first, tuple((rng.choice(list(OPERATIONS)), other) for other in others)


def candidates(place: int, nested: bool) -> list[Formula]:
    return formulas(place, 1) + (formulas(place, 2) if nested else [])


def value(formula: Formula, stack: list[int]) -> int:
    result = stack[formula[0]]
    for word, place in formula[1]:
        result = OPERATIONS[word](result, stack[place])
    return result % 10


def fitting(options: list[Formula], expected: list[int], place: int) -> list[Formula]:
    return [formula for formula in options if value(formula, expected) == expected[place]]


@lru_cache(maxsize=64)
def head_values(stack: bytes) -> bytes:
    """The value of every head: a formula of one operation, then any step. The first formula varies fastest."""
    pairs = bytes(value(formula, list(stack)) for formula in formulas(len(stack), 1))
    return b"".join(pairs.translate(EFFECTS[word, digit]) for word in OPERATIONS for digit in stack)


@lru_cache(maxsize=1024)
def heads_giving(stack: bytes, wanted: bytes) -> int:
    """A bit for each head whose value is among the wanted digits."""
    return int(head_values(stack).translate(wanted)[::-1], 2)


def search(tests: list[list[int]], place: int, operations: int) -> Iterator[Formula]:
    """Every long formula that fits the tests. Each tail of later steps is undone, and met with all heads at once."""
    pairs, steps = formulas(place, 1), list(product(OPERATIONS, range(place)))
    cases = [(bytes(test[:place]), EQUALS[test[place]]) for test in tests]
    every_head = (1 << len(pairs) * len(steps)) - 1
    for tail in permutations(steps, operations - 2):
        heads = every_head if len({other for _, other in tail}) == len(tail) else 0
        for stack, wanted in cases:
            for word, other in reversed(tail):
                wanted = EFFECTS[word, stack[other]].translate(wanted)
            if not (heads := heads & heads_giving(stack, wanted)):
                break
        while heads:
            heads ^= 1 << (head := heads.bit_length() - 1)
            first, (step,) = pairs[head % len(pairs)]
            chain = (step, steps[head // len(pairs)], *tail)
            if len({first, *(other for _, other in chain)}) > operations:
                yield first, chain


def translate(formula: Formula, height: int) -> str:
    """Code that pushes the formula's value. After its first push, every place lies one deeper."""
    first, steps = formula
    return " ".join([f"p{height - 1 - first}", *(f"p{height - place} {word}" for word, place in steps)])


def solve(opening: str) -> Generator[str, str, None]:
    inputs, new_digits = map(int, re.findall(r"start with (\d+) digits and expect (\d+) new", opening)[0])
    places, shown = range(inputs, inputs + new_digits), list[list[int]]()
    long = next((operations for operations, form in LONG_FORMS.items() if form in opening), 0)
    left = {place: [] if long else candidates(place, "op z" in opening) for place in places}
    while True:
        left = {place: options or [next(search(shown, place, long))] for place, options in left.items()}
        reply = yield f"run {' '.join(translate(options[0], place) for place, options in left.items())}"
        if not (expected := re.search(r"Expected: ([\d ]+)", reply)):
            return
        shown.append(numbers_in(expected[1]))
        left = {place: fitting(options, shown[-1], place) for place, options in left.items()}
