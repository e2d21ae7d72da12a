"""Play episodes in a worker, and keep what happened as plain data."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from gymverse_envs.core import is_win
from gymverse_verifiers.isolation.worker import Fault, Worker
from gymverse_verifiers.settings import turn_limit
from gymverse_verifiers.verdicts import Failure, Reproduction


@dataclass(frozen=True, kw_only=True)
class Turn:
    """What a reset or a step gave. Two turns are equal if an agent and a trainer cannot tell them apart."""

    observation: str
    suffix: str
    """GEM's environments put part of their text in info["suffix"]."""
    reward: float = 0.0
    terminated: bool = False
    truncated: bool = False
    success: bool | None
    valid: bool | None
    admissible: list[str]
    action: str = field(compare=False)
    complexity: int = field(default=0, compare=False)
    top: int = field(default=0, compare=False)
    max_turns: int = field(default=0, compare=False)
    state: str = field(default="", compare=False)
    samples: list[str] = field(default_factory=list, compare=False)

    @property
    def over(self) -> bool:
        return self.terminated or self.truncated

    @property
    def text(self) -> str:
        return self.observation + self.suffix


@dataclass
class Played:
    """An episode so far. `turns[0]` is the reset, and `turns[n]` answers the nth action."""

    start: Reproduction
    slot: str = "main"
    actions: list[str] = field(default_factory=list)
    turns: list[Turn] = field(default_factory=list)
    fault: Fault | None = None
    """What the environment did in place of its next answer."""

    @property
    def script(self) -> Reproduction:
        return replace(self.start, actions=tuple(self.actions))

    @property
    def over(self) -> bool:
        return self.fault is not None or self.turns[-1].over

    @property
    def won(self) -> bool:
        if self.fault is not None or not self.turns[-1].over:
            return False
        return is_win(self.turns[-1].success, [turn.reward for turn in self.turns])

    @property
    def limit(self) -> int:
        return turn_limit(self.turns[0].max_turns)

    def up_to(self, turn: int) -> Reproduction:
        return replace(self.start, actions=tuple(self.actions[:turn]))

    def failure(self) -> Failure:
        return Failure(f"The environment {self.fault}.", self.script)

    def transcript(self) -> str:
        steps = zip(self.actions, self.turns[1:], strict=False)
        return "\n".join([self.turns[0].observation, *(f"> {action}\n{turn.observation}" for action, turn in steps)])


class EpisodeRunner:
    """An environment's process, started anew if it is lost. Each episode that ends in a fault goes to `on_fault`."""

    def __init__(self, start: Callable[[], Worker], on_fault: Callable[[Played], None]) -> None:
        self._start = start
        self._on_fault = on_fault
        self._worker = start()

    @property
    def worker(self) -> Worker:
        if not self._worker.alive:
            self._worker = self._start()
        return self._worker

    def play(self, script: Reproduction, slot: str = "main", **how: Any) -> Played:
        """Reset the object of a slot, and play the script until it or the episode ends.

        A task that has been reset to this opening before is restored from a copy, unless `anew` demands a real reset,
        or `fresh` a new object too. `brief` leaves out the admissible actions.
        `until_refused` stops at the first invalid action. `watch` reports the state, and
        `draws` is a number of random commands to draw after each turn. `wander` plays the first of those, in place
        of the script's actions, for as long as there is one.
        """
        played = Played(replace(script, actions=()), slot)
        place: dict[str, Any] = {"slot": slot, "level": script.level, "seed": script.seed, "env_args": script.env_args}
        try:
            self._take(played, self.worker.stream("begin", **place, actions=script.actions, how=how))
        except Fault as fault:
            played.fault = fault
        actions = [action for turn in played.turns for action in turn.samples] if how.get("wander") else script.actions
        played.actions = list(actions[: len(played.turns) - (played.fault is None)])
        return self._done(played)

    def step(self, played: Played, action: str, **how: Any) -> Played:
        played.actions.append(action)
        try:
            self._take(played, self._worker.stream("step", slot=played.slot, action=action, how=how))
        except Fault as fault:
            played.fault = fault
        return self._done(played)

    def _take(self, played: Played, answers: Iterable[Mapping[str, Any]]) -> None:
        played.turns.extend(Turn(**answer) for answer in answers)

    def _done(self, played: Played) -> Played:
        if played.fault:
            self._on_fault(played)
        return played
