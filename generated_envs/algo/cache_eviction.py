"""CacheEviction: keep the pages that are needed soonest.

Every instance can be won: the budget is the misses of Belady's rule, which evicts the page whose next use is latest
and is optimal however ties are broken. Every kind of job occurs within any look-ahead, so each page's next use is
visible unless the queue ends first, and the rule can be followed from the text alone.
"""

import re
from collections.abc import Callable, Generator
from random import Random

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import labels

Pages = list[str]
Policy = Callable[[Pages, int], str]  # given the pages that may go, oldest first, and the current job's place


def used_latest(pages: Pages, jobs: list[Pages]) -> str:
    """The page whose first use in these jobs is latest. No use counts as latest of all."""
    return max(pages, key=lambda page: next((place for place, job in enumerate(jobs) if page in job), len(jobs)))


def count_misses(start: Pages, jobs: list[Pages], policy: Policy, limit: int) -> int:
    """The misses of a policy, counted only until they exceed the limit."""
    cache, misses = list(start), 0
    for place, job in enumerate(jobs):
        for page in job:
            if page not in cache:
                misses += 1
                if misses > limit:
                    return misses
                cache.remove(policy([other for other in cache if other not in job], place))
                cache.append(page)
    return misses


class CacheEviction(Task):
    """Jobs run in a fixed order, and a job runs by itself as soon as all its pages are in the cache, which is always
    full. When a page is missing, evict a page that the current job does not need, and the first missing page is
    loaded in its place. You see only the next few jobs of the queue.

    Finish every job to win. You lose if a page is missing when the budget is 0, or if the turns run out. The budget
    is the fewest evictions that can finish the queue.
    """

    levels = Levels(
        slots=(3, 3, 4, 4, 5, 5, 6, 7, 7, 8),
        pages=(5, 6, 7, 8, 9, 10, 12, 13, 15, 16),
        kinds=(5, 6, 7, 7, 8, 9, 10, 11, 12, 12),
        pages_per_job=(1, 1, 1, 2, 2, 2, 3, 3, 3, 3),
        jobs=(16, 70),
        look_ahead=(8, 10, 12, 13, 15, 17, 19, 21, 23, 24),
        lucky_players=(2, 2, 0, 0, 0, 0, 0, 0, 0, 0),  # the most of 20 random players that may meet the budget
        turns=(12, 17, 20, 32, 36, 44, 64, 70, 86, 100),
    )

    def generate(self, rng: Random) -> None:
        self.pages = sorted(labels(rng, self.level.pages))
        self.jobs_run = 0
        while True:
            self.table = self.random_table(rng)
            self.queue = self.random_queue(rng)
            self.cache = sorted(rng.sample(self.pages, self.level.slots))
            if self.missing() and (fewest := self.fair_budget(rng)):
                self.budget = fewest
                return

    def random_table(self, rng: Random) -> dict[str, Pages]:
        """Different kinds of job that between them need every page."""
        level = self.level
        while True:
            dealt = rng.sample(self.pages, len(self.pages))
            jobs = [dealt[kind :: level.kinds] for kind in range(level.kinds)]
            for job in jobs:
                job += rng.sample([page for page in self.pages if page not in job], level.pages_per_job - len(job))
            if len({frozenset(job) for job in jobs}) == level.kinds:
                return {f"J{number}": sorted(job) for number, job in enumerate(jobs, 1)}

    def random_queue(self, rng: Random) -> list[str]:
        """Random jobs, except that a kind is forced at its deadline. No two deadlines are ever the same."""
        kinds, window = list(self.table), self.level.look_ahead
        deadlines = dict(zip(kinds, rng.sample(range(window), len(kinds)), strict=True))
        queue = []
        for place in range(self.level.jobs):
            chosen = rng.choice([kind for kind in kinds if deadlines[kind] == place] or kinds)
            deadlines[chosen] = place + window
            queue.append(chosen)
        return queue

    def fair_budget(self, rng: Random) -> int | None:
        """The fewest misses, or None if they leave too few turns or can be matched without looking ahead."""
        jobs, most = [self.table[kind] for kind in self.queue], self.level.turns - 5
        fewest = count_misses(self.cache, jobs, lambda pages, place: used_latest(pages, jobs[place + 1 :]), most)

        def suffices(policy: Policy) -> bool:
            return count_misses(self.cache, jobs, policy, fewest) <= fewest

        habits: list[Policy] = [
            lambda pages, place: used_latest(pages, jobs[:place][::-1]),  # least recently used
            lambda pages, _: pages[0],  # first in, first out
            lambda pages, _: min(pages),  # first listed
        ]
        if fewest > most or any(map(suffices, habits)):
            return None
        lucky = sum(suffices(lambda pages, _: rng.choice(pages)) for _ in range(20))
        return fewest if lucky <= self.level.lucky_players else None

    def needed(self) -> Pages:
        return self.table[self.queue[self.jobs_run]]

    def missing(self) -> Pages:
        return [page for page in self.needed() if page not in self.cache]

    def goal(self) -> str:
        lines = [f"Every kind of job occurs in any {self.level.look_ahead} jobs in a row. The pages that each needs:"]
        return "\n".join(lines + [f"{kind}: {' '.join(pages)}" for kind, pages in self.table.items()])

    def opening(self) -> str:
        current, *later = self.queue[self.jobs_run :]
        return (
            f"Cache: {' '.join(self.cache)}. Current job: {current}, missing {' '.join(self.missing())}. "
            f"Next: {' '.join(later[: self.level.look_ahead]) or 'none'}. Jobs left: {1 + len(later)}."
        )

    def random_cached(self, rng: Random) -> str:
        return rng.choice(self.cache)

    @command("evict {page}", cost=1, page=random_cached)
    def evict(self, page: str) -> Outcome:
        """Replace a cached page with the missing one. Jobs then run up to the next miss."""
        spare = [other for other in self.cache if other not in self.needed()]
        if page not in spare:
            return Outcome.refused(f"Evict a cached page that the current job does not need: {' '.join(spare)}.")
        loaded, before = self.missing()[0], self.jobs_run
        self.cache = sorted(loaded if other == page else other for other in self.cache)
        while self.jobs_run < len(self.queue) and not self.missing():
            self.jobs_run += 1
        ran = self.jobs_run - before
        news = f"Loaded {loaded} for {page}. {ran} {'job' if ran == 1 else 'jobs'} ran."
        if self.jobs_run == len(self.queue):
            return Outcome.won(f"{news} Every job is finished. You win.")
        progress = self.jobs_run / len(self.queue)
        if self.budget == 1:  # the core takes the cost after this returns
            return Outcome.lost(f"{news} Page {self.missing()[0]} is missing, with no budget left. You lose.", progress)
        return Outcome(f"{news} {self.opening()}", progress)

    @command("uses {page}", page="pages")
    def uses(self, page: str) -> Outcome:
        """List the kinds of job that need a page. This only takes a turn."""
        kinds = ", ".join(kind for kind, pages in self.table.items() if page in pages)
        return Outcome(f"{page} is needed by {kinds}.", self.jobs_run / len(self.queue))


def solve(opening: str) -> Generator[str, str, None]:
    table = {kind: pages.split() for kind, pages in re.findall(r"^(J\d+): ([a-z ]+)", opening, re.MULTILINE)}
    view = opening
    while status := re.search(r"Cache: ([a-z ]+)\. Current job: (J\d+), missing [a-z ]+\. Next: ([^.]+)\.", view):
        cache, current, upcoming = status.groups()
        spare = [page for page in cache.split() if page not in table[current]]
        jobs = [table[kind] for kind in upcoming.split() if kind in table]
        view = yield f"evict {used_latest(spare, jobs)}"
