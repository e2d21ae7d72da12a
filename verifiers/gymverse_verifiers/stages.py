"""Run the checks of the first four stages on one environment."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from gymverse_verifiers.checks import (
    Seen,
    execution,
    farming,
    junk,
    levels,
    opponents,
    repeatability,
    shortcuts,
    solvability,
    strict,
    upper,
)
from gymverse_verifiers.gate_run import Abandoned, GateRun
from gymverse_verifiers.isolation.worker import Fault
from gymverse_verifiers.sample import Sample, take_sample
from gymverse_verifiers.settings import Settings
from gymverse_verifiers.subjects import Subject
from gymverse_verifiers.verdicts import Check, Failure, Inconclusive, Skip

Run = Callable[[GateRun], Seen]

STAGES: dict[str, tuple[Run, ...]] = {
    "execution": (
        execution.loading,
        execution.check_env,
        execution.errors,
        repeatability.repeatability,
        repeatability.global_generators,
        junk.junk,
        execution.flags,
        execution.after_the_end,
        execution.refusals,
        execution.sampling,
        farming.farming,
        repeatability.copies,
        execution.unit_tests,
        strict.brevity,
        strict.silence,
    ),
    "solvability": (solvability.solver,),
    "shortcuts": (shortcuts.blind_players, opponents.shallow_learner, opponents.kept_shortcuts, shortcuts.variety),
    "levels": (levels.growth, levels.distinct_levels, strict.interaction, upper.upper_levels),
}
_STRICT_ONLY = (strict.brevity, strict.silence, strict.interaction)
_NEEDED_WHEN_STRICT = (solvability.solver, execution.unit_tests)

# Phases, each with the checks of its two lanes. The lanes run side by side.
_OWN_PHASE = (execution.loading, execution.errors, strict.silence, solvability.solver)
_SECOND_LANE = (
    *(shortcuts.blind_players, opponents.kept_shortcuts, shortcuts.variety),
    *(levels.growth, levels.distinct_levels, strict.interaction, farming.farming, execution.unit_tests),
)
_SCHEDULE: tuple[tuple[Sequence[Run], Sequence[Run]], ...] = (
    ([solvability.solver], [execution.errors]),
    ([run for runs in STAGES.values() for run in runs if run not in _OWN_PHASE + _SECOND_LANE], _SECOND_LANE),
)


@dataclass
class Findings:
    checks: list[Check]
    sample: Sample | None = None
    """Taken on request, if no check failed."""


def run_checks(subject: Subject, settings: Settings, wants_sample: bool) -> Findings:
    # The thread outlives the workers, since a sandbox dies with the thread that started it.
    with ThreadPoolExecutor(1) as thread, GateRun(subject, settings) as gate:
        sheet = _Sheet(settings)
        sheet.fill(gate, [execution.loading])
        if sheet.has_failure:
            sheet.obstacle = "It did not load."
            return Findings(sheet.checks())
        side = gate.second_lane()
        for mine, theirs in _SCHEDULE:
            beside = thread.submit(sheet.fill, side, theirs)
            sheet.fill(gate, mine)
            beside.result()
        gate.faults += side.faults
        sheet.fill(gate, [execution.errors, strict.silence])
        sample = None
        if wants_sample and not sheet.has_failure:
            try:
                sample = take_sample(gate)
            except Failure as failure:
                sheet.fail(execution.errors, failure)
        return Findings(sheet.checks(), sample)


class _Sheet:
    """The results so far. Once there is an obstacle, nothing more is run, and it is the reason for every gap."""

    def __init__(self, settings: Settings) -> None:
        self.obstacle = ""
        self._strict = settings.strict
        self._stages = {
            run: stage for stage, runs in STAGES.items() for run in runs if settings.strict or run not in _STRICT_ONLY
        }
        self._done: dict[Run, Check] = {}

    @property
    def has_failure(self) -> bool:
        return any(check.status == "failed" for check in self._done.values())

    def checks(self) -> list[Check]:
        return [
            self._done.get(run) or Check(stage, run.__name__, "skipped", self.obstacle)
            for run, stage in self._stages.items()
        ]

    def fill(self, gate: GateRun, runs: Sequence[Run]) -> None:
        for run in runs:
            if run in self._stages and not self.obstacle:
                self._run(gate, run)

    def fail(self, run: Run, failure: Failure) -> None:
        self._done[run] = Check(self._stages[run], run.__name__, "failed", str(failure), failure.reproduction)

    def _run(self, gate: GateRun, run: Run) -> None:
        try:
            seen = run(gate)
        except Failure as failure:
            self.fail(run, failure)
        except Fault as fault:
            self.fail(run, Failure(f"It {fault}."))
        except Abandoned:
            self.obstacle = "Its process was lost twice, so it was not tried again."
            self.fail(run, gate.faults[0].failure())
        except Inconclusive as reason:
            if self._strict:
                self.fail(run, Failure(str(reason)))
            else:
                self._done[run] = Check(self._stages[run], run.__name__, "inconclusive", str(reason))
        except Skip as reason:
            if self._strict and run in _NEEDED_WHEN_STRICT:
                self.fail(run, Failure(str(reason)))
            else:
                self._done[run] = Check(self._stages[run], run.__name__, "skipped", str(reason))
        else:
            detail, figures = (seen, {}) if isinstance(seen, str) else seen
            self._done[run] = Check(self._stages[run], run.__name__, "passed", detail, figures=figures)
