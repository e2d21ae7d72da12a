"""The levels differ, and the higher ones ask for more."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from itertools import combinations
from statistics import fmean, variance

from gymverse_verifiers.checks import Seen
from gymverse_verifiers.gate_run import GateRun
from gymverse_verifiers.isolation.worker import Fault
from gymverse_verifiers.verdicts import Failure, Reproduction, Skip

_LEAST_SEEDS = 20
_LOW, _HIGH = (1, 2, 3), (8, 9, 10)
_TURNS_GROWTH, _SEARCH_GROWTH, _DIP = 1.1, 1.5, 1.5
_STANDARD_ERRORS = 3

Effort = Callable[[int], Sequence[float]]


def growth(gate: GateRun) -> Seen:
    """Effort is the solver's turns or, where those do not grow, the lines of Python that it runs."""
    if not gate.levels[0]:
        raise Skip("It has no levels.")
    gate.need_working_solver()

    def seeds(level: int) -> list[int]:
        return list(dict.fromkeys([*gate.seeds(level), *range(_LEAST_SEEDS)]))[: max(gate.count, _LEAST_SEEDS)]

    @cache
    def turns(level: int) -> list[float]:
        return [len(gate.solve(level, seed).actions) for seed in seeds(level)]

    @cache
    def search(level: int) -> list[float]:
        return [gate.run_solver(level, seed, count_lines=True)[1] for seed in seeds(level)[:_LEAST_SEEDS]]

    def means(effort: Effort) -> str:
        return ", ".join(f"{fmean(effort(level)):.3g}" for level in gate.levels)

    def failure(finding: str, level: int) -> Failure:
        detail = f"{finding} Mean turns: {means(turns)}; solver's lines: {means(search)}."
        return Failure(detail, gate.solve(level, seeds(level)[0]).script)

    longer = _exceeds(turns, _HIGH, _LOW, _TURNS_GROWTH)
    if not (longer or _exceeds(search, _HIGH, _LOW, _SEARCH_GROWTH)):
        raise failure("The top levels ask no more than the lowest.", _HIGH[-1])
    for lower, higher in combinations(gate.levels, 2):
        if all(_exceeds(effort, [lower], [higher], _DIP) for effort in (turns, search)[not longer :]):
            raise failure(f"Level {higher} asks far less than level {lower}.", higher)
    return f"The solver's mean turns are {means(turns)}." if longer else f"The solver runs {means(search)} lines."


def _exceeds(effort: Effort, levels: Sequence[int], others: Sequence[int], factor: float) -> bool:
    """By the factor, and by more than chance."""
    mine, theirs = (fmean(fmean(effort(level)) for level in group) for group in (levels, others))
    spread = sum(
        variance(effort(level)) / len(effort(level)) / len(group) ** 2 for group in (levels, others) for level in group
    )
    return mine >= factor * theirs and mine - theirs > _STANDARD_ERRORS * math.sqrt(spread)


def distinct_levels(gate: GateRun) -> Seen:
    """Two levels are the same if the same random draws always make the same episode of them."""
    if not gate.levels[0]:
        raise Skip("It has no levels.")
    alike = list(combinations(gate.levels, 2))
    for seed in range(_LEAST_SEEDS):
        portraits = {
            level: _portrait(gate, level, seed) for level in sorted({level for pair in alike for level in pair})
        }
        alike = [(lower, higher) for lower, higher in alike if portraits[lower] == portraits[higher]]
    if alike:
        lower, higher = alike[0]
        raise Failure(
            f"Levels {lower} and {higher} make the same episodes from the same random draws, on {_LEAST_SEEDS} seeds. "
            "What differs between their knobs has no effect.",
            replace(Reproduction(higher, 0), before=(Reproduction(lower, 0),)),
        )
    return "No two levels are the same."


def _portrait(gate: GateRun, level: int, seed: int) -> object:
    if not gate.facts.native:
        return gate.wander(level, seed).turns
    try:
        return gate.runner.worker.call("portrait", level=level, seed=seed)
    except Fault as fault:
        raise Failure(f"Generated at level {level} from Random({seed}) and played at random, it {fault}.") from None
