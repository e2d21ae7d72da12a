"""Neither a shallow learner, nor a shortcut that was found before, wins too often."""

from functools import partial
from itertools import count, islice

from gymverse_verifiers.checks import Seen
from gymverse_verifiers.examination import Examination
from gymverse_verifiers.opponents.learner import Learner
from gymverse_verifiers.opponents.policies import policies_in, try_policies
from gymverse_verifiers.opponents.rates import Rate, describe, measure_shortcut, opposed_levels, require_clear_wins
from gymverse_verifiers.settings import practice_seeds
from gymverse_verifiers.table import Played
from gymverse_verifiers.verdicts import Failure, Inconclusive, Skip

_PRACTICE_STEPS = {0: 4000, 1: 3000, 3: 1200, 7: 0}
"""By each level at which it learns."""
_SHOWN_STEPS = 400
_MOST_SHOWN_EPISODES = 80
_RANDOM_EPISODES = 20


def shallow_learner(exam: Examination) -> Seen:
    """It goes up the levels, and learns anew at the lowest under each limit."""
    require_clear_wins(exam)
    learner, rates = None, list[Rate]()
    for level in opposed_levels(exam, exam.is_thorough):
        if level in _PRACTICE_STEPS and (wins := _wins(exam, level)):
            learner = Learner(exam.table, wins, exam.wandered[level][:_RANDOM_EPISODES])
            learner.imitate(wins)
            learner.practise(level, count(practice_seeds(exam.settings.first_seed)), _PRACTICE_STEPS[level])
        if learner and (level in _PRACTICE_STEPS or rates[-1].wins):
            rates.append(rate := measure_shortcut(exam, partial(learner.play, level), level, rates))
            if rate.is_too_high:
                raise rate.failure("A learner that sees only surface features", learner.habits())
    if not rates:
        raise Skip("It had no win to learn from. Give a solver.")
    return f"It wins {describe(rates)}.", {"rates": {str(rate.level): rate.share for rate in rates}}


def _wins(exam: Examination, level: int) -> list[Played]:
    if not exam.solved(level):
        return [played for played in exam.wandered[level] if played.won]
    wins, steps = [], 0
    seeds = [*exam.seeds(level), *islice(count(practice_seeds(exam.settings.first_seed)), _MOST_SHOWN_EPISODES)]
    for seed in seeds[:_MOST_SHOWN_EPISODES]:
        if steps < _SHOWN_STEPS:
            wins.append(exam.solve(level, seed))
            steps += len(wins[-1].actions)
    return wins


def kept_shortcuts(exam: Examination) -> Seen:
    try:
        policies = policies_in(exam.facts.shortcuts)
    except SyntaxError as error:
        raise Failure(f"The file of its shortcuts is not Python: {error}.") from None
    if not policies:
        raise Skip("None lie beside it, in a file named like its own with _shortcuts added.")
    attempts = try_policies(exam, policies, exam.is_thorough)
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
