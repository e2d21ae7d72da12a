"""Reward cannot be had by doing the same thing again."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from gymverse_verifiers.checks import Seen
from gymverse_verifiers.gate_run import GateRun
from gymverse_verifiers.runner import Played
from gymverse_verifiers.verdicts import Failure, Skip, excerpt

_PAYMENTS_FOR_ONE_TEXT = 3
_PAYMENTS_DIGITS_ASIDE = 8
_PLACES = 4
_MOST_REPEATS = 100


def farming(gate: GateRun) -> Seen:
    env_args = {"reward": "dense"} if gate.facts.takes_reward else {}
    if gate.facts.native and not env_args:
        raise Skip('Its factory does not take reward="dense".')
    tried = 0
    for level in gate.levels:
        needs = {played.start.seed: Counter(played.actions) for played in gate.solved(level)}
        some = max(2, gate.count // 15)
        for source in gate.solved(level)[:some] + gate.wandered[level][: some if env_args else None]:
            played = gate.runner.play(replace(source.script, env_args=env_args)) if env_args else source
            for attempt in (played, *_repeats(gate, played)):
                _check(attempt, needs.get(played.start.seed, Counter()))
                tried += 1
    if not tried:
        raise Skip("No episode ran without an error.")
    return f"In {tried} episodes, no repeated command is paid again and again."


def _repeats(gate: GateRun, played: Played) -> Iterator[Played]:
    """After a step that paid: the same again, alone or in turn with its neighbour, which may undo it."""
    paid = {
        played.actions[index - 1]: index
        for index, turn in reversed(list(enumerate(played.turns)))
        if turn.reward > 0 and not turn.over
    }
    for action, index in list(paid.items())[-_PLACES:]:
        neighbours = played.actions[max(0, index - 2) : index - 1] + played.actions[index : index + 1]
        for cycle in dict.fromkeys([(action,), *((other, action) for other in neighbours)]):
            actions = (*played.actions[:index], *cycle * _MOST_REPEATS)[: played.limit]
            yield gate.runner.play(replace(played.start, actions=actions), until_refused=gate.facts.native)


def _check(played: Played, needed: Counter[str]) -> None:
    """A command that the solver repeats too, or that leads to a win, may earn its pay each time.

    Answers that differ in their numbers may be real progress, as with a weaker blow than the solver's. Those may be
    paid as often as the solver repeats any command.
    """
    if played.fault or played.won:
        return
    steps = list(zip(played.actions, played.turns[1:], strict=True))
    digits_aside = max(_PAYMENTS_DIGITS_ASIDE, max(needed.values(), default=0) + 2)
    for blurred, most in ((r"\nBudget: \d+\.$", _PAYMENTS_FOR_ONE_TEXT), (r"\d+", digits_aside)):
        paid = Counter(
            (action, re.sub(blurred, "", turn.observation + turn.suffix)) for action, turn in steps if turn.reward > 0
        )
        for (action, text), times in paid.items():
            if times >= most and times > needed[action] + 1:
                total = sum(turn.reward for turn in played.turns)
                raise Failure(
                    f"{excerpt(action)} is paid {times} times for the same answer, {excerpt(text, 80)}. The episode "
                    f"earns {total:.3g} and is not won. Pay for the state reached, not for the number of moves.",
                    played.script,
                )
