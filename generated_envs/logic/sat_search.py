"""SatSearch: collect counterexamples, and keep satisfying all of them at once.

A solution is planted, and clauses that it satisfies are added until no rival is left. The opening shows one clause,
and a move that satisfies every clause seen so far either is the solution or shows a new one. The budget is one move
per clause, so any player who respects the clauses seen wins every instance.

An assignment is numbered by its bits, one per variable. A set of assignments is one integer, with a bit for each.
"""

import re
from collections.abc import Generator
from functools import reduce
from itertools import accumulate
from operator import and_, or_
from random import Random

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import labels

Clause = list[str]  # parts such as "a" and "!c"


def assignment(variables: list[str], number: int) -> dict[str, bool]:
    return {name: bool(number >> index & 1) for index, name in enumerate(variables)}


def every_assignment(variables: list[str]) -> int:
    return (1 << 2 ** len(variables)) - 1


def truth_tables(variables: list[str]) -> dict[str, int]:
    """For each variable and its negation, the set of assignments that make it true."""
    tables: dict[str, int] = {}
    for index, name in enumerate(variables):
        size = 2**index
        tables = {part: table | table << size for part, table in tables.items()}
        tables[f"!{name}"] = (1 << size) - 1
        tables[name] = tables[f"!{name}"] << size
    return tables


def satisfying(clause: Clause, tables: dict[str, int]) -> int:
    return reduce(or_, (tables[part] for part in clause))


def without_redundancy(clauses: list[Clause], tables: dict[str, int], rivals: int) -> list[Clause]:
    """Drop, one by one, each clause without which the others still rule out all the rivals."""
    allowed = [satisfying(clause, tables) for clause in clauses]
    left_by_later = list(accumulate([rivals, *reversed(allowed[1:])], and_))[::-1]
    kept = []
    for clause, passing, left in zip(clauses, allowed, left_by_later, strict=True):
        if rivals & left:
            kept.append(clause)
            rivals &= passing
    return kept


class SatSearch(Task):
    """Set the variables so that every clause of a hidden, fixed formula holds. A clause such as "a | !c | f" holds
    when at least one of its parts is true, and ! means not.

    Each move flips any variables you choose, and then shows only the first clause that is violated, in a fixed hidden
    order. The budget is enough if every move satisfies all the clauses you have seen so far. You may submit only
    once: you win if no clause is violated then, and lose otherwise.
    """

    levels = Levels(
        variables=(5, 6, 7, 8, 10, 12, 14, 16, 17, 18),
        percent_triples=(0, 15, 30, 40, 50, 60, 70, 80, 90, 100),
        most_clauses=(9, 12, 15, 18, 25, 32, 42, 52, 60, 70),
        turns=(14, 17, 20, 23, 30, 37, 47, 57, 65, 75),
    )

    def generate(self, rng: Random) -> None:
        self.variables = sorted(labels(rng, self.level.variables))
        solution, start = rng.sample(range(2 ** len(self.variables)), 2)
        clauses = self.draw_formula(rng, solution)
        while len(clauses) > self.level.most_clauses:
            clauses = self.draw_formula(rng, solution)
        self.clauses = rng.sample(clauses, len(clauses))
        self.values = assignment(self.variables, start)
        self.seen = self.violated()[:1]
        self.budget = len(clauses)

    def draw_formula(self, rng: Random, solution: int) -> list[Clause]:
        """Clauses that only the solution satisfies, with none to spare."""
        tables, planted = truth_tables(self.variables), assignment(self.variables, solution)
        rivals = survivors = every_assignment(self.variables) ^ (1 << solution)
        clauses: list[Clause] = []
        while survivors:
            below_cut = survivors & ((1 << rng.randint(1, 2 ** len(self.variables))) - 1)
            rival = assignment(self.variables, (below_cut or survivors).bit_length() - 1)
            # Every part is false for the rival. The solution differs from it at the pivot, and so satisfies that part.
            pivot = rng.choice([name for name in self.variables if rival[name] != planted[name]])
            width = 3 if rng.randrange(100) < self.level.percent_triples else 2
            others = rng.sample([name for name in self.variables if name != pivot], width - 1)
            clauses.append([f"!{name}" if rival[name] else name for name in sorted([pivot, *others])])
            survivors &= satisfying(clauses[-1], tables)
        return without_redundancy(clauses, tables, rivals)

    def violated(self) -> list[int]:
        true_parts = {name if value else f"!{name}" for name, value in self.values.items()}
        return [index for index, clause in enumerate(self.clauses) if true_parts.isdisjoint(clause)]

    def goal(self) -> str:
        return f"Variables: {' '.join(self.variables)}."

    def opening(self) -> str:
        values = " ".join(f"{name}={'true' if value else 'false'}" for name, value in self.values.items())
        violated = self.violated()
        verdict = f"Violated: {' | '.join(self.clauses[violated[0]])}." if violated else "No clause is violated."
        return f"Values: {values}.\n{verdict}"

    @command("flip {names}", cost=1, names="variables")
    def flip(self, names: list[str]) -> Outcome:
        """Flip one or more different variables, all in one move."""
        if len(set(names)) < len(names):
            return Outcome.refused("Name each variable at most once.")
        for name in names:
            self.values[name] = not self.values[name]
        violated = self.violated()
        self.seen = sorted({*self.seen, *violated[:1]})
        # The clause that the opening gave away earns nothing.
        return Outcome(self.opening(), (len(self.seen) - 1) / len(self.clauses) if violated else 1)

    @command("submit")
    def submit(self) -> Outcome:
        """End the game with the current values."""
        if violated := self.violated():
            return Outcome.lost(f"The clause {' | '.join(self.clauses[violated[0]])} is violated. You lose.")
        return Outcome.won("Every clause holds. You win.")


def solve(opening: str) -> Generator[str, str, None]:
    values = {name: value == "true" for name, value in re.findall(r"(\w+)=(true|false)", opening)}
    variables = list(values)
    tables, candidates = truth_tables(variables), every_assignment(variables)
    reply = opening
    while shown := re.search(r"Violated: (.*)\.", reply):
        candidates &= satisfying(shown[1].split(" | "), tables)
        chosen = assignment(variables, candidates.bit_length() - 1)
        reply = yield f"flip {' '.join(name for name in variables if chosen[name] != values[name])}"
        values = chosen
    yield "submit"
