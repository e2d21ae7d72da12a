"""StableMatching: keep a tentative assignment, and revise it along chains of rejections.

Deferred acceptance always ends in a stable matching. With n workers and P proposals it asks P questions of workers
and P - n of firms, and P is the same in whatever order the free workers are taken. Rankings are drawn until P lies in
the level's band, and the budget covers the top of that band, so every correct run fits it without luck.

In a small market the workers' rankings alone would often point to the answer. There, the firms' rankings are one of
several rival sets, drawn alike for the same workers, and no matching is stable under two of them. A player who asks
no firm therefore wins at most one time in that many.
"""

import re
from collections.abc import Generator, Sequence
from random import Random

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import first_names

DRAWS_PER_RIVAL = 12  # the draws allowed for each rival after the first, before the workers' rankings are given up


class StableMatching(Task):
    """Pair each worker with a different firm. Every worker ranks all firms and every firm ranks all workers, in secret
    and without ties. A matching is stable if no worker and firm both prefer each other to their own partners. The
    budget is too small to learn every ranking. You may give a matching only once: any stable one wins, and any other
    loses.
    """

    revision = 2
    levels = Levels(
        workers=(4, 5, 6, 7, 8, 9, 10, 11, 12, 14),
        fewest_proposals=(6, 9, 12, 15, 18, 22, 26, 30, 35, 42),
        most_proposals=(7, 10, 14, 17, 21, 25, 30, 35, 41, 50),
        displacements=(1, 1, 2, 3, 4, 5, 6, 7, 8, 10),
        spare=(2, 2, 2, 1, 1, 1, 0, 0, 0, 0),
        rivals=(4, 5, 1, 1, 1, 1, 1, 1, 1, 1),
        turns=(16, 21, 28, 32, 39, 47, 55, 64, 76, 92),
    ).up_to(20, workers=30, fewest_proposals=135, most_proposals=155, displacements=40, turns=290)

    def generate(self, rng: Random) -> None:
        level = self.level
        self.workers = first_names(rng, level.workers)
        self.firms = [f"F{number}" for number in range(1, level.workers + 1)]
        while len(markets := self.draw_markets(rng)) < level.rivals:
            pass
        self.rankings: dict[str, list[str]] = rng.choice(markets)
        self.proposals, _ = self.deferred_acceptance()
        self.named = dict.fromkeys(self.workers, 0)
        self.budget = 2 * level.most_proposals - level.workers + level.spare

    def draw_markets(self, rng: Random) -> list[dict[str, list[str]]]:
        """Up to `rivals` markets that suit the level, differ only in the firms' rankings, and share no answer."""
        level = self.level
        wishes = {worker: rng.sample(self.firms, level.workers) for worker in self.workers}
        markets: dict[tuple[str, ...], dict[str, list[str]]] = {}
        for _ in range(1 + DRAWS_PER_RIVAL * (level.rivals - 1)):
            self.rankings = wishes | {firm: rng.sample(self.workers, level.workers) for firm in self.firms}
            proposals, displacements = self.deferred_acceptance()
            in_band = level.fewest_proposals <= sum(proposals.values()) <= level.most_proposals
            if not in_band or displacements < level.displacements or self.blocking_pair(self.firms) is None:
                continue
            matching = tuple(wishes[worker][made - 1] for worker, made in proposals.items())
            if level.rivals == 1 or self.is_the_only_stable(matching):
                markets.setdefault(matching, self.rankings)
            if len(markets) == level.rivals:
                break
        return list(markets.values())

    def deferred_acceptance(self, side: Sequence[str] = ()) -> tuple[dict[str, int], int]:
        """How many proposals each worker makes (or each of `side`), and how often one who is held is displaced."""
        proposals = dict.fromkeys(side or self.workers, 0)
        holders: dict[str, str] = {}
        displacements = 0
        free = list(proposals)[::-1]
        while free:
            suitor = free.pop()
            judge = self.rankings[suitor][proposals[suitor]]
            proposals[suitor] += 1
            if judge not in holders:
                holders[judge] = suitor
            elif self.likes_better(judge, suitor, holders[judge]):
                free.append(holders[judge])
                holders[judge] = suitor
                displacements += 1
            else:
                free.append(suitor)
        return proposals, displacements

    def is_the_only_stable(self, best_for_workers: Sequence[str]) -> bool:
        """The workers' best stable matching is the only one if it is the firms' best too."""
        proposals, _ = self.deferred_acceptance(self.firms)
        return [self.rankings[firm][proposals[firm] - 1] for firm in best_for_workers] == self.workers

    def likes_better(self, judge: str, first: str, second: str) -> bool:
        return self.rankings[judge].index(first) < self.rankings[judge].index(second)

    def blocking_pair(self, firms: Sequence[str]) -> tuple[str, str] | None:
        """A worker and a firm who prefer each other to their partners, when the workers get these firms in order."""
        holders = dict(zip(firms, self.workers, strict=True))
        for own_firm, worker in holders.items():
            ranking = self.rankings[worker]
            for firm in ranking[: ranking.index(own_firm)]:
                if self.likes_better(firm, worker, holders[firm]):
                    return worker, firm
        return None

    def goal(self) -> str:
        return f"Workers: {' '.join(self.workers)}.\nFirms: {' '.join(self.firms)}."

    def share_revealed(self) -> float:
        revealed = sum(min(self.named[worker], needed) for worker, needed in self.proposals.items())
        return revealed / sum(self.proposals.values())

    @command("next {worker}", cost=1, worker="workers")
    def next(self, worker: str) -> Outcome:
        """Hear the best firm that this worker has not yet named, while there is one."""
        if self.named[worker] == len(self.firms):
            return Outcome.refused(f"{worker} has named every firm. Ask someone else, or give a matching.")
        firm = self.rankings[worker][self.named[worker]]
        self.named[worker] += 1
        return Outcome(f"Choice {self.named[worker]} of {worker} is {firm}.", self.share_revealed())

    @command("prefers {firm} {first} {second}", cost=1, firm="firms", first="workers", second="workers")
    def prefers(self, firm: str, first: str, second: str) -> Outcome:
        """Learn which of two different workers a firm prefers."""
        if first == second:
            return Outcome.refused("Name two different workers.")
        better, worse = sorted((first, second), key=self.rankings[firm].index)
        return Outcome(f"{firm} prefers {better} to {worse}.", self.share_revealed())

    @command("match {firms}", firms="firms")
    def match(self, firms: list[str]) -> Outcome:
        """Give one firm for each worker, in the order in which the workers are listed."""
        if sorted(firms) != sorted(self.firms):
            return Outcome.refused(f"Name each firm exactly once, in the order of {' '.join(self.workers)}.")
        if pair := self.blocking_pair(firms):
            return Outcome.lost(f"{pair[0]} and {pair[1]} prefer each other to their partners. You lose.")
        return Outcome.won("The matching is stable. You win.")


def solve(opening: str) -> Generator[str, str, None]:
    workers = re.findall(r"Workers: ([\w ]+)\.", opening)[0].split()
    holders: dict[str, str] = {}
    free = workers[::-1]
    while free:
        worker = free.pop()
        reply = yield f"next {worker}"
        firm = re.findall(r"Choice \d+ of \w+ is (\w+)\.", reply)[0]
        if firm in holders:
            reply = yield f"prefers {firm} {worker} {holders[firm]}"
            worker, rejected = re.findall(r"prefers (\w+) to (\w+)\.", reply)[0]
            free.append(rejected)
        holders[firm] = worker
    firm_of = {worker: firm for firm, worker in holders.items()}
    yield f"match {' '.join(firm_of[worker] for worker in workers)}"
