"""Alibi: find a contradiction by cutting a loop of statements in two, and then exhibit it.

Suspect i's alibi spans events i and i + 1, and another suspect, whose own alibi shares no event with it, saw both. So
any suspect can be told from the others, and a clash of two statements always exists. The budget covers the deepest
branch of the solver's decision tree and one more question for the clash, so it is enough whoever lies.

What is said at the start fits any suspect's guilt. So at the top levels the liar is not settled in advance: each answer
leaves the larger group under suspicion, and checking alibis one by one never gets lucky.
"""

import re
from collections.abc import Generator
from itertools import accumulate, combinations
from random import Random
from typing import NamedTuple

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import first_names, labels

Question = tuple[int, int, int]  # a witness, an earlier event and a later one


class Statement(NamedTuple):
    speaker: str
    first: str
    second: str
    minutes: int  # from the second event to the first

    def words(self) -> str:
        side = "after" if self.minutes > 0 else "before"
        return f"{self.speaker}: {self.first} was {abs(self.minutes)} {side} {self.second}."


def is_clash(cited: list[Statement]) -> bool:
    """Whether two or three statements form a loop whose signed minutes do not sum to zero."""
    pairs = {frozenset((statement.first, statement.second)) for statement in cited}
    if len({event for pair in pairs for event in pair}) != len(cited) or len(pairs) == 2:
        return False
    here, total, left = cited[0].second, 0, list(cited)
    while left:
        step = next(statement for statement in left if here in (statement.first, statement.second))
        left.remove(step)
        here, total = (step.first, total + step.minutes) if here == step.second else (step.second, total - step.minutes)
    return total != 0


def implicated(question: Question, backwards: list[bool]) -> int:
    """The suspects, with a bit for each, whose guilt would make the answer differ from what the alibis add up to."""
    witness, early, late = question
    # A lying witness agrees with their own alibi, and so pushes the error into the stretch beyond the shifted event.
    pushed_to = witness + 1 if backwards[witness] else witness - 1
    others = ((1 << late) - (1 << early)) & ~(1 << witness)
    return others | (int(early <= pushed_to < late) << witness)


def question_table(saw: list[list[int]], backwards: list[bool]) -> dict[Question, int]:
    questions = [(witness, a, b) for witness, events in enumerate(saw) for a, b in combinations(sorted(events), 2)]
    return {question: implicated(question, backwards) for question in questions}


def best_question(table: dict[Question, int], possible: int) -> Question:
    """The question that splits the possible liars most evenly."""
    return min(table, key=lambda question: abs(2 * (possible & table[question]).bit_count() - possible.bit_count()))


def most_questions(table: dict[Question, int], possible: int) -> int:
    if possible.bit_count() == 1:
        return 0
    group = table[best_question(table, possible)]
    return 1 + max(most_questions(table, possible & group), most_questions(table, possible & ~group))


