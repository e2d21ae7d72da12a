import re

from gymverse_envs import Levels, Outcome, Task, command


class Afresh(Task):
    """Rules."""

    levels = Levels(ponds=(4, 13), turns=(25, 200))

    def generate(self, rng):
        self.ponds = list("abcdefghijklm"[: self.level.ponds])
        downhill = rng.sample(self.ponds, len(self.ponds))
        self.out = {pond: [low for low in downhill[at + 1 :] if rng.random() < 0.4] for at, pond in enumerate(downhill)}
        self.out[downhill[0]] = self.out[downhill[0]] or downhill[1:2]
        self.possible = [a + b for a in self.ponds for b in self.ponds if a != b]
        self.budget = len(self.ponds) * (len(self.ponds) + 1) // 2

    def goal(self):
        return "The ponds are " + ", ".join(self.ponds) + "."

    def flow(self, pond, shut, reached):
        for low in self.out[pond]:
            if low not in shut and low not in reached:
                reached.append(low)
                self.flow(low, shut, reached)
        return reached

    @command("dye {pond}", cost=1, pond="ponds")
    def dye(self, pond: str):
        """Try one pond."""
        return self.dam(pond, [])

    @command("dam {pond} {shut}", cost=1, pond="ponds", shut="ponds")
    def dam(self, pond: str, shut: list[str]):
        """Try one pond, with the others that you list shut."""
        if pond in shut:
            return Outcome.refused("That pond cannot be shut too.")
        return Outcome("Reached [" + " ".join(sorted(self.flow(pond, shut, []))) + "]")

    @command("draw {pipes}", pipes="possible")
    def draw(self, pipes: list[str]):
        """List the pipes, each as its two ends."""
        if set(pipes) == {pond + low for pond in self.out for low in self.out[pond]}:
            return Outcome.won("Correct.")
        return Outcome.lost("Wrong.")


def solve(opening):
    ponds, pipes = re.search(r"The ponds are (.*)\.", opening)[1].split(", "), []
    for pond in ponds:
        said = yield f"dye {pond}"
        for low in re.search(r"\[(.*)\]", said)[1].split():
            said = yield f"dam {pond} " + " ".join(other for other in ponds if other not in (pond, low))
            if f"[{low}]" in said:
                pipes.append(pond + low)
    yield "draw " + " ".join(pipes)
