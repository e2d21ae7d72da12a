"""HornProof: chain backwards from a goal, drop rules that cannot work, then derive forwards.

The budget covers every fact that a careful prover might look up, in any order. It does not cover the decoys, which
are rules that visibly need a false fact. All the rules for a fact have the same length. Half of the decoys have as many
new premises as a useful rule, and the others as many true ones, so neither count picks it out. Only a lookup tells a
dead end from the proof. Rules cannot be tried out, since a wrong one loses.
"""

import re
from collections.abc import Generator, Iterator
from itertools import count
from random import Random

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import labels

Rule = tuple[int, list[int]]  # a result and its premises, before the facts have names


class HornProof(Task):
    """Derive the goal. A rule such as "7: p & q -> r" makes r true once p and q are true. Look a fact up to see the
    rules that lead to it. A false fact never becomes true, and some facts cannot be derived. You lose if you apply a
    rule before all its premises are true.
    """

    revision = 2
    levels = Levels(
        steps=(3, 4, 6, 7, 9, 11, 13, 16, 19, 22),
        dead_ends=(0, 0, 1, 2, 2, 3, 4, 5, 6, 8),
        premises=(2, 2, 2, 2, 2, 3, 3, 3, 3, 3),
        given=(2, 8),
        false=(6, 6, 7, 8, 11, 14, 18, 22, 26, 30),
        stray_rules=(0, 1, 2, 2, 2, 2, 2, 2, 2, 2),  # for each fact that only decoys lead to
        turns=(8, 11, 18, 24, 28, 41, 50, 62, 73, 90),
    ).up_to(20, steps=52, dead_ends=28, given=14, false=70, turns=250)

    def generate(self, rng: Random) -> None:
        level, fresh = self.level, count()
        given, false = ([next(fresh) for _ in range(size)] for size in (level.given, level.false))
        proof, side, rules = self.draw_search(rng, fresh)

        strays, padded = list(false), []
        for fact in proof + side:
            bodies = [premises for result, premises in rules if result == fact]
            width = max(map(len, bodies), default=0)
            length = max(width + 1, rng.randint(1, level.premises))
            decoys = 6 if fact == proof[0] else 2 if width else 1
            for index, culprit in enumerate(rng.sample(false, decoys)):
                lures = [next(fresh) for _ in range(width - index % 2)]
                strays += lures
                bodies.append([culprit, *lures])
            padded += [(fact, body + rng.sample(given, length - len(body))) for body in bodies]
        for fact in strays * level.stray_rules:  # these lead only to one another, so none can be derived
            padded.append((fact, [other for other in rng.sample(strays, 3) if other != fact][:2]))

        names = labels(rng, next(fresh))
        self.rules = {
            number: (names[result], [names[fact] for fact in rng.sample(premises, len(premises))])
            for number, (result, premises) in enumerate(rng.sample(padded, len(padded)), 1)
        }
        self.proof = [names[fact] for fact in proof]
        self.target = self.proof[0]
        self.given, self.false = (sorted(names[fact] for fact in facts) for facts in (given, false))
        self.budget = len(proof) + len(side)
        self.true = set(self.given)
        self.mentioned = sorted([self.target, *self.given, *self.false])
        self.seen_rules: list[int] = []

    def draw_search(self, rng: Random, fresh: Iterator[int]) -> tuple[list[int], list[int], list[Rule]]:
        """The proof's facts, those of the dead ends, and the rules that need no false fact, less the given premises."""
        level = self.level
        proof = [next(fresh)]
        leaves, forks = list(proof), {}
        while room := level.steps - len(proof):
            parent = rng.choice(leaves[-3:])  # a recent one, which makes the tree deep
            leaves.remove(parent)
            forks[parent] = [next(fresh) for _ in range(min(room, rng.randint(2, level.premises)))]
            proof += forks[parent]
            leaves += forks[parent]

        rules = list(forks.items())
        widths = {fact: len(premises) for fact, premises in rules}
        side: list[int] = []
        stuck: dict[int, int] = {}  # each fact that spoils a dead end, and the result of the rule that it spoils
        for _ in range(level.dead_ends):
            parent = rng.choice([*forks, *stuck])
            premises = [next(fresh) for _ in range(widths.setdefault(parent, rng.randint(2, level.premises)))]
            rules.append((parent, premises))
            side += premises
            stuck[premises[0]] = parent
            leaves += premises[1:]
        rules += [(fact, [parent]) for fact, parent in stuck.items() if fact not in widths and rng.random() < 0.3]
        return proof, side, rules + [(fact, []) for fact in leaves]

    def goal(self) -> str:
        return f"True: {' '.join(self.given)}. False: {' '.join(self.false)}. Goal: {self.target}."

    @command("lookup {fact}", cost=1, fact="mentioned")
    def lookup(self, fact: str) -> Outcome:
        """See the rules that lead to a fact."""
        found = {number: premises for number, (result, premises) in self.rules.items() if result == fact}
        self.seen_rules = sorted({*self.seen_rules, *found})
        self.mentioned = sorted(set(self.mentioned).union(*found.values()))
        lines = [f"{number}: {' & '.join(premises)} -> {fact}" for number, premises in found.items()]
        return Outcome("\n".join(lines) or f"No rule leads to {fact}.", self.progress())

    @command("apply {rule}", rule="seen_rules")
    def apply(self, rule: int) -> Outcome:
        """Use a rule that you have seen, by its number."""
        result, premises = self.rules[rule]
        if not self.true.issuperset(premises):
            return Outcome.lost(f"Not all the premises of rule {rule} are true. You lose.", self.progress())
        self.true.add(result)
        if result == self.target:
            return Outcome.won(f"{result} is true. You win.")
        return Outcome(f"{result} is true.", self.progress())

    def progress(self) -> float:
        looked_up = {self.rules[number][0] for number in self.seen_rules}
        return sum((fact in looked_up) + (fact in self.true) for fact in self.proof) / (2 * len(self.proof))


def solve(opening: str) -> Generator[str, str, None]:
    given, false, target = re.findall(r"True: (.*)\. False: (.*)\. Goal: (\w+)", opening)[0]
    true, hopeless = set(given.split()), set(false.split())

    def prove(fact: str) -> Generator[str, str, bool]:
        if fact in true or fact in hopeless:
            return fact in true
        hopeless.add(fact)  # while it is being proved, a rule that needs it goes in a circle
        reply = yield f"lookup {fact}"
        for number, listed in re.findall(r"(\d+): (.*) ->", reply):
            premises = listed.split(" & ")
            if hopeless.intersection(premises):
                continue
            for premise in premises:
                if not (yield from prove(premise)):
                    break
            else:
                yield f"apply {number}"
                hopeless.remove(fact)
                true.add(fact)
                return True
        return False

    yield from prove(target)
