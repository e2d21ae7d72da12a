"""Neither a shallow learner, nor a shortcut that was found before, wins too often."""

from functools import partial
from itertools import count, islice

from gymverse_verifiers.checks import Seen
from gymverse_verifiers.gate_run import GateRun
from gymverse_verifiers.opponents.learner import Learner
from gymverse_verifiers.opponents.policies import policies_in, try_policies
from gymverse_verifiers.opponents.rates import Rate, describe, measure_shortcut, opposed_levels, require_clear_wins
from gymverse_verifiers.runner import Played
from gymverse_verifiers.settings import practice_seeds
from gymverse_verifiers.verdicts import Failure, Inconclusive, Skip

_PRACTICE_STEPS = {0: 4000, 1: 3000, 3: 1200, 7: 0}
"""By each level at which it learns."""
_SHOWN_STEPS = 400
_MOST_SHOWN_EPISODES = 80
_RANDOM_EPISODES = 20


def shallow_learner(gate: GateRun) -> Seen:
    """It goes up the levels, and learns anew at the lowest under each limit."""
    require_clear_wins(gate)
    learner, rates = None, list[Rate]()
    for level in opposed_levels(gate, gate.is_thorough):
        if level in _PRACTICE_STEPS and (wins := _wins(gate, level)):
            learner = Learner(gate.runner, wins, gate.wandered[level][:_RANDOM_EPISODES])
            learner.imitate(wins)
            learner.practise(level, count(practice_seeds(gate.settings.first_seed)), _PRACTICE_STEPS[level])
        if learner and (level in _PRACTICE_STEPS or rates[-1].wins):
            rates.append(rate := measure_shortcut(gate, partial(learner.play, level), level, rates))
            if rate.is_too_high:
                raise rate.failure("A learner that sees only surface features", learner.habits())
    if not rates:
        raise Skip("It had no win to learn from. Give a solver.")
    return f"It wins {describe(rates)}.", {"rates": {str(rate.level): rate.share for rate in rates}}


def _wins(gate: GateRun, level: int) -> list[Played]:
    if not gate.solved(level):
        return [played for played in gate.wandered[level] if played.won]
    wins, steps = [], 0
    seeds = [*gate.seeds(level), *islice(count(practice_seeds(gate.settings.first_seed)), _MOST_SHOWN_EPISODES)]
    for seed in seeds[:_MOST_SHOWN_EPISODES]:
        if steps < _SHOWN_STEPS:
            wins.append(gate.solve(level, seed))
            steps += len(wins[-1].actions)
    return wins


def kept_shortcuts(gate: GateRun) -> Seen:
    try:
        policies = policies_in(gate.facts.shortcuts)
    except SyntaxError as error:
        raise Failure(f"The file of its shortcuts is not Python: {error}.") from None
    if not policies:
        raise Skip("None lie beside it, in a file named like its own with _shortcuts added.")
    attempts = try_policies(gate, policies, gate.is_thorough)
    for attempt in attempts:
        if attempt.excess:
            raise attempt.failure()
    for attempt in attempts:
        if attempt.was_stopped or not attempt.has_played:
            raise Inconclusive(
                f"The policy {attempt.policy.name} {attempt.problem or 'made no move that was accepted'}. "
                "Bring it up to date with the environment's text and commands."
            )
    rates = {one.policy.name: {str(rate.level): rate.share for rate in one.rates} for one in attempts}
    return f"None of {len(attempts)} wins too often.", {"rates": rates}
