"""HornProof: chain backwards from a goal, drop rules that cannot work, then derive forwards.

The budget covers every fact that a careful prover might look up, in any order. It does not cover the decoys, which
hang from rules that visibly need a false fact.
"""

import re
from collections.abc import Generator
from random import Random

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import labels


class HornProof(Task):
    """Derive the goal. A rule such as "7: p & q -> r" makes r true once p and q are true. Look a fact up to see the
    rules that lead to it. A false fact never becomes true, and some facts cannot be derived.
    """

    levels = Levels(
        steps=(2, 3, 4, 5, 7, 9, 11, 14, 17, 20),
        dead_ends=(0, 1, 2, 3, 5, 7, 10, 13, 17, 22),
        decoys=(1, 12),
        premises=(2, 2, 2, 2, 2, 3, 3, 3, 3, 3),
        given=(2, 8),
        turns=(6, 9, 13, 16, 23, 30, 38, 48, 59, 70),
    )

    def generate(self, rng: Random) -> None:
        level = self.level
        sizes = level.steps, level.dead_ends, 2 * level.decoys, level.given, 1 + level.given // 3
        names = iter(labels(rng, sum(sizes)))
        self.proof, dead, decoys, given, false = ([next(names) for _ in range(size)] for size in sizes)
        self.target, self.given, self.false = self.proof[0], sorted(given), sorted(false)

        # The proof is a tree. Each of its facts hangs from a recent one, which makes it deep.
        needs: dict[str, list[str]] = {fact: [] for fact in self.proof}
        for index, fact in enumerate(self.proof[1:], 1):
            has_room = [parent for parent in self.proof[:index] if len(needs[parent]) < level.premises]
            needs[rng.choice(has_room[-3:])].append(fact)
        rules = list(needs.items())
        for index, fact in enumerate(dead):
            parent = rng.choice(self.proof + dead[:index])
            rules.append((parent, [fact]))
            if rng.random() < 0.3:
                rules.append((fact, [parent]))  # a circle
        for first, second in zip(decoys[::2], decoys[1::2], strict=True):
            rules += [(rng.choice(self.proof + dead), [first, rng.choice(false)]), (first, [second])]
        for _, premises in rules:
            premises += rng.sample(given, max(0, rng.randint(1, level.premises) - len(premises)))
            rng.shuffle(premises)

        self.rules = dict(enumerate(rng.sample(rules, len(rules)), 1))
        self.budget = len(self.proof) + len(dead)
        self.true = set(given)
        self.mentioned = sorted([self.target, *given, *false])
        self.seen_rules: list[int] = []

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
        if missing := [fact for fact in premises if fact not in self.true]:
            return Outcome.refused(f"Rule {rule} needs {' and '.join(missing)} to be true first.")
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
