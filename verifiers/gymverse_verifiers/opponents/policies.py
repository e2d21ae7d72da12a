"""Written policies that skip the skill: read them without running them, keep them, and measure them."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Self

from gymverse_envs.core import BASE_LEVELS, write_whole
from gymverse_verifiers.gate_run import GateRun
from gymverse_verifiers.isolation.worker import Fault, Worker
from gymverse_verifiers.opponents.rates import (
    NAIVE_LIMIT,
    Rate,
    describe,
    measure_shortcut,
    opposed_levels,
    shortcut_limit,
)
from gymverse_verifiers.runner import Played
from gymverse_verifiers.syntax import parse
from gymverse_verifiers.verdicts import Failure, Reproduction, excerpt

_NAIVE = "naive_"
_HEADER = '"""Policies that once won without the skill. The gate holds each of them to its limits."""\n'


@dataclass(frozen=True)
class Policy:
    """A generator function in the form of `solve`. Its docstring says what it does and what it skips."""

    name: str
    idea: str
    code: str

    @property
    def is_naive(self) -> bool:
        """Whether its name marks it as a rule of thumb, which may win the lower levels."""
        return self.name.startswith(_NAIVE)

    def marked(self, is_naive: bool) -> Self:
        bare = self.name.removeprefix(_NAIVE)
        return self.renamed(_NAIVE + bare if is_naive else f"trick_{bare}" if self.is_naive else bare)

    def renamed(self, name: str) -> Self:
        return replace(self, name=name, code=self.code.replace(f"def {self.name}(", f"def {name}(", 1))


@dataclass
class Attempt:
    policy: Policy
    rates: list[Rate] = field(default_factory=list)
    has_played: bool = False
    """Whether the environment accepted a move of it."""
    was_stopped: bool = False
    problem: str = ""
    """What first went wrong, reading on from "It"."""

    @property
    def excess(self) -> Rate | None:
        rates = self.rates
        if self.policy.is_naive:
            rates = [replace(rate, limit=NAIVE_LIMIT) for rate in rates if not 0 < rate.level < BASE_LEVELS]
        return next((rate for rate in rates if rate.is_too_high), None)

    def failure(self) -> Failure:
        assert self.excess is not None
        how = excerpt(self.policy.idea, 400) + f" (in all, {describe(self.rates)})" * (len(self.rates) > 1)
        return self.excess.failure(f"The policy {self.policy.name}", how)


def policies_in(code: str) -> list[Policy]:
    """The public functions of a file. Raises `SyntaxError`."""
    functions = (node for node in parse(code).body if isinstance(node, ast.FunctionDef))
    return [Policy(node.name, idea_of(node), code) for node in functions if not node.name.startswith("_")]


def idea_of(function: ast.FunctionDef) -> str:
    return " ".join((ast.get_docstring(function) or "").split())


def with_kept(kept: str, policies: Sequence[Policy]) -> str:
    """The text of a file of shortcuts, with these added under names that are still free."""
    kept = kept or _HEADER
    for policy in policies:
        if policy.code.partition("(")[2] not in kept:
            taken = {known.name for known in policies_in(kept)}
            names = (policy.name, *(f"{policy.name}_{number}" for number in range(2, len(taken) + 2)))
            name = next(name for name in names if name not in taken)
            kept = f"{kept.rstrip()}\n\n\n{policy.renamed(name).code}\n"
    return kept


def keep(file: Path, policies: Sequence[Policy]) -> None:
    write_whole(file, with_kept(file.read_text(encoding="utf-8-sig") if file.exists() else "", policies))


def try_policies(gate: GateRun, policies: Sequence[Policy], thorough: bool) -> list[Attempt]:
    """A policy that raises loses that episode. One that hangs, or reaches outside itself, plays no further level."""
    attempts = [Attempt(policy) for policy in policies]
    playing, worker, levels = list(attempts), gate.new_policy_worker(), opposed_levels(gate, thorough)
    naive_levels = {gate.levels[-1], *(level for level in levels if level > BASE_LEVELS)}
    for level in sorted({*levels, *naive_levels}):
        for attempt in [one for one in playing if level in (naive_levels if one.policy.is_naive else levels)]:
            worker = worker if worker.alive else gate.new_policy_worker()
            limits = [] if attempt.policy.is_naive else [shortcut_limit(level)]
            limits += [NAIVE_LIMIT] * (level in naive_levels)
            try:
                play = partial(_play, gate, worker, attempt, level)
                attempt.rates.append(measure_shortcut(gate, play, level, attempt.rates, limits))
            except Fault as fault:
                attempt.problem, attempt.has_played = str(fault), attempt.has_played and bool(attempt.rates)
                attempt.was_stopped = True
                playing.remove(attempt)
    worker.close()
    return attempts


def _play(gate: GateRun, worker: Worker, attempt: Attempt, level: int, seed: int) -> Played:
    played = gate.runner.play(Reproduction(level, seed), brief=True)
    start = {"code": attempt.policy.code, "name": attempt.policy.name}
    while not played.over and len(played.actions) < played.limit:
        try:
            action = worker.call("move", observation=played.turns[-1].text, **({} if played.actions else start))
        except Fault as fault:
            if fault.fatal:
                raise
            attempt.problem = attempt.problem or str(fault)
            break
        if action is None:
            break
        attempt.has_played |= not gate.runner.step(played, action).fault and played.turns[-1].valid is not False
    return played
