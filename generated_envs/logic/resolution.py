"""Resolution: plan short proofs by cases, one batch of clauses at a time.

Each batch is grown backwards from its target, so a proof exists. The budget covers the proofs that `prove` finds from
the given clauses and the broken seals alone, and the solver plays those. A hidden assignment satisfies every batch but
the last, so the empty clause cannot be derived while a seal is left.
"""

import re
from collections.abc import Generator, Iterable
from random import Random
from string import ascii_lowercase

from gymverse_envs import Levels, Outcome, Task, command

Clause = frozenset[int]  # 1 is a, -1 is ~a, 2 is b, and so on
Proof = dict[Clause, tuple[Clause, Clause]]  # each result with its two parents, in the order of derivation
Rows = list[tuple[Clause, Clause]]  # the clauses not yet satisfied: the literals still open, and the whole clause
LONGEST_LISTING = 1300


def written(literals: Iterable[int]) -> str:
    return " ".join("~" * (literal < 0) + ascii_lowercase[abs(literal) - 1] for literal in sorted(literals, key=abs))


def falsify(rows: Rows, literal: int) -> Rows:
    return [(rest - {literal} if literal in rest else rest, clause) for rest, clause in rows if -literal not in rest]


def refute(rows: Rows) -> tuple[Clause, Proof] | None:
    """A clause whose literals have all been made false, with its proof (DPLL), or None if the rows can all hold."""
    if not rows:
        return None
    rest, clause = min(rows, key=lambda row: len(row[0]))
    if not rest:
        return clause, {}
    pivot, parents = min(rest), []
    proof: Proof = {}
    for literal in (pivot, -pivot):
        case = refute(falsify(rows, literal))
        if case is None or literal not in case[0]:
            return case
        parents.append(case[0])
        proof |= {result: pair for result, pair in case[1].items() if result not in proof}
    resolvent = (parents[0] | parents[1]) - {pivot, -pivot}
    proof.setdefault(resolvent, (parents[0], parents[1]))
    return resolvent, proof


def prove(clauses: list[Clause], target: int) -> Proof:
    """The steps that derive a literal, or the empty clause for 0. There are none if it does not follow."""
    found = refute(falsify([(clause, clause) for clause in reversed(clauses)], target))
    return found[1] if found else {}


