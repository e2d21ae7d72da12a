"""KnightsKnaves: work out what each witness's sentences imply, and whom that lets you question next.

The islanders live in hidden households. What a witness says about one member settles the whole household, once the
witness's own kind is known. The budget is one question per household, which is less than one per islander. At
the lowest levels a household's description gives one member's kind outright and ties the others to it, so the words
"knight" and "knave" alone do not give the answer.
"""

import re
from collections.abc import Callable, Generator, Iterable
from itertools import product
from random import Random

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import first_names

World = dict[str, bool]  # True for a knight
Sentence = tuple[str, list[str]]

# From the plainest to the most tangled; a level uses a window of these.
FORMS: dict[str, Callable[..., bool]] = {
    "{} is a knight.": lambda a: a,
    "{} is a knave.": lambda a: not a,
    "{} and {} are the same kind.": lambda a, b: a == b,
    "{} and {} are different kinds.": lambda a, b: a != b,
    "{} and {} are both knaves.": lambda a, b: not a and not b,
    "At least one of {} and {} is a knave.": lambda a, b: not a or not b,
    "If {} is a knight, then so is {}.": lambda a, b: not a or b,
    "Exactly one of {}, {} and {} is a knight.": lambda a, b, c: a + b + c == 1,
    "At least two of {}, {} and {} are knaves.": lambda a, b, c: a + b + c <= 1,
    "An odd number of {}, {} and {} are knights.": lambda a, b, c: (a + b + c) % 2 == 1,
}
OUTRIGHT = list(FORMS)[:2]
LAST_TIE = 3  # the place of the last form that only ties two kinds together


def holds(sentence: Sentence, world: World) -> bool:
    form, names = sentence
    return FORMS[form](*(world[name] for name in names))


def worlds_where(sentences: Iterable[Sentence], truth: bool, names: list[str]) -> list[World]:
    """The ways to give kinds to `names` under which every sentence has this truth value."""
    worlds = [dict(zip(names, kinds, strict=True)) for kinds in product((True, False), repeat=len(names))]
    for sentence in sentences:
        worlds = [world for world in worlds if holds(sentence, world) == truth]
    return worlds


class KnightsKnaves(Task):
    """Each islander is a knight or a knave. Every sentence of a knight is true, and every sentence of a knave is
    false. Find all the knights. Each islander answers only once. They live in hidden households of equal size, and an
    answer describes the whole household of the one you ask about. The budget is one question for each household.
    """

    revision = 2
    levels = Levels(
        households=(1, 2, 2, 3, 3, 4, 4, 5, 5, 6),
        household_size=(3, 2, 3, 3, 3, 3, 4, 4, 5, 5),
        first_form=(0, 0, 0, 0, 2, 2, 2, 4, 4, 5),
        last_form=(3, 3, 4, 6, 6, 7, 8, 9, 9, 9),
        turns=(4, 11),
    )

    def generate(self, rng: Random) -> None:
        size = self.level.household_size
        self.guide, *others = first_names(rng, 1 + self.level.households * size)
        self.strangers = sorted(others)
        self.islanders = sorted([self.guide, *others])
        self.is_knight: World = {}
        while not any(self.is_knight.values()):
            self.is_knight = {name: rng.random() < 0.5 for name in self.islanders}
        self.households = [others[start : start + size] for start in range(0, len(others), size)]
        self.testimony = [
            {truth: self.testify(rng, household, truth) for truth in (True, False)} for household in self.households
        ]
        self.budget = len(self.households)
        self.witnesses = list(self.islanders)
        self.heard_of: set[int] = set()

    def testify(self, rng: Random, household: list[str], truth: bool) -> str:
        """Sentences, all true or all false, that leave the household only its real kinds, with none to spare."""
        forms = list(FORMS)[self.level.first_form : self.level.last_form + 1]
        said: list[Sentence] = []
        worlds = worlds_where(said, truth, household)
        attempts = 0
        while len(worlds) > 1:
            attempts += 1
            # A narrow window cannot describe every household, so it widens to all forms in the end.
            form = rng.choice(forms if attempts < 100 else list(FORMS)[: self.level.last_form + 1])
            if self.level.last_form <= LAST_TIE and form in OUTRIGHT and any(old in OUTRIGHT for old, _ in said):
                continue
            sentence = form, rng.sample(household, form.count("{}"))
            left = [world for world in worlds if holds(sentence, world) == truth]
            if holds(sentence, self.is_knight) == truth and len(left) < len(worlds):
                said.append(sentence)
                worlds = left
        for sentence in list(said):
            if len(worlds_where((other for other in said if other != sentence), truth, household)) == 1:
                said.remove(sentence)
        return " ".join(form.format(*names) for form, names in rng.sample(said, len(said)))

    def goal(self) -> str:
        kind = "knight" if self.is_knight[self.guide] else "knave"
        return f"{self.guide} is a {kind}. The others: {', '.join(self.strangers)}."

    @command("ask {witness} about {other}", cost=1, witness="witnesses", other="strangers")
    def ask(self, witness: str, other: str) -> Outcome:
        """Hear what one islander says of another."""
        if witness == other:
            return Outcome.refused("Ask one islander about a different one.")
        index = next(index for index, household in enumerate(self.households) if other in household)
        self.witnesses.remove(witness)
        self.heard_of.add(index)
        words = self.testimony[index][self.is_knight[witness]]
        return Outcome(f"{witness} says: {words}", len(self.heard_of) / len(self.households))

    @command("knights {names}", names="islanders")
    def knights(self, names: list[str]) -> Outcome:
        """Name every knight on the island. There is at least one. This is final."""
        mistakes = sum((name in names) != knight for name, knight in self.is_knight.items())
        if mistakes:
            return Outcome.lost(f"You misjudged {mistakes} of {len(self.islanders)} islanders. You lose.")
        return Outcome.won("Those are the knights. You win.")


def solve(opening: str) -> Generator[str, str, None]:
    witness, kind, listed = re.findall(r"(\w+) is a (\w+)\. The others: (.*)\.", opening)[0]
    known = {witness: kind == "knight"}
    while unknown := [name for name in listed.split(", ") if name not in known]:
        reply = yield f"ask {witness} about {unknown[0]}"
        sentences = [
            (form, list(match.groups()))
            for text in re.findall(r"\w[^.:]*\.", reply)
            for form in FORMS
            if (match := re.fullmatch(form.replace("{}", r"(\w+)"), text))
        ]
        mentioned = sorted({name for _, names in sentences for name in names})
        known |= worlds_where(sentences, known[witness], mentioned)[0]
        witness = unknown[0]
    yield f"knights {' '.join(name for name, knight in known.items() if knight)}"
