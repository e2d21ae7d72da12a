"""Players that do not think. Each has its actions fixed before it sees what they do."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, TypeVar

from gymverse_verifiers.checks import copying
from gymverse_verifiers.gate_run import GateRun, examples_in, plain_guesses
from gymverse_verifiers.runner import Played
from gymverse_verifiers.verdicts import Reproduction, excerpt

_Item = TypeVar("_Item")

_DRAWS = 60
_GUESSED_PLACES = 8


@dataclass(frozen=True)
class BlindPlayer:
    name: str
    play: Callable[[int, bool], Played]
    """From a seed, and whether the admissible actions can be left out."""
    has_learned: bool = True


class Lineup:
    """The blind players of one level. They learn from `teachers`, which are episodes on seeds of their own."""

    def __init__(self, gate: GateRun, level: int, teachers: set[int]) -> None:
        self._exam, self._level = gate, level
        self._wandered = [played for played in gate.wandered[level] if played.start.seed in teachers]
        self._wins = [played for played in gate.solved(level) if played.start.seed in teachers]
        self._wins = self._wins or [played for played in self._wandered if played.won]
        self._opening = cache(self._open)

    @property
    def is_informed(self) -> bool:
        """Whether the players know every command that a win needs. A sampler may lose at once, or never answer."""
        longest = max((len(played.actions) for played in self._wandered), default=0)

        def shows_all(played: Played) -> bool:
            has_answered = played.turns[-1].terminated and len(played.actions) < longest
            return bool(self._exam.facts.native or played.turns[0].admissible or has_answered)

        moved = (played for played in self._wandered if played.turns[0].samples and played.actions[1:])
        return bool(self._wins) or any(map(shows_all, moved))

    def players(self) -> list[BlindPlayer]:
        known = {played.start.seed: played for played in self._exam.wandered[self._level]}
        random = BlindPlayer(
            "random commands", lambda seed, _: known.get(seed) or self._exam.wander(self._level, seed), False
        )
        if not self._wandered:
            return [random]
        return [random, *self._constants(), *self._replays(), *self._examples(), *self._in_turn(), *self._copiers()]

    def _constants(self) -> Iterator[BlindPlayer]:
        endings = _commonest((played.actions[-1] for played in self._wins), 3)
        lucky = _commonest((played.actions[-1] for played in self._wandered if played.won), 2)
        moves = _commonest((action for played in self._wins for action in played.actions), 1)
        drawn = _commonest(
            (action for played in self._wandered for action in played.actions[:3]), 2 if self._wins else 6
        )
        zeroed = [re.sub(r"-?\d+", value, action) for action in endings[:1] + drawn[:1] for value in ("0", "1")]
        plain = () if self.is_informed else plain_guesses(self._wandered[0].turns[0].observation)
        for action in dict.fromkeys([*endings, *lucky, *moves, *drawn, *zeroed, *plain]):
            yield self._repeater(f"the one command {excerpt(action, 60)}, repeated", partial(_same, [action]))
        for index, which in ((0, "first"), (-1, "last")) if self._wandered[0].turns[0].admissible else ():
            yield self._repeater(f"the {which} admissible action, repeated", partial(self._admissible, index))

    def _replays(self) -> Iterator[BlindPlayer]:
        for actions in _commonest((tuple(played.actions) for played in self._wins if len(played.actions) > 1), 2):
            yield self._scripted("the actions that won another seed", partial(_same, actions))

    def _examples(self) -> Iterator[BlindPlayer]:
        for index in range(len(examples_in(self._wandered[0].turns[0].observation))):
            yield self._repeater("the example in the instructions", partial(self._example, index))

    def _in_turn(self) -> Iterator[BlindPlayer]:
        endings = _commonest((played.actions[-1] for played in self._wins), len(self._wins))
        if len(endings) > 1:
            yield self._scripted("other seeds' final answers, tried in turn", partial(_same, endings))
        words = endings[0].split() if endings else []
        if self._wandered[0].turns[0].samples:
            verb = f"{words[0]} " if len(words) > 1 else ""
            yield self._scripted("final answers, tried in turn", partial(self._answers, verb))

    def _copiers(self) -> Iterator[BlindPlayer]:
        """Copy from the first observation, or from the answer to junk or to a wrong final answer."""
        usual = (self._wins or self._wandered)[0].actions[-1:]
        for probe in dict.fromkeys([(), ("?",), tuple(usual)]):
            where = f"the answer to {excerpt(probe[0], 40)}" if probe else "the first observation"
            templates = self._templates(probe, usual)
            for template in dict.fromkeys(template for template in templates if template.copies):
                yield self._scripted(f"copying the answer out of {where}", partial(self._copy, template, probe))

    def _templates(self, probe: tuple[str, ...], usual: list[str]) -> list[copying.Template]:
        teachers = (self._wins if self._exam.has_solver else self._wandered)[:20]
        teachers = [played for played in teachers if self._text(probe, played.start.seed)]  # the probe may end it
        texts = [self._text(probe, played.start.seed) for played in teachers]
        if len(teachers) < 2:
            return []
        if not self._exam.has_solver:
            return copying.guess(texts, usual[0], _GUESSED_PLACES) if usual else []
        parts = [slice(-1, None)] if probe else [slice(-1, None), slice(None)]
        lessons = [
            [(text, played.actions[part]) for text, played in zip(texts, teachers, strict=True)] for part in parts
        ]
        return [copying.learn(lesson) for lesson in lessons]

    def _open(self, seed: int, probe: tuple[str, ...] = ()) -> Played:
        return self._exam.runner.play(Reproduction(self._level, seed, probe), brief=bool(probe))

    def _text(self, probe: tuple[str, ...], seed: int) -> str:
        played = self._opening(seed, probe)
        return "" if played.over else played.turns[-1].observation + played.turns[-1].suffix

    def _copy(self, template: copying.Template, probe: tuple[str, ...], seed: int) -> list[str]:
        return [*probe, *template.fill(self._text(probe, seed))]

    def _example(self, index: int, seed: int) -> list[str]:
        return examples_in(self._text((), seed))[index : index + 1]

    def _admissible(self, index: int, seed: int) -> list[str]:
        return [turn.admissible[index] for turn in self._opening(seed, ()).turns[:1] if turn.admissible]

    def _answers(self, verb: str, seed: int) -> list[str]:
        drawn = self._exam.runner.play(Reproduction(self._level, seed), brief=True, draws=_DRAWS)
        pool = [action for turn in self._opening(seed, ()).turns[:1] for action in turn.admissible]
        pool += [action for turn in drawn.turns for action in turn.samples]
        return [action for action in dict.fromkeys(pool) if action.startswith(verb)]

    def _repeater(self, name: str, choose: Callable[[int], Sequence[str]]) -> BlindPlayer:
        # A refusal in a Task changes nothing, so the same command would be refused for ever.
        limit = self._wandered[0].limit
        return self._scripted(name, lambda seed: list(choose(seed)) * limit, until_refused=self._exam.facts.native)

    def _scripted(self, name: str, choose: Callable[[int], Sequence[str]], **how: Any) -> BlindPlayer:
        def play(seed: int, brief: bool) -> Played:
            return self._exam.runner.play(Reproduction(self._level, seed, tuple(choose(seed))), brief=brief, **how)

        return BlindPlayer(name, play)


def _same(actions: Sequence[str], seed: int) -> Sequence[str]:
    return actions


def _commonest(items: Iterable[_Item], number: int) -> list[_Item]:
    return [item for item, _ in Counter(items).most_common(number)]
