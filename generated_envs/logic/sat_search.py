"""SatSearch: collect counterexamples, and keep satisfying all of them at once.

A solution is planted, and clauses that it satisfies are added until no rival is left. The opening shows one clause,
and a move that satisfies every clause seen so far either is the solution or shows a new one. The budget is one move
per clause, so any player who respects the clauses seen wins every instance. A move that violates one of them loses.

A small formula is often solved by repairing only the latest clause. So the formula, its order and the start are drawn
again until many such walks, which break their ties at random, all lose.

An assignment is numbered by its bits, one per variable. A set of assignments is one integer, with a bit for each.
"""

import re
from collections.abc import Generator
from functools import reduce
from itertools import accumulate, cycle
from operator import and_, or_
from random import Random

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import labels

Clause = list[str]  # parts such as "a" and "!c"
HABITS = ("first", "stalest", "first", "all")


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


def walk_wins(patterns: list[tuple[int, int]], values: int, order: list[int], habit: str) -> bool:
    """Whether it wins to repair only the clause shown, by a variable that was never flipped if it has one.

    A pattern is a clause's variables, and the values of them that violate it. Ties go by the order. The habit "stalest"
    sends each flipped variable to the back of that order, and "all" flips every fresh variable of the clause.
    """
    seen: list[tuple[int, int]] = []
    flipped = 0
    while shown := next(((mask, bad) for mask, bad in seen + patterns if values & mask == bad), None):
        if shown in seen:
            return False
        seen.append(shown)
        fresh = shown[0] & ~flipped
        move = fresh if fresh and habit == "all" else next(bit for bit in order if bit & (fresh or shown[0]))
        values, flipped = values ^ move, flipped | move
        if habit != "first":
            order = sorted(order, key=lambda bit: bool(bit & move))
    return True


class SatSearch(Task):
    """Set the variables so that every clause of a hidden, fixed formula holds. A clause such as "a | !c | f" holds
    when at least one of its parts is true, and ! means not.

    Each move flips any variables you choose, and then shows only the first clause that is violated, in a fixed hidden
    order. You lose at once if a move ends with a clause violated that you have already been shown. The budget is enough
    for any other moves. You may submit only once: you win if no clause is violated then, and lose otherwise.
    """

    revision = 2
    levels = Levels(
        variables=(5, 6, 7, 8, 10, 12, 14, 16, 17, 18),
        percent_triples=(0, 15, 30, 40, 50, 60, 70, 80, 90, 100),
        most_clauses=(9, 12, 15, 18, 25, 32, 42, 52, 60, 70),
        walks=(10, 12, 24, 24, 30, 30, 60, 60, 60, 60),
        turns=(14, 17, 20, 23, 30, 37, 47, 57, 65, 75),
    )

    def generate(self, rng: Random) -> None:
        self.variables = sorted(labels(rng, self.level.variables))
        while True:
            solution = rng.getrandbits(len(self.variables))
            clauses = self.draw_formula(rng, solution)
            if len(clauses) <= self.level.most_clauses and (start := self.draw_start(rng, clauses)) is not None:
                break
        self.clauses = clauses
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

    def draw_start(self, rng: Random, clauses: list[Clause]) -> int | None:
        """Shuffle the clauses and draw a start from which every walk loses, if a few tries find one."""
        bits = {name: 1 << index for index, name in enumerate(self.variables)}
        for _ in range(8):
            rng.shuffle(clauses)
            patterns = [
                (sum(bits[part.lstrip("!")] for part in clause), sum(bits[part[1:]] for part in clause if "!" in part))
                for clause in clauses
            ]
            start = rng.getrandbits(len(bits))
            orders = (rng.sample(list(bits.values()), len(bits)) for _ in range(self.level.walks))
            if not any(walk_wins(patterns, start, order, habit) for order, habit in zip(orders, cycle(HABITS))):
                return start
        return None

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
        if again := [index for index in violated if index in self.seen]:
            return Outcome.lost(f"You were shown {' | '.join(self.clauses[again[0]])}, and it is violated. You lose.")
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
