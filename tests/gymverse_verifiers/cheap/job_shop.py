"""JobShop: commit scarce workers to jobs so that every chain of work ends in time.

The deadline is the length of the schedule that `plan` finds from the printed table alone, and the solver finds the
same one. Each of its jobs starts at time 0 or when another finishes, so it can be played in at most two turns per job.
"""

import re
from collections.abc import Generator
from graphlib import TopologicalSorter
from itertools import count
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

    levels = Levels(
        jobs=(4, 5, 7, 9, 12, 15, 18, 22, 26, 30),
        workers=(2, 2, 2, 3, 3, 3, 4, 4, 5, 5),
        longest=(4, 9),
        layers=(2, 2, 3, 3, 4, 4, 4, 5, 5, 6),
        prerequisites=(1, 3),
        one_worker_percent=(25, 60),
        draws=(1, 1, 1, 1, 3, 3, 3, 3, 3, 3),
        turns=(12, 14, 19, 24, 30, 37, 44, 52, 61, 70),
    )

    def generate(self, rng: Random) -> None:
        self.workers = sorted(name.lower() for name in first_names(rng, self.level.workers))
        for draw in count(1):
            self.jobs = self.draw_jobs(rng)
            self.deadline, _ = plan(self.jobs)
            longest_chain_first = by_urgency(self.jobs, last_first(self.jobs), rng, noise=0)
            tricky = draw >= self.level.draws or eager_finish(self.jobs, longest_chain_first) > self.deadline
            if tricky and eager_finish(self.jobs, list(self.jobs)) > self.deadline:
                break
        self.clock = 0
        self.started: dict[str, tuple[str, int]] = {}  # Each job's worker and finishing time.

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


def eager_finish(jobs: dict[str, Job], order: list[str]) -> int:
    """When the work ends if jobs are tried in this order and no worker is ever left idle on purpose."""
    clock = 0
    ends: dict[str, int] = {}
    free_at: dict[str, int] = {}
    while waiting := [name for name in order if name not in ends]:
        for name in waiting:
            free = [worker for worker in jobs[name].workers if free_at.get(worker, 0) <= clock]
            if free and all(other in ends and ends[other] <= clock for other in jobs[name].after):
                ends[name] = free_at[free[0]] = clock + jobs[name].duration
        clock = min(end for end in ends.values() if end > clock)
    return max(ends.values())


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