class Resolution(Task):
    """Derive the empty clause. A clause such as '4: p ~q r' says that p, not q, or r holds. Two clauses can be
    resolved if exactly one letter is plain in one and negated in the other: the result has all their other literals,
    once each, and must be new. Every clause stays usable. More clauses may be sealed under a letter: they open once
    you derive just that letter or just its negation, and you will need to break every seal. You lose if the budget
    runs out first.
    """

    revision = 2
    levels = Levels(
        batches=(1, 1, 2, 2, 2, 3, 3, 3, 4, 4),
        letters=(4, 5, 6, 8, 10, 12, 14, 16, 18, 20),  # besides those of the seals
        splits=(3, 4, 3, 4, 5, 5, 6, 7, 8, 11),
        decoys=(2, 4),
        width=(2, 2, 3, 3, 3, 3, 3, 3, 3, 3),
        merge_percent=(20, 65),
        lemmas=(0, 0, 1, 1, 1, 1, 1, 2, 2, 2),
        spare=(2, 2, 3, 3, 3, 3, 3, 2, 1, 0),
        turns=(9, 11, 18, 20, 23, 31, 34, 39, 52, 66),
    ).up_to(20, batches=6, letters=21, splits=16, decoys=10, merge_percent=80, lemmas=3, turns=140)

    def generate(self, rng: Random) -> None:
        level = self.level
        letters = rng.sample(range(1, 27), level.letters + level.batches - 1)
        true = [letter * rng.choice((1, -1)) for letter in letters]
        pool, seals = true[: level.letters], true[level.letters :]
        known: list[Clause] = []
        batches, steps = [], 0
        for index, target in enumerate([*seals, 0]):
            lemmas = rng.sample(seals[:index], min(index, level.lemmas))
            length = 0
            while not max(3, level.splits - 1) <= length <= level.splits + len(lemmas) + 2:
                drawn = self.grow(rng, target, pool, lemmas)
                drawn += [self.decoy(rng, [*pool, target] if target else pool) for _ in range(level.decoys)]
                rng.shuffle(drawn)
                batch = [clause for clause in dict.fromkeys(drawn) if clause not in known]
                length = len(prove(known + batch, target))
            batches.append(batch)
            known += [*batch, frozenset({target} - {0})]
            steps += length
        self.held = batches[0]
        self.sealed = [(abs(seal), batch) for seal, batch in zip(seals, batches[1:], strict=True)]
        self.budget = steps + level.spare

    def grow(self, rng: Random, target: int, pool: list[int], lemmas: list[int]) -> list[Clause]:
        """Split the target into clauses that resolve to it. Unless it is empty, each keeps a true literal."""
        merge = self.level.merge_percent
        leaves = [(frozenset({target} - {0}), pool)]  # each with the pivots not yet on its path
        for _ in range(self.level.splits):
            clause, unused = leaves.pop(min(range(len(leaves)), key=lambda at: len(leaves[at][0]) + 2 * rng.random()))
            pivot = rng.choice(unused)
            while True:
                sides = {
                    literal: 0 if rng.randrange(100) < merge else rng.choice((1, -1)) for literal in sorted(clause)
                }
                children = [
                    frozenset([sign * pivot, *(literal for literal in sides if sides[literal] != -sign)])
                    for sign in (1, -1)
                ]
                if max(map(len, children)) <= self.level.width and (not target or children[1] & {target, *pool}):
                    break
            leaves += [(child, [other for other in unused if other != pivot]) for child in children]
        clauses = [clause for clause, _ in leaves]
        for lemma in lemmas:
            if narrow := [at for at, clause in enumerate(clauses) if len(clause) < self.level.width]:
                clauses[rng.choice(narrow)] |= {-lemma}
        return clauses

    def decoy(self, rng: Random, true: list[int]) -> Clause:
        first, *others = rng.sample(true, rng.randint(2, self.level.width))
        return frozenset([first, *(literal * rng.choice((1, -1)) for literal in others)])

    @property
    def numbers(self) -> range:
        return range(1, len(self.held) + 1)

    def goal(self) -> str:
        return f"Seals to break: {self.level.batches - 1}."

    def opening(self) -> str:
        numbers = sorted(self.numbers, key=lambda number: len(self.held[number - 1]))
        while len(text := self.listing(sorted(numbers))) > LONGEST_LISTING:
            numbers.pop()
        return f"Clauses:\n{text}"

    def listing(self, numbers: Iterable[int]) -> str:
        seal = f"Next seal: {written([self.sealed[0][0]])}." if self.sealed else "No seal is left."
        return "\n".join([*(f"{number}: {written(self.held[number - 1])}" for number in numbers), seal])

    def progress(self) -> float:
        return 1 - (len(self.sealed) + 1) / self.level.batches

    @command("resolve {first} {second}", cost=1, first="numbers", second="numbers")
    def resolve(self, first: int, second: int) -> Outcome:
        """Resolve two clauses, given by their numbers."""
        left, right = self.held[first - 1], self.held[second - 1]
        clashes = [literal for literal in left if -literal in right]
        if len(clashes) != 1:
            return Outcome.refused(f"Those clash on {len(clashes)} letters. Choose two that clash on exactly one.")
        result = (left | right) - {clashes[0], -clashes[0]}
        if result in self.held:
            return Outcome.refused(f"That gives clause {self.held.index(result) + 1} again. Derive a new clause.")
        self.held.append(result)
        if not result:
            return Outcome.won("That is the empty clause. You win.")
        number = len(self.held)
        text = f"{number}: {written(result)}"
        if self.budget == 1:
            return Outcome.lost(f"{text}\nThe budget is spent without the empty clause. You lose.", self.progress())
        if self.sealed and [abs(literal) for literal in result] == [self.sealed[0][0]]:
            self.held += self.sealed.pop(0)[1]
            text += f"\nThe seal breaks:\n{self.listing(self.numbers[number:])}"
        return Outcome(text, self.progress())

    @command("clauses")
    def clauses(self) -> Outcome:
        """List your clauses (without the widest, if they do not all fit) and the next seal."""
        return Outcome(self.opening(), self.progress())


def read_clause(text: str) -> Clause:
    return frozenset((ascii_lowercase.index(word[-1]) + 1) * (-1 if "~" in word else 1) for word in text.split())


def read_clauses(text: str) -> dict[Clause, str]:
    return {read_clause(words): number for number, words in re.findall(r"^(\d+): ([~a-z ]+)$", text, re.MULTILINE)}


def solve(opening: str) -> Generator[str, str, None]:
    numbers = read_clauses(opening)
    known, view = list(numbers), opening
    while True:
        seal = re.search(r"Next seal: ([a-z])\.", view)
        letter = ascii_lowercase.index(seal[1]) + 1 if seal else 0
        for result, (left, right) in (prove(known, letter) or prove(known, -letter)).items():
            if result not in numbers:
                view = yield f"resolve {numbers[left]} {numbers[right]}"
                numbers |= read_clauses(view)
        if not seal:
            return
        known.extend(read_clauses(view))  # the literal that broke the seal, and the new batch
