"""Automaton: infer which words lead to the same state, and build a model that holds for every word.

The learner keeps words that provably reach different states. The stated depth lets it find them all, and once each
of their extensions matches only one of them, the machine is proved. The generator runs the same deterministic
learner and sets the budget above its count, so every instance can be won. At the higher levels some states lie at the
end of a long chain, where words that are run blindly seldom arrive.
"""

import re
from collections import defaultdict
from collections.abc import Generator
from itertools import product
from math import ceil
from random import Random

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import find_plan

Machine = dict[int, list[int]]  # for each state: its lamp, its next state on a, and its next state on b
COLUMNS = {"a": 1, "b": 2}
PADDING = "abbaababbbaab"


def random_machine(rng: Random, states: int, chain_percent: int) -> Machine:
    """A spanning tree from state 1 makes every state reachable. A chained state can be entered only from the last."""
    machine = {state + 1: [rng.randrange(2), rng.randint(1, states), rng.randint(1, states)] for state in range(states)}
    free: list[tuple[int, int]] = []
    for state in range(1, states):
        free += [(state, column) for column in COLUMNS.values()]
        if chain_percent and rng.randrange(100) < chain_percent:
            parent, column = free.pop(rng.randint(-2, -1))
            for earlier, other in free:
                machine[earlier][other] = (machine[earlier][other] - 1) % state + 1
        else:
            parent, column = free.pop(rng.randrange(len(free)))
        machine[parent][column] = state + 1
    return machine


def tells_apart(machine: Machine, depth: int) -> bool:
    """Whether words of at most this length tell every two states apart."""
    behaviour = dict.fromkeys(machine, "")
    for _ in range(depth + 1):
        behaviour = {state: f"{lamp}{behaviour[a]}{behaviour[b]}" for state, (lamp, a, b) in machine.items()}
    return len(set(behaviour.values())) == len(machine)


