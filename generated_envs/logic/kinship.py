"""Kinship: unfold kinship words into basic steps, carry a set of people through them, and read no record twice.

The generator follows the question just as the solver does. The budget covers each distinct record and each empty lookup
met on the way, a count that does not depend on the order of asking. It is always less than the number of records.

A question of two words has so few shapes that any clue would all but fix a word. So both words are drawn first, the
families are built such that every pair of words leads to different people, and the budget is the same for all pairs.
"""

import re
from collections.abc import Generator
from itertools import product
from random import Random

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import listed

Record = tuple[tuple[str, ...], ...]  # the people in each of the four roles
Lookup = tuple[str, str]  # "birth" or "marriage", and a person

ROLES = ("Husband", "Wife", "Sons", "Daughters")
HUSBAND, WIFE, SONS, DAUGHTERS = range(4)
NO_RECORD: Record = ((), (), (), ())
NAMES = ["".join(letters).capitalize() for letters in product("bdfklmnrstv", "aiou", repeat=2)]
POSSESSIVE = r"'s? "

# For each basic step, the record that it needs and the roles that it picks from it.
STEPS: dict[str, tuple[str, list[int]]] = {
    "husbands": ("marriage", [HUSBAND]),
    "wives": ("marriage", [WIFE]),
    "spouses": ("marriage", [HUSBAND, WIFE]),
    "sons": ("marriage", [SONS]),
    "daughters": ("marriage", [DAUGHTERS]),
    "children": ("marriage", [SONS, DAUGHTERS]),
    "father": ("birth", [HUSBAND]),
    "mother": ("birth", [WIFE]),
    "parents": ("birth", [HUSBAND, WIFE]),
    "brothers": ("birth", [SONS]),
    "sisters": ("birth", [DAUGHTERS]),
    "siblings": ("birth", [SONS, DAUGHTERS]),
}
COMPOUNDS = {
    "grandparents": "parents' parents",
    "grandchildren": "children's children",
    "uncles": "parents' brothers",
    "aunts": "parents' sisters",
    "nephews": "siblings' sons",
    "nieces": "siblings' daughters",
    "cousins": "parents' siblings' children",
    "parents-in-law": "spouses' parents",
    "brothers-in-law": "spouses' brothers, plus sisters' husbands",
    "sisters-in-law": "spouses' sisters, plus brothers' wives",
}
UNFOLDED = {
    word: [re.split(POSSESSIVE, phrase) for phrase in COMPOUNDS.get(word, word).split(", plus ")]
    for word in [*STEPS, *COMPOUNDS]
}
VOCABULARY = list(UNFOLDED)[2:]  # From plain to tangled. Husbands and wives appear only in definitions.
SHORT_QUESTIONS = [  # those that lead out of the start's own two records
    *product(["spouses", "father", "mother", "parents"], VOCABULARY[4:10]),
    *product(["sons", "daughters", "children", "brothers", "sisters", "siblings"], VOCABULARY[:4]),
]


def filed(record: Record) -> dict[Lookup, Record]:
    """The record under every lookup that shows it."""
    kinds = ("marriage", "marriage", "birth", "birth")
    return {(kind, person): record for kind, people in zip(kinds, record, strict=True) for person in people}


def follow(people: list[str], words: list[str], records: dict[Lookup, Record]) -> tuple[list[str], list[Lookup]]:
    """The people that the words lead to, and the lookups on the way. A record that is not at hand leads to nobody."""
    lookups: list[Lookup] = []
    for word in words:
        reached: set[str] = set()
        for steps in UNFOLDED[word]:
            group = people
            for step in steps:
                kind, roles = STEPS[step]
                lookups += [(kind, person) for person in group]
                found = [(person, records.get((kind, person), NO_RECORD)) for person in group]
                group = sorted({kin for own, record in found for role in roles for kin in record[role] if kin != own})
            reached.update(group)
        people = sorted(reached)
    return people, lookups


