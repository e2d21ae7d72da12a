"""One run of the gate on one environment: its workers, and the episodes that the checks share."""

import copy
import re
import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from random import Random
from types import SimpleNamespace
from typing import Any, Self

from gymverse_envs.core import BASE_LEVELS
from gymverse_verifiers.isolation.sandbox import sandbox_problem
from gymverse_verifiers.isolation.worker import Confinement, Fault, Worker
from gymverse_verifiers.runner import EpisodeRunner, Played
from gymverse_verifiers.settings import (
    CERTIFICATE_SEEDS,
    MOST_TURNS,
    QUICK_SEEDS,
    QUICK_SEEDS_WITHOUT_LEVELS,
    Settings,
    plan_seeds,
)
from gymverse_verifiers.subjects import Subject
from gymverse_verifiers.verdicts import Failure, Reproduction, Skip, excerpt

PLAIN_GUESSES = ("0", "1", "2", "yes", "no", "Yes", "No", "a", "A")
_MAIN_HASH_SEED = 1
_MOST_LOST_PROCESSES = 2
_EXAMPLE = re.compile(
    r"\\boxed\{[^{}\n]{1,80}\}|<(\w{1,20})>([^<>\n]{1,80})</\1>|(?<!\w)([`'\"])([^`'\"\n]{1,80})\3(?!\w)"
)
_AFTER_EXAMPLE = re.compile(r"(?:example|e\.g\.|such as)[:,]?\s+([^\n]{1,80}?)[.)]*(?:\n|$|\. )", re.IGNORECASE)
_MOST_EXAMPLES = 6


class Abandoned(Exception):
    """The environment's process was lost so often that it is not worth waiting for it again."""


@dataclass
class _Shared:
    solved: dict[tuple[int, int], Played] = field(default_factory=dict)
    solver_failure: Failure | None = None
    wandered: dict[int, list[Played]] = field(default_factory=dict)


