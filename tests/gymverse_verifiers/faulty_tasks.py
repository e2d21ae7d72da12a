"""A sound task, and copies of it that have one fault each."""

import os
import random
import re

import numpy as np

from gymverse_envs import Levels, Outcome, Task, command


class Sound(Task):
    """Find the hidden number. You may answer only once."""

    levels = Levels(bits=(3, 12), turns=(6, 15))

    def generate(self, rng):
        self.top = 2**self.level.bits
        self.hidden = rng.randint(1, self.top)
        self.budget = self.level.bits

    def goal(self):
        return f"It is from 1 to {self.top}."

    def draw(self, rng):
        return rng.randint(1, self.top)

    @command("above {number}", cost=1, number=lambda task, rng: task.draw(rng))
    def above(self, number: int):
        """Ask whether the hidden number is above this one."""
        if not 1 <= number <= self.top:
            return Outcome.refused(f"Ask about a number from 1 to {self.top}.")
        return Outcome("Yes." if self.hidden > number else "No.")

    @command("answer {number}", number=lambda task, rng: task.draw(rng))
    def answer(self, number: int):
        """Name the hidden number."""
        return Outcome.won("Right.") if number == self.hidden else Outcome.lost("Wrong.")


def solve(opening):
    low, high = 1, int(re.findall(r"from 1 to (\d+)", opening)[0])
    while low < high:
        middle = (low + high) // 2
        reply = yield f"above {middle}"
        low, high = (middle + 1, high) if reply.startswith("Yes") else (low, middle)
    yield f"answer {low}"


class RaisesOnRareSeeds(Sound):
    def generate(self, rng):
        super().generate(rng)
        self.share = 1 / rng.randrange(40)


class HangsAtLevelSeven(Sound):
    def generate(self, rng):
        super().generate(rng)
        while self.level.bits == 9:
            pass


class Unseeded(Sound):
    def opening(self):
        return f"Ticket {os.urandom(4).hex()}."


class OrderFromASet(Sound):
    def opening(self):
        return " ".join({"red", "green", "blue", "black"}) if self.level.bits == 7 else ""


class RemembersInItsClass(Sound):
    asked = []  # noqa: RUF012

    def above(self, number):
        outcome = super().above(number)
        self.asked.append(number)
        return Outcome(f"{outcome.text} Again.") if self.asked.count(number) > 1 else outcome


class SeedsTheGlobalGenerator(Sound):
    def generate(self, rng):
        super().generate(rng)
        random.seed(self.hidden)


class DrawsOnNumpy(Sound):
    def answer(self, number):
        np.random.random()
        return super().answer(number)


class IndexesByTheAnswer(Sound):
    def answer(self, number):
        range(self.top + 1)[number]
        return super().answer(number)


class CountsUpToTheAnswer(Sound):
    def answer(self, number):
        for _ in range(number):
            pass
        return super().answer(number)


class ChangesBeforeRefusing(Sound):
    last = 0

    def above(self, number):
        self.last = number
        return super().above(number)


class DrawsNonsense(Sound):
    def draw(self, rng):
        return "several"


class DrawsWithItsOwnGenerator(Sound):
    def generate(self, rng):
        super().generate(rng)
        self.rng = rng

    def draw(self, rng):
        return super().draw(self.rng)


class PaysForEachQuestion(Sound):
    questions = 0

    def above(self, number):
        if (outcome := super().above(number)).kind == "refused":
            return outcome
        self.questions += 1
        return Outcome(outcome.text, progress=self.questions / self.level.bits)


class PaysForEachNumberedQuestion(PaysForEachQuestion):
    def above(self, number):
        if (outcome := super().above(number)).kind == "refused":
            return outcome
        return Outcome(f"{outcome.text} That was question {self.questions}.", outcome.progress)


class KeepsStateInAClosure(Sound):
    def generate(self, rng):
        super().generate(rng)
        asked = []
        self.count = lambda number: asked.append(number) or len(asked)

    def above(self, number):
        return Outcome(f"{super().above(number).text} Question {self.count(number)}.")


class Wordy(Sound):
    def opening(self):
        return "Good luck. " * 120


class Prints(Sound):
    def answer(self, number):
        print("debug", number)
        return super().answer(number)


class ShortOfBudgetAtLevelNine(Sound):
    def generate(self, rng):
        super().generate(rng)
        self.budget -= self.level.bits == 11


class OutOfRangeOnRareSeeds(Sound):
    def generate(self, rng):
        super().generate(rng)
        self.hidden += self.top * (rng.random() < 0.03)


class Peekable(Sound):
    latest = None

    def generate(self, rng):
        super().generate(rng)
        self.budget = 0
        Peekable.latest = self


def peek(opening):
    yield f"answer {Peekable.latest.hidden}"


def fumble(opening):
    yield "above 0"
    yield from solve(opening)


class MostlyOneAtLevelEight(Sound):
    def generate(self, rng):
        super().generate(rng)
        if self.level.bits == 10 and rng.random() < 0.4:
            self.hidden = 1


class LeaksInTheOpening(Sound):
    def opening(self):
        return f"This is puzzle {self.hidden} of the series."


class LeaksInARefusal(Sound):
    def answer(self, number):
        outcome = super().answer(number)
        return (
            Outcome.refused(f"Expected {self.hidden} here.") if outcome.kind == "lost" and self.top > 500 else outcome
        )


class LeaksInItsExample(Sound):
    def goal(self):
        return f'{super().goal()} A reply looks like "answer {self.hidden}".'


class TakesAnyNumberOfAnswers(Sound):
    def answer(self, number):
        return super().answer(number) if number == self.hidden else Outcome("Wrong.")


class FewInstancesWithManyNames(Sound):
    def generate(self, rng):
        super().generate(rng)
        self.hidden = (self.hidden - 1) % 12 + 1
        self.host = "".join(rng.choices("abcdefgh", k=6))

    def above(self, number):
        return Outcome(f"{super().above(number).text} So says {self.host}.")


class Flat(Sound):
    levels = Levels(bits=(8, 8), decoration=(1, 10), turns=(12, 12))

    def opening(self):
        return "*" * self.level.decoration


class DipsAtLevelSix(Sound):
    levels = Levels(bits=(3, 4, 5, 6, 7, 2, 9, 10, 11, 12), turns=(15, 15))


class IgnoresAKnob(Sound):
    levels = Levels(bits=(3, 4, 5, 6, 6, 8, 9, 10, 11, 12), decoys=(1, 10), turns=(15, 15))


class OneQuestion(Sound):
    levels = Levels(bits=(1, 1), decoration=(1, 10))