class Automaton(Task):
    """A hidden machine has states. Each shows a lamp, 0 or 1, and has one next state for the letter a and one for b.
    Every state can be reached, and any two show different lamps after some word no longer than the stated depth.

    Run words to see the lamps. Then submit a machine that shows the same lamps on every word, and has no more states
    than the hidden one. You may submit only once.
    """

    revision = 2
    levels = Levels(
        states=(2, 3, 4, 5, 5, 6, 7, 8, 9, 10),
        depth=(1, 1, 2, 2, 3, 3, 3, 3, 3, 3),
        least_depth=(0, 1, 2, 2, 2, 2, 2, 3, 3, 3),
        chain_percent=(0, 0, 0, 0, 0, 0, 30, 50, 70, 85),
        spare_percent=(60, 15),
        turns=(12, 85),
    ).up_to(20, states=20, depth=[4] * 5 + [5] * 5, least_depth=4, spare_percent=10, turns=200)

    def generate(self, rng: Random) -> None:
        level = self.level
        self.longest: int = level.states + level.depth
        self.numbers = list(range(level.states + 1))
        self.used: set[tuple[int, str]] = set()
        while True:
            self.machine: Machine = random_machine(rng, level.states, level.chain_percent)
            if tells_apart(self.machine, level.depth) and not tells_apart(self.machine, level.least_depth - 1):
                runs = self.runs_needed()
                self.budget = min(runs + ceil(runs * level.spare_percent / 100), level.turns - 2)
                if runs < level.turns - 2:
                    return

    def runs_needed(self) -> int:
        learner = learn(self.level.states, self.level.depth)
        move, runs = next(learner), 0
        while move.startswith("run"):
            move, runs = learner.send(self.lamps_along(move.split()[1])), runs + 1
        return runs

    def states_along(self, word: str) -> list[int]:
        states = [1]
        for letter in word:
            states.append(self.machine[states[-1]][COLUMNS[letter]])
        return states

    def lamps_along(self, word: str) -> str:
        steps = zip(["start", *word], self.states_along(word), strict=True)
        return ", ".join(f"{step} {self.machine[state][0]}" for step, state in steps)

    def goal(self) -> str:
        return f"States: {len(self.machine)}. Depth: {self.level.depth}. A run has at most {self.longest} letters."

    def random_word(self, rng: Random) -> str:
        return "".join(rng.choices("ab", k=rng.randint(1, self.longest)))

    @command("run {word}", cost=1, word=random_word)
    def run_word(self, word: str) -> Outcome:
        """Run a word such as aba, always from the start state. See the lamp there and after each letter."""
        if not 1 <= len(word) <= self.longest or word.strip("ab"):
            return Outcome.refused(f"Give one word of 1 to {self.longest} letters, each a or b.")
        self.used.update(zip(self.states_along(word)[:-1], word, strict=True))
        return Outcome(self.lamps_along(word), len(self.used) / (2 * len(self.machine)))

    @command("submit {numbers}", numbers="numbers")
    def submit(self, numbers: list[int]) -> Outcome:
        """Give three numbers for each state in turn: its lamp, its next state on a, its next state on b. States are
        numbered from 1, and 1 is the start.
        """
        if len(numbers) % 3 or not 3 <= len(numbers) <= 3 * len(self.machine):
            return Outcome.refused(f"Give three numbers for each state, for 1 to {len(self.machine)} states.")
        hidden, given = self.machine, {at // 3 + 1: numbers[at : at + 3] for at in range(0, len(numbers), 3)}
        if any(lamp not in (0, 1) or a not in given or b not in given for lamp, a, b in given.values()):
            return Outcome.refused(f"A lamp is 0 or 1, and a next state is one of yours, from 1 to {len(given)}.")
        difference = find_plan(
            (1, 1),
            lambda pair: [(letter, (hidden[pair[0]][at], given[pair[1]][at])) for letter, at in COLUMNS.items()],
            lambda pair: hidden[pair[0]][0] != given[pair[1]][0],
        )
        if difference is None:
            return Outcome.won("The machines agree on every word. You win.")
        where = f"after {''.join(difference)}" if difference else "at the start"
        return Outcome.lost(f"The lamps differ {where}. You lose.")


def best_split(candidates: list[str], endings: list[str], lamps: dict[str, int]) -> str:
    """The ending whose known lamps divide the candidates most evenly."""
    shown = {ending: [lamps.get(word + ending) for word in candidates] for ending in endings}
    return max(endings, key=lambda ending: shown[ending].count(0) * shown[ending].count(1))


def learn(states: int, depth: int) -> Generator[str, str, None]:
    endings = ["".join(letters) for size in range(depth + 1) for letters in product("ab", repeat=size)]
    lamps: dict[str, int] = {}
    dark: dict[str, int] = defaultdict(int)  # for each word, a bit for each ending after which the lamp showed 0
    lit: dict[str, int] = defaultdict(int)  # and likewise for 1
    basis = [""]  # words that are known to reach different states
    while True:
        matches = {
            word: [known for known in basis if not (dark[word] & lit[known] or lit[word] & dark[known])]
            for word in map("".join, product(basis, "ab"))
            if word not in basis
        }
        if new := [word for word in matches if not matches[word]]:
            basis.append(new[0])
            continue
        if unsure := [word for word in matches if len(matches[word]) > 1]:
            trial = unsure[0] + best_split(matches[unsure[0]], endings, lamps)
        elif len(basis) < states:  # some match is false: prefer trials that can be compared, on little-known words
            _, _, trial = min(
                (matches[word][0] + ending not in lamps, (dark[word] | lit[word]).bit_count(), word + ending)
                for word, ending in product(matches, endings[-(2**depth) :])
                if word + ending not in lamps
            )
        else:
            break
        trial = (trial + PADDING)[: states + depth]
        reply = yield f"run {trial}"
        for end, lamp in enumerate(map(int, re.findall(r"(?:start|a|b) ([01])", reply)[: len(trial) + 1])):
            lamps[trial[:end]] = lamp
            for cut in range(max(0, end - depth), end + 1):
                (lit if lamp else dark)[trial[:cut]] |= 1 << endings.index(trial[cut:end])
    number = {word: index for index, word in enumerate(basis, 1)}
    number |= {word: number[candidates[0]] for word, candidates in matches.items()}
    yield "submit " + " ".join(f"{lamps[word]} {number[word + 'a']} {number[word + 'b']}" for word in basis)


def solve(opening: str) -> Generator[str, str, None]:
    states, depth = re.findall(r"States: (\d+)\. Depth: (\d+)", opening)[0]
    yield from learn(int(states), int(depth))