class GateRun:
    """The checks may rely on `play_solver` and `play_at_random` having run."""

    def __init__(self, subject: Subject, settings: Settings) -> None:
        self.subject = subject
        self.settings = settings
        self.faults: list[Played] = []
        self.workers: list[Worker] = []
        self._policy_workers: list[Worker] = []
        self._confinement = Confinement(settings.sandbox, settings.timeout, time.monotonic() + settings.total_seconds)
        self._shared = _Shared()
        self._solver: Worker | None = None
        self.runner = self.new_runner(_MAIN_HASH_SEED)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for worker in self.workers + self._policy_workers:
            worker.close()

    def load(self) -> None:
        """Learn what kind of environment it is. Nothing else works before this has."""
        try:
            self.facts = SimpleNamespace(**self.runner.worker.loaded())
        except Fault as fault:
            raise Failure(f"On being imported and made, it {fault}.") from None
        self.has_solver = bool(self.subject.solver or self.facts.has_solver)
        if self.has_solver:
            self._solver = self._start("solver", _MAIN_HASH_SEED)
        first = self.runner.play(Reproduction(0, self.settings.first_seed))
        if first.fault:
            raise first.failure()
        self.levels = list(range(1, BASE_LEVELS + 1)) if first.turns[0].complexity else [0]
        """Those that every check plays. Any above them, up to `top`, have a check of their own."""
        self.top = max(first.turns[0].top, self.levels[-1]) if self.levels[0] else 0
        self.count = self.settings.seeds or (QUICK_SEEDS if self.levels[0] else QUICK_SEEDS_WITHOUT_LEVELS)

    @property
    def is_thorough(self) -> bool:
        return self.count >= CERTIFICATE_SEEDS

    def second_lane(self) -> Self:
        """The same run with processes of its own, for another thread."""
        lane = copy.copy(self)
        lane.faults = []
        lane.runner = lane.new_runner(_MAIN_HASH_SEED)
        lane._solver = self._solver and self._start("solver", _MAIN_HASH_SEED)
        return lane

    def new_runner(self, hash_seed: int) -> EpisodeRunner:
        return EpisodeRunner(lambda: self._start("environment", hash_seed), self._note_fault)

    def new_policy_worker(self) -> Worker:
        """It is told nothing of the environment, and is in the sandbox wherever there is one."""
        confinement = replace(self._confinement, sandbox=not sandbox_problem())
        self._policy_workers.append(Worker("policy", Subject("policy", {}), confinement, _MAIN_HASH_SEED))
        return self._policy_workers[-1]

    def seeds(self, level: int) -> list[int]:
        return plan_seeds(self.settings.first_seed, level, self.count)

    def need_native(self) -> None:
        if not self.facts.native:
            raise Skip("It is not built on Task, so GymVerse's own conventions are not asked of it.")

    def wander(self, level: int, seed: int, env_args: Mapping[str, Any] | None = None, **how: Any) -> Played:
        """An episode of random commands; of guesses at commands, if the environment offers none."""
        played = self.runner.play(Reproduction(level, seed, env_args=env_args or {}), wander=True, draws=1, **how)
        rng = Random(f"guesses/{seed}")
        while not played.over and len(played.actions) < played.limit:
            opening = played.turns[0].observation
            drawn = played.turns[-1].samples or [*examples_in(opening), *plain_guesses(opening)]
            self.runner.step(played, rng.choice(drawn), draws=1, **how)
        return played

    def play_at_random(self) -> None:
        for level in self.levels:
            if level not in self.wandered:
                self.wandered[level] = sound(self.wander(level, seed) for seed in self.seeds(level))

    @property
    def wandered(self) -> dict[int, list[Played]]:
        """The random player's episodes on every seed, by level, less those that ended in a fault."""
        return self._shared.wandered

    def solve(self, level: int, seed: int) -> Played:
        """The solver's episode. Raises `Failure` unless it wins with valid moves."""
        if (level, seed) not in self._shared.solved:
            self._shared.solved[level, seed] = self.run_solver(level, seed)[0]
        return self._shared.solved[level, seed]

    def run_solver(self, level: int, seed: int, count_lines: bool = False) -> tuple[Played, int]:
        assert self._solver is not None
        played, lines = self.runner.play(Reproduction(level, seed)), 0
        while not played.over and len(played.actions) < MOST_TURNS:
            seen = played.turns[-1].observation
            try:
                action, spent = self._solver.call(
                    "move", observation=seen, first=not played.actions, count_lines=count_lines
                )
            except Fault as fault:
                raise Failure(
                    f"The solver, which runs in a process of its own and sees only the observations, {fault}. "
                    f"It had just read {excerpt(seen[-300:], 300)}.",
                    played.script,
                ) from None
            lines += spent
            if not self.runner.step(played, action).fault and played.turns[-1].valid is False:
                said = excerpt(played.turns[-1].observation)
                raise Failure(f"The solver's move {excerpt(action)} was refused with {said}.", played.script)
        if played.fault:
            raise played.failure()
        if not played.won:
            end = played.turns[-1]
            how = "lost" if end.terminated else f"had not won after {len(played.actions)} turns"
            raise Failure(f"The solver {how}. The last observation was {excerpt(end.observation)}.", played.script)
        return played, lines

    def play_solver(self) -> Failure | None:
        """Plays every seed, lowest levels first, up to the first that the solver does not win."""
        try:
            for level in self.levels if self.has_solver else ():
                for seed in self.seeds(level):
                    self.solve(level, seed)
        except Failure as failure:
            self._shared.solver_failure = failure
        return self._shared.solver_failure

    def solved(self, level: int) -> list[Played]:
        """The episodes that the solver won on the level's seeds; none if there is no solver."""
        return [self._shared.solved[level, seed] for seed in self.seeds(level) if (level, seed) in self._shared.solved]

    def need_working_solver(self) -> None:
        if not self.has_solver:
            raise Skip("There is no solver. Give one with --solver FILE.py:FACTORY.")
        if self._shared.solver_failure:
            raise Skip("It needs a solver that wins.")

    def episodes(self, each_level: int | None = None) -> Iterator[Played]:
        """The solver's episodes and the random player's."""
        for level in self.levels:
            yield from self.solved(level)[:each_level]
            yield from self.wandered[level][:each_level]

    def _start(self, role: str, hash_seed: int) -> Worker:
        self.workers.append(Worker(role, self.subject, self._confinement, hash_seed))
        return self.workers[-1]

    def _note_fault(self, played: Played) -> None:
        self.faults.append(played)
        lost = sum(bool(other.fault and other.fault.fatal) for other in self.faults)
        if played.fault and played.fault.fatal and lost >= _MOST_LOST_PROCESSES:
            raise Abandoned


def sound(episodes: Iterable[Played]) -> list[Played]:
    return [played for played in episodes if not played.fault]


def plain_guesses(text: str) -> list[str]:
    """Common answers, bare and in the box or the tag that the text shows."""
    forms = ["%s", *["\\boxed{%s}"] * ("\\boxed" in text), *["<answer>%s</answer>"] * ("<answer>" in text)]
    return [form % guess for form in forms for guess in PLAIN_GUESSES]


def examples_in(text: str) -> list[str]:
    """What looks like an example of a reply: boxed, tagged or quoted text, and what follows "for example"."""
    found = [part for match in _EXAMPLE.finditer(text) for part in (match[4] or match[0], match[2]) if part]
    found += [match[1].strip("`'\"") for match in _AFTER_EXAMPLE.finditer(text)]
    return list(dict.fromkeys(reversed(found)))[:_MOST_EXAMPLES]