class Alibi(Task):
    """Each suspect's alibi gives the minutes between two events, but the alibis do not add up to the log, which is
    true. One suspect lies: whenever they speak of the event named second in their alibi, they shift its time by the
    same amount. All else said is true. You may accuse only once. To win, name the liar and cite a loop of statements
    whose minutes do not add up: two about the same pair of events, or three that link three events in a triangle.
    """

    revision = 2
    levels = Levels(
        suspects=(4, 5, 7, 9, 12, 15, 18, 21, 24, 28),
        grain=(10, 10, 10, 5, 5, 5, 1, 1, 1, 1),
        percent_backwards=(0, 50),
        evasive=(0, 0, 0, 0, 0, 0, 0, 1, 1, 1),
        turns=(8, 14),
    )

    def generate(self, rng: Random) -> None:
        size, grain = self.level.suspects, self.level.grain
        self.suspects, self.events = first_names(rng, size), labels(rng, size + 1)  # both in order of time
        self.suspect_names, self.event_names = sorted(self.suspects), sorted(self.events)
        self.backwards = [rng.randrange(100) < self.level.percent_backwards for _ in range(size)]
        self.possible = (1 << size) - 1
        needed = self.level.turns
        while needed >= self.level.turns:
            witnessed = rng.sample(range(size), size)
            if all(abs(own - other) > 1 for own, other in enumerate(witnessed)):
                self.saw = [[own, own + 1, other, other + 1] for own, other in enumerate(witnessed)]
                table = question_table(self.saw, self.backwards)
                needed = most_questions(table, self.possible) + 2  # one for the clash, and one to spare
        self.budget = needed
        # The stated gaps are all drawn alike, so that the false one does not stand out.
        self.gaps = [rng.randrange(30, 100, grain) for _ in range(size)]
        self.settle(rng.randrange(size), rng.choice((-1, 1)) * rng.randrange(grain, 11, grain))
        self.take_alibis(rng.sample(range(size), size))
        self.stand_ins = rng.sample(range(size), size)

    def settle(self, liar: int, error: int) -> None:
        """Set the true times, given whose stated gap is too long by how much."""
        self.liar, self.error = liar, error
        self.times = [0, *accumulate(gap - error * (own == liar) for own, gap in enumerate(self.gaps))]
        self.shift = error if self.backwards[liar] else -error

    def take_alibis(self, order: list[int]) -> None:
        self.statements = [Statement("Log", self.events[-1], self.events[0], self.times[-1] - self.times[0])]
        self.on_record = [1]
        for suspect in order:
            first, second = (suspect, suspect + 1) if self.backwards[suspect] else (suspect + 1, suspect)
            self.take_statement(suspect, first, second)

    def take_statement(self, witness: int, first: int, second: int) -> None:
        told = list(self.times)
        if witness == self.liar:
            told[witness + 1 if self.backwards[witness] else witness] += self.shift
        minutes = told[first] - told[second]
        self.statements.append(Statement(self.suspects[witness], self.events[first], self.events[second], minutes))
        self.on_record.append(len(self.statements))

    def seen_by(self, suspect: str) -> list[str]:
        return sorted(self.events[event] for event in self.saw[self.suspects.index(suspect)])

    def goal(self) -> str:
        luck = "Luck will not help: every answer leaves as many under suspicion as it can.\n" * self.level.evasive
        return f"{luck}Statement 1. {self.statements[0].words()}"

    def opening(self) -> str:
        lines = []
        for number, alibi in enumerate(self.statements[1 : len(self.suspects) + 1], 2):
            others = [event for event in self.seen_by(alibi.speaker) if event not in (alibi.first, alibi.second)]
            lines.append(f"{number}. {alibi.words()} Also saw {', '.join(others)}.")
        return "\n".join(lines)

    @command(
        "ask {suspect} {first} {second}", cost=1, suspect="suspect_names", first="event_names", second="event_names"
    )
    def ask(self, suspect: str, first: str, second: str) -> Outcome:
        """Ask about two different events that the suspect saw, and has not yet spoken of as a pair."""
        seen = self.seen_by(suspect)
        if first == second or first not in seen or second not in seen:
            return Outcome.refused(f"Ask {suspect} about two different events among {', '.join(seen)}.")
        for number, statement in enumerate(self.statements, 1):
            if statement.speaker == suspect and {statement.first, statement.second} == {first, second}:
                return Outcome.refused(f"{suspect} spoke of that pair in statement {number}. Ask about another.")
        witness, one, other = self.suspects.index(suspect), self.events.index(first), self.events.index(second)
        group = implicated((witness, min(one, other), max(one, other)), self.backwards)
        larger = max(self.possible & group, self.possible & ~group, key=int.bit_count)
        if self.level.evasive and 2 * larger.bit_count() > self.possible.bit_count():
            self.settle(next(other for other in self.stand_ins if larger >> other & 1), self.error)
        self.take_statement(witness, one, other)
        self.possible &= group if group >> self.liar & 1 else ~group
        progress = (len(self.suspects) - self.possible.bit_count()) / (len(self.suspects) - 1)
        return Outcome(f"{len(self.statements)}. {self.statements[-1].words()}", progress)

    @command("accuse {suspect} {numbers}", suspect="suspect_names", numbers="on_record")
    def accuse(self, suspect: str, numbers: list[int]) -> Outcome:
        """Name the liar, then the numbers of two or three different statements."""
        if len(numbers) not in (2, 3) or len(set(numbers)) < len(numbers):
            return Outcome.refused("Cite two or three different statements by their numbers.")
        if suspect != self.suspects[self.liar]:
            return Outcome.lost(f"{suspect} told the truth. You lose.")
        if not is_clash([self.statements[number - 1] for number in numbers]):
            return Outcome.lost("Those statements are not a loop that fails to add up. You lose.")
        return Outcome.won(f"{suspect} is caught in the lie. You win.")


def solve(opening: str) -> Generator[str, str, None]:
    rows = re.findall(r"(\d+)\. (\w+): (\w+) was (\d+) (after|before) (\w+)\. Also saw (\w+), (\w+)", opening)
    starting_at = {(row[5] if row[4] == "after" else row[2]): row for row in rows}
    events, stated = re.findall(r"Log: \w+ was \d+ after (\w+)", opening)[:1], [0]
    alibis: list[tuple[str, ...]] = []
    while events[-1] in starting_at:
        alibis.append(starting_at[events[-1]])
        _, _, first, minutes, side, second, _, _ = alibis[-1]
        events.append(first if side == "after" else second)
        stated.append(stated[-1] + int(minutes))
    saw = [[own, own + 1, *map(events.index, alibi[6:])] for own, alibi in enumerate(alibis)]
    table = question_table(saw, [alibi[4] == "before" for alibi in alibis])
    possible = (1 << len(alibis)) - 1
    answered: dict[Question, str] = {}
    while True:
        liar = possible.bit_length() - 1
        if possible.bit_count() > 1:
            question = best_question(table, possible)
        else:
            question = next(key for key in table if key[0] != liar and key[1:] == (liar, liar + 1))
            if question in answered:
                break
        witness, early, late = question
        reply = yield f"ask {alibis[witness][1]} {events[late]} {events[early]}"
        answered[question], minutes = re.findall(r"(\d+)\. \w+: \w+ was (\d+)", reply)[0]
        possible &= table[question] if int(minutes) != stated[late] - stated[early] else ~table[question]
    yield f"accuse {alibis[liar][1]} {alibis[liar][0]} {answered[question]}"
