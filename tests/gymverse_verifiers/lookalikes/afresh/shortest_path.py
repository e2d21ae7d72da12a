import heapq
import re

from gymverse_envs import Levels, Outcome, Task, command


class Afresh(Task):
    """Rules."""

    levels = Levels(stars=(7, 30), turns=(12, 40))

    def generate(self, rng):
        count = self.level.stars
        self.stars = list(range(count))
        self.holes = [
            {(star + hop) % count: rng.randint(1, 20) for hop in (1, *rng.sample(range(2, 6), 2))}
            for star in self.stars
        ]
        self.cost = [0] + [10**6] * (count - 1)
        for _ in self.stars:
            for star in self.stars:
                for end, fuel in self.holes[star].items():
                    self.cost[end] = min(self.cost[end], self.cost[star] + fuel)
        self.end = sorted(self.stars, key=self.cost.__getitem__)[-3]
        self.budget = sum(cost <= self.cost[self.end] for cost in self.cost)
        self.charted = []

    def goal(self):
        return f"You are at star 0 and must reach star {self.end}."

    @command("survey {star}", cost=1, star="stars")
    def survey(self, star: int):
        """Chart the wormholes that leave a star."""
        self.charted.append(star)
        return Outcome("; ".join(f"star {end} takes {fuel} fuel" for end, fuel in self.holes[star].items()))

    @command("jump {plan}", plan="stars")
    def jump(self, plan: list[int]):
        """List the stars on your way, from the first to the last."""
        at, burnt = 0, 0
        for star in plan[1:]:
            if at not in self.charted or star not in self.holes[at]:
                return Outcome.refused("That wormhole is not charted.")
            at, burnt = star, burnt + self.holes[at][star]
        if at != self.end:
            return Outcome.refused("That does not reach the goal.")
        thorough = all(star in self.charted for star in self.stars if self.cost[star] < self.cost[at])
        return Outcome.won("Well done.") if thorough and burnt == self.cost[at] else Outcome.lost("Not proved best.")


def solve(opening):
    end, heap, done = int(re.search(r"reach star (\d+)", opening)[1]), [(0, [0])], set()
    while heap[0][1][-1] != end:
        burnt, plan = heapq.heappop(heap)
        if plan[-1] not in done:
            done.add(plan[-1])
            for star, fuel in re.findall(r"star (\d+) takes (\d+)", (yield f"survey {plan[-1]}")):
                heapq.heappush(heap, (burnt + int(fuel), [*plan, int(star)]))
    yield "jump " + " ".join(map(str, heap[0][1]))
