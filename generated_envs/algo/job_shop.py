"""JobShop: commit scarce workers to jobs so that every chain of work ends in time.

The deadline is the length of the schedule that `plan` finds from the printed table alone, and the solver finds the
same one. Each of its jobs starts at time 0 or when another finishes, so it can be played in at most two turns per job.

An instance is kept only if many dispatchers that never plan all miss the deadline. Most try jobs and workers in a
random order, which says nothing of names or places, so no fixed choice by place is favoured. Two go by duration, and at
the higher levels some follow the longest chain and spare the busiest workers.
"""

import re
from collections import Counter
from collections.abc import Generator, Iterator
from graphlib import TopologicalSorter
from random import Random
from typing import NamedTuple

from gymverse_envs import Levels, Outcome, Task, command
from gymverse_envs.toolkit import first_names, listed


class Job(NamedTuple):
    duration: int
    workers: tuple[str, ...]
    after: tuple[str, ...] = ()


class JobShop(Task):
    """Finish every job at or before the deadline. Each job takes a set time, needs one of the workers listed for it,
    and may start only when all the jobs it comes after are finished. A worker does one job at a time, and a started
    job cannot be stopped or moved. Time passes only when you wait, which moves the clock to the next moment a job
    finishes. You may leave workers idle. You lose if the clock passes the deadline.
    """

    revision = 2
    levels = Levels(
        jobs=(6, 7, 8, 9, 12, 15, 18, 22, 26, 30),
        workers=(2, 2, 2, 3, 3, 3, 4, 4, 5, 5),
        longest=(6, 9),
        layers=(2, 2, 3, 3, 4, 4, 4, 5, 5, 6),
        prerequisites=(1, 3),
        one_worker_percent=(25, 60),
        blind_rivals=(10, 10, 22, 22, 22, 22, 24, 16, 12, 8),
        greedy_rivals=(0, 0, 0, 0, 1, 1, 2, 3, 4, 6),
        turns=(15, 18, 21, 24, 30, 37, 44, 52, 61, 70),
    ).up_to(20, jobs=70, workers=8, longest=19, layers=8, greedy_rivals=16, turns=155)

    def generate(self, rng: Random) -> None:
        self.workers = sorted(name.lower() for name in first_names(rng, self.level.workers))
        while True:
            self.jobs = self.draw_jobs(rng)
            self.deadline, _ = plan(self.jobs)
            if not any(self.rival_results(rng)):
                break
        self.clock = 0
        self.started: dict[str, tuple[str, int]] = {}  # Each job's worker and finishing time.

    def rival_results(self, rng: Random) -> Iterator[bool]:
        """Whether each of the dispatchers meets the deadline."""
        jobs, backwards = self.jobs, last_first(self.jobs)
        for rival in range(self.level.greedy_rivals):
            yield dispatch(jobs, by_urgency(jobs, backwards, rng, noise=rival % 3), self.deadline, None)
        for sign in (1, -1, *[0] * self.level.blind_rivals):
            rank = {name: sign * job.duration + rng.random() for name, job in jobs.items()}
            yield dispatch(jobs, sorted(jobs, key=rank.__getitem__), self.deadline, rng)

    def draw_jobs(self, rng: Random) -> dict[str, Job]:
        """Jobs lie in layers, and each comes after one of the layer before and perhaps other earlier ones."""
        total = self.level.jobs
        names = [f"j{number}" for number in range(1, total + 1)]
        layer_of = {name: index * self.level.layers // total for index, name in enumerate(rng.sample(names, total))}
        owners = rng.sample((self.workers * total)[:total], total)
        exclusive = rng.sample(names, round(total * self.level.one_worker_percent / 100))
        jobs = {}
        for name, owner in zip(names, owners, strict=True):
            able = [owner]
            if name not in exclusive:
                able.append(rng.choice([worker for worker in self.workers if worker != owner]))
            after: list[str] = []
            if earlier := [other for other in names if layer_of[other] < layer_of[name]]:
                after.append(rng.choice([other for other in earlier if layer_of[other] == layer_of[name] - 1]))
                after += rng.choices(earlier, k=rng.randrange(self.level.prerequisites))
            needs = tuple(other for other in earlier if other in after)
            jobs[name] = Job(rng.randint(1, self.level.longest), tuple(sorted(able)), needs)
        return jobs

    def goal(self) -> str:
        lines = [f"Deadline: {self.deadline}. Workers: {listed(self.workers)}."]
        for name, job in self.jobs.items():
            after = f", after {' '.join(job.after)}" if job.after else ""
            lines.append(f"{name}: takes {job.duration}, by {' or '.join(job.workers)}{after}.")
        return "\n".join(lines)

    def opening(self) -> str:
        running = self.running_jobs()
        busy = [f"{name} ({worker}, until {end})" for name, (worker, end) in running.items()]
        free = [worker for worker in self.workers if all(worker != other for other, _ in running.values())]
        ready = [name for name in self.jobs if name not in self.started and not self.unmet(name)]
        workers = f"Running: {listed(busy)}. Free workers: {listed(free)}."
        return f"Clock: {self.clock}. {workers} Ready jobs: {listed(ready)}."

    def running_jobs(self) -> dict[str, tuple[str, int]]:
        return {name: (worker, end) for name, (worker, end) in self.started.items() if end > self.clock}

    def is_finished(self, job: str) -> bool:
        return job in self.started and self.started[job][1] <= self.clock

    def unmet(self, job: str) -> list[str]:
        return [other for other in self.jobs[job].after if not self.is_finished(other)]

    def announce(self, news: str) -> Outcome:
        work_done = sum(job.duration for name, job in self.jobs.items() if self.is_finished(name))
        return Outcome(f"{news} {self.opening()}", work_done / sum(job.duration for job in self.jobs.values()))

    @command("start {job} {worker}", job="jobs", worker="workers")
    def start(self, job: str, worker: str) -> Outcome:
        """Have a free worker start a ready job now."""
        if job in self.started:
            return Outcome.refused(f"{job} has already started. Start a ready job, or wait. {self.opening()}")
        if unmet := self.unmet(job):
            return Outcome.refused(f"{job} can start only after you finish {listed(unmet)}.")
        if worker not in self.jobs[job].workers:
            return Outcome.refused(f"Only {' or '.join(self.jobs[job].workers)} can do {job}.")
        for other, end in self.running_jobs().values():
            if other == worker:
                return Outcome.refused(f"{worker} is busy until {end}. Use a free worker, or wait.")
        self.started[job] = worker, self.clock + self.jobs[job].duration
        return self.announce(f"{worker} starts {job}.")

    @command("wait")
    def wait(self) -> Outcome:
        """Move the clock to the next moment a job finishes. Some job must be running."""
        running = self.running_jobs()
        if not running:
            return Outcome.refused("Nothing is running. Start a ready job first.")
        self.clock = min(end for _, end in running.values())
        if self.clock > self.deadline:
            return Outcome.lost(f"The clock reaches {self.clock}, past the deadline of {self.deadline}. You lose.")
        if all(map(self.is_finished, self.jobs)):
            return Outcome.won(f"Every job is finished at {self.clock}. You win.")
        return self.announce(f"Finished: {listed(job for job in running if self.is_finished(job))}.")


def last_first(jobs: dict[str, Job]) -> list[str]:
    """An order in which every job comes before its prerequisites."""
    return list(TopologicalSorter({name: job.after for name, job in jobs.items()}).static_order())[::-1]


def by_urgency(jobs: dict[str, Job], backwards: list[str], rng: Random, noise: float) -> list[str]:
    """The jobs, longest remaining chain first. Noisy durations stay positive, so prerequisites still come first."""
    tail = dict.fromkeys(jobs, 0.0)
    for name in backwards:
        tail[name] += jobs[name].duration * (1 + noise * rng.random())
        for earlier in jobs[name].after:
            tail[earlier] = max(tail[earlier], tail[name])
    return sorted(jobs, key=tail.__getitem__, reverse=True)


def dispatch(jobs: dict[str, Job], order: list[str], deadline: int, blind: Random | None) -> bool:
    """Whether starting jobs as soon as possible, in this order, meets the deadline.

    A blind dispatcher takes any free worker. Another takes the one with the least work that nobody else can do, and
    never one who would then have no time for that work.
    """
    clock = 0
    ends: dict[str, int] = {}
    free_at: Counter[str] = Counter()
    own_work: Counter[str] = Counter()
    for duration, able, _ in jobs.values():
        own_work[able[0]] += duration * (len(able) == 1)
    while waiting := [name for name in order if name not in ends]:
        for name in waiting:
            duration, able, after = jobs[name]
            if any(other not in ends or ends[other] > clock for other in after):
                continue
            free = [worker for worker in able if free_at[worker] <= clock]
            if not blind and len(able) > 1:
                free = [worker for worker in free if clock + duration + own_work[worker] <= deadline]
            if free:
                worker = blind.choice(free) if blind else min(free, key=own_work.__getitem__)
                ends[name] = free_at[worker] = clock + duration
                own_work[worker] -= duration * (len(able) == 1)
        clock = min((end for end in ends.values() if end > clock), default=deadline + 1)
        if clock > deadline:
            return False
    return max(ends.values()) <= deadline


def plan(jobs: dict[str, Job]) -> tuple[int, list[tuple[int, str, str]]]:
    """The best of several passes that put each job in an early gap: its length, and each (start, job, worker)."""
    rng, backwards, schedules = Random(0), last_first(jobs), []
    workers = sorted({worker for job in jobs.values() for worker in job.workers})
    for attempt in range(min(40, 3 * len(jobs) // 2)):
        busy = dict.fromkeys(workers, 0)  # A bit for each unit of time.
        reluctance = {worker: attempt % 4 * rng.random() for worker in workers}
        ends: dict[str, int] = {}
        starts = []
        for name in by_urgency(jobs, backwards, rng, noise=attempt % 5):
            duration, able, after = jobs[name]
            block, release, offers = (1 << duration) - 1, max(map(ends.__getitem__, after), default=0), []
            for worker in able:
                begin = release
                while clash := (busy[worker] >> begin) & block:
                    begin += clash.bit_length()
                offers.append((begin + reluctance[worker], begin, worker))
            _, begin, worker = min(offers)
            busy[worker] |= block << begin
            ends[name] = begin + duration
            starts.append((begin, name, worker))
        schedules.append((max(ends.values()), starts))
    return min(schedules)


def solve(opening: str) -> Generator[str, str, None]:
    rows = re.findall(r"(j\d+): takes (\d+), by ([a-z ]+)(?:, after ([j\d ]+))?\.", opening)
    jobs = {name: Job(int(time), tuple(able.split(" or ")), tuple(after.split())) for name, time, able, after in rows}
    _, starts = plan(jobs)
    view = opening
    while clock := re.search(r"Clock: (\d+)", view):
        for begin, name, worker in starts:
            if begin == int(clock[1]):
                yield f"start {name} {worker}"
        view = yield "wait"