class Kinship(Task):
    """Name everyone who stands in a relation such as "Eve's father's sisters". Each word in turn replaces the people
    reached so far with all who are that relative of any of them. A family record lists a husband, a wife and all their
    sons and daughters. Everyone is a child in at most one record and a spouse in at most one, and nobody is their own
    sibling or spouse. You may use only names that you have seen, and the budget is too small to read every record.
    You may answer only once, and only the exact set wins.
    """

    revision = 2
    levels = Levels(
        words=(2, 3, 3, 3, 4, 4, 5, 6, 6, 7),
        vocabulary=(10, 10, 16, 16, 16, 20, 20, 20, 20, 20),
        generations=(4, 4, 4, 4, 4, 5, 5, 6, 6, 6),
        couples=(3, 4, 4, 5, 6, 7, 9, 10, 12, 14),
        largest_set=(4, 3, 3, 4, 5, 6, 7, 8, 9, 10),
        lookups=(2, 3, 4, 6, 8, 10, 13, 16, 19, 24),
        spare=(2, 2, 2, 2, 1, 1, 1, 1, 1, 0),
        turns=(8, 10, 12, 15, 17, 20, 25, 30, 36, 45),
    )

    def generate(self, rng: Random) -> None:
        if self.level.words == 2:
            self.pose_short_question(rng)
            self.budget = self.level.lookups + self.level.spare
        else:
            self.records = self.build_families(rng)
            while not self.pose_question(rng):
                self.records = self.build_families(rng)
            self.budget = len(self.needed) + self.level.spare
        self.consulted: set[Lookup] = set()
        self.seen = [self.start]

    def build_families(self, rng: Random) -> dict[Lookup, Record]:
        """In each generation, couples form among the last one's children, never siblings, and a few outsiders."""
        names = iter(rng.sample(NAMES, 6 * self.level.couples * (self.level.generations - 1)))
        records: dict[Lookup, Record] = {}
        sons: list[str] = []
        daughters: list[str] = []
        for _ in range(self.level.generations - 1):
            men, women = rng.sample(sons, len(sons)), rng.sample(daughters, len(daughters))
            sons, daughters = [], []
            for _ in range(self.level.couples):
                husband = men.pop() if men and rng.random() < 0.85 else next(names)
                sisters = records.get(("birth", husband), NO_RECORD)[DAUGHTERS]
                brides = [place for place, woman in enumerate(women) if woman not in sisters]
                wife = women.pop(brides[0]) if brides and rng.random() < 0.85 else next(names)
                children = tuple(next(names) for _ in range(rng.randint(1, 4)))
                boys = sum(rng.random() < 0.5 for _ in children)
                records.update(filed(((husband,), (wife,), children[:boys], children[boys:])))
                sons.extend(children[:boys])
                daughters.extend(children[boys:])
        return records

    def pose_question(self, rng: Random) -> bool:
        """Grow a question word by word, keeping pace with the level's lookups. Return whether it suits the level."""
        fewest, most = self.level.lookups, self.level.lookups * 4 // 3
        self.start = rng.choice([person for kind, person in self.records if kind == "birth"])
        self.relatives = [self.start]
        self.words: list[str] = []
        self.needed: set[Lookup] = set()
        for place in range(1, self.level.words + 1):
            pace = (fewest + most) / 2 * place / self.level.words
            options = []
            for word in rng.sample(VOCABULARY[: self.level.vocabulary], 6):
                reached, lookups = follow(self.relatives, [word], self.records)
                if 0 < len(reached) <= self.level.largest_set and reached != self.relatives:
                    needed = self.needed.union(map(self.usual_lookup, lookups))
                    options.append((abs(len(needed) - pace), word, reached, needed))
            if not options:
                return False
            _, word, self.relatives, self.needed = min(options, key=lambda option: option[0])
            self.words.append(word)
        return self.start not in self.relatives and fewest <= len(self.needed) <= most

    def pose_short_question(self, rng: Random) -> None:
        """Draw two words, then surround the start with a relative of every kind, each with a second family."""
        self.words = list(rng.choice(SHORT_QUESTIONS))
        self.relatives = []
        while not 0 < len(self.relatives) <= self.level.largest_set:
            names = iter(rng.sample(NAMES, 50))
            self.start, spouse, father, mother, brother, sister, son, daughter = (next(names) for _ in range(8))
            own = rng.choice([HUSBAND, WIFE])  # as a child, the same person has the role two further on
            families = [
                [(HUSBAND, father), (WIFE, mother), (SONS, brother), (DAUGHTERS, sister), (own + 2, self.start)],
                [(own, self.start), (1 - own, spouse), (SONS, son), (DAUGHTERS, daughter)],
            ]
            links = [(SONS, father), (DAUGHTERS, mother), (DAUGHTERS - own, spouse)]
            for role, person in [*links, (HUSBAND, brother), (WIFE, sister), (HUSBAND, son), (WIFE, daughter)]:
                others = [other for other in range(4) if other != role or other >= SONS]
                others += [rng.choice([SONS, DAUGHTERS])] * (rng.random() < 0.25)
                families.append([(role, person), *((other, next(names)) for other in others)])
            self.records = {}
            for family in families:
                rng.shuffle(family)
                self.records |= filed(tuple(tuple(name for at, name in family if at == role) for role in range(4)))
            self.relatives, lookups = follow([self.start], self.words, self.records)
        self.needed = set(map(self.usual_lookup, lookups))

    def usual_lookup(self, lookup: Lookup) -> Lookup:
        """All lookups that show one record count as the husband's. An empty lookup counts as itself."""
        return ("marriage", self.records[lookup][HUSBAND][0]) if lookup in self.records else lookup

    def goal(self) -> str:
        owners = "".join(f"{word}' " if word.endswith("s") else f"{word}'s " for word in [self.start, *self.words[:-1]])
        meanings = [f"{word} = {meaning}." for word, meaning in COMPOUNDS.items() if word in self.words]
        return "\n".join([f"Find: {owners}{self.words[-1]}.", *meanings])

    @command("birth {person}", cost=1, person="seen")
    def birth(self, person: str) -> Outcome:
        """Read the record in which this person is a child."""
        return self.consult(("birth", person), f"{person} has no parents or siblings.")

    @command("marriage {person}", cost=1, person="seen")
    def marriage(self, person: str) -> Outcome:
        """Read the record in which this person is a spouse."""
        return self.consult(("marriage", person), f"{person} has no spouse or children.")

    def consult(self, lookup: Lookup, if_empty: str) -> Outcome:
        record = self.records.get(lookup, NO_RECORD)
        self.consulted.add(self.usual_lookup(lookup))
        self.seen = sorted(set(self.seen).union(*record))
        text = " ".join(f"{role}: {listed(people)}." for role, people in zip(ROLES, record, strict=True))
        return Outcome(text if any(record) else if_empty, len(self.consulted & self.needed) / len(self.needed))

    @command("answer {people}", people="seen")
    def answer(self, people: list[str]) -> Outcome:
        """Name them all, in any order. There is at least one."""
        missing, extra = set(self.relatives) - set(people), set(people) - set(self.relatives)
        if missing or extra:
            return Outcome.lost(f"Names missing: {len(missing)}. Names too many: {len(extra)}. You lose.")
        return Outcome.won("Those are the relatives. You win.")


def solve(opening: str) -> Generator[str, str, None]:
    start, *words = re.split(POSSESSIVE, re.findall(r"Find: ([^.]*)\.", opening)[0])
    known: dict[Lookup, Record] = {}
    relatives, lookups = follow([start], words, known)
    while lacking := [lookup for lookup in lookups if lookup not in known]:
        reply = yield " ".join(lacking[0])
        parts = re.findall(r"(?:Husband|Wife|Sons|Daughters): ([^.]*)\.", reply)
        record = tuple(tuple(re.findall(r"[A-Z]\w+", part)) for part in parts) or NO_RECORD
        known.update({lacking[0]: record, **filed(record)})
        relatives, lookups = follow([start], words, known)
    yield f"answer {' '.join(relatives)}"
