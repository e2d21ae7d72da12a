import re
from itertools import combinations

from gymverse_envs import Levels, Outcome, Task, command


class Afresh(Task):
    """Rules."""

    levels = Levels(levers=(4, 13), turns=(8, 18))

    def generate(self, rng):
        self.levers = list(range(1, self.level.levers + 1))
        self.chains = {lever: set(rng.sample(range(1, len(self.levers) + 3), 3)) for lever in self.levers}
        self.ajar = set()
        while not self.ajar:
            for lever in rng.sample(self.levers, 3):
                self.ajar ^= self.chains[lever]
        self.budget = len(self.levers)

    def goal(self):
        return f"There are {len(self.levers)} levers."

    def opening(self):
        return f"Gates to go: {sorted(self.ajar)}"

    @command("pull {lever}", cost=1, lever="levers")
    def pull(self, lever: int):
        """Pull one lever."""
        self.ajar.symmetric_difference_update(self.chains[lever])
        return Outcome(self.opening()) if self.ajar else Outcome.won("Done.")

    @command("heave {chosen}", chosen="levers")
    def heave(self, chosen: list[int]):
        """Pull several levers, as your last move."""
        for lever in set(chosen):
            self.pull(lever)
        return Outcome.lost(self.opening()) if self.ajar else Outcome.won("Done.")


def solve(opening):
    def read(text):
        return sum(2 ** int(gate) for gate in re.search(r"\[(.*)\]", text)[1].split(","))

    states = [read(opening)]
    for lever in range(1, int(re.search(r"There are (\d+)", opening)[1]) + 1):
        states.append(read((yield f"pull {lever}")))
    for size in range(1, len(states)):
        for chosen in combinations(range(1, len(states)), size):
            state = states[-1]
            for lever in chosen:
                state ^= states[lever] ^ states[lever - 1]
            if not state:
                yield "heave " + " ".join(map(str, chosen))
