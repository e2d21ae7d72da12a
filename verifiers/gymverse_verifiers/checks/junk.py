"""No reply, however strange, raises or hangs."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random

from gymverse_envs.core import MAX_REPLY_CHARACTERS
from gymverse_verifiers.checks import Seen
from gymverse_verifiers.gate_run import PLAIN_GUESSES, GateRun, examples_in
from gymverse_verifiers.runner import Played
from gymverse_verifiers.verdicts import Failure, Reproduction, Skip, excerpt

_WILD_NUMBERS = ("-1", "0", "1", "99", "9" * 18, "-" + "9" * 18, "9" * 5000, "1e999", "nan", "0.5", "²")
_WILD_VALUES = (*_WILD_NUMBERS, "\0", "", "é", "x", "x" * 64, "x" * 5000, "{}", "%s", "-", ":", "1:", "(", "\\")
_JUNK = (*_WILD_VALUES, " ", "\n", "<action></action>", "\\boxed{}", "{" * 3000, "I think that the answer is unclear.")
_HUGE = ("x" * (MAX_REPLY_CHARACTERS + 1), "word " * 20_000)
_VALUE = re.compile(r"(?<![\\</\w])\w+")  # a word that is not the name of a tag or of \boxed
_MOST_VALUES_REPLACED = 4
_MOST_SHAPES = 8
_JUNK_FOR_EACH_SEED = 3


def junk(gate: GateRun) -> Seen:
    """All of it at the start and late in an episode of each level, and a little in each of the other episodes."""
    sent = 0
    for level in gate.levels:
        episodes = gate.solved(level) or gate.wandered[level]
        rng = Random(f"junk/{level}")
        thorough = (1 + gate.count // 50) * (1 if level else 2)
        for index, played in enumerate(episodes):
            known = [played, *gate.wandered[level][index : index + 3]]
            replies = [*_JUNK, *wild_commands(known)]
            places = sorted({0, max(0, len(played.actions) - 1)})
            if index >= thorough:
                replies, places = rng.sample(replies, _JUNK_FOR_EACH_SEED), [rng.choice(places)]
            elif level in (gate.levels[0], gate.levels[-1]):
                replies += _HUGE
            sent += sum(_send(gate, played.up_to(place), replies) for place in places)
    if not sent:
        raise Skip("No episode ran without an error.")
    return f"{sent} junk replies and wild arguments are all answered."


def wild_commands(episodes: Sequence[Played]) -> list[str]:
    """The commands of these episodes, with wild arguments."""
    return list(dict.fromkeys(wild for action in _shapes(episodes) for wild in _wild_forms(action)))


def _shapes(episodes: Sequence[Played]) -> list[str]:
    """A command of each form, the solver's last first."""
    actions = [action for played in episodes for action in reversed(played.actions)]
    actions += [*examples_in(episodes[0].turns[0].observation), PLAIN_GUESSES[0]]
    shapes: dict[str, str] = {}
    for action in actions:
        words = action.split()
        shapes.setdefault(words[0] if len(words) > 1 else _VALUE.sub("", action), action)
    return list(shapes.values())[:_MOST_SHAPES]


def _wild_forms(action: str) -> Iterator[str]:
    values = list(_VALUE.finditer(action))
    for value in values[:_MOST_VALUES_REPLACED] + values[_MOST_VALUES_REPLACED:][-1:]:
        head, tail = action[: value.start()], action[value.end() :]
        if head or len(values) == 1:  # a first word of several names the command
            yield from (head + wild + tail for wild in (*_WILD_VALUES, " ".join([value[0]] * 150)))
        yield head.rstrip()
    if len(values) > 2:
        yield action[: values[1].start()] + " ".join([values[1][0]] * (len(values) - 1)) + action[values[-1].end() :]


def _send(gate: GateRun, start: Reproduction, replies: Sequence[str]) -> int:
    """Each reply meets the state after `start`, which is played again once a reply may have changed it."""
    played: Played | None = None
    for reply in dict.fromkeys(replies):
        if played is None or played.over or played.turns[-1].valid is not False:
            played = gate.runner.play(start, brief=True)
            if played.over:
                return 0
        if gate.runner.step(played, reply).fault:
            gate.faults.remove(played)
            raise _shortest(gate, played, replace(start, actions=(*start.actions, reply)))
    return len(replies)


def _shortest(gate: GateRun, played: Played, direct: Reproduction) -> Failure:
    assert played.fault is not None
    if not played.fault.fatal and (again := gate.runner.play(direct)).fault:
        gate.faults.remove(played := again)
    return Failure(f"On the reply {excerpt(direct.actions[-1], 80)}, it {played.fault}.", played.script)
