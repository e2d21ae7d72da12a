"""Play the few episodes by which an environment is compared with others."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

from gymverse_verifiers.gate_run import Abandoned, GateRun
from gymverse_verifiers.measures.one_name import under_one_name
from gymverse_verifiers.runner import Played
from gymverse_verifiers.settings import Settings
from gymverse_verifiers.subjects import Subject
from gymverse_verifiers.verdicts import Failure

_SOLVED_LEVELS, _RANDOM_LEVELS = (1, 3, 5, 8), (1, 2, 4)
_SOLVED_SEEDS, _RANDOM_SEEDS = range(1), range(4)


class Step(NamedTuple):
    move: str
    """The first step of an episode has none."""
    answer: str
    reward: float
    outcome: str


@dataclass(frozen=True)
class Recording:
    rules: str
    opening: str
    """The first observation of some episode."""
    source: str
    solved: list[list[Step]]
    wandered: list[list[Step]]

    @classmethod
    def from_dict(cls, record: dict[str, Any]) -> Self:
        played = ([[Step(*step) for step in steps] for steps in record[who]] for who in ("solved", "wandered"))
        return cls(record["rules"], record["opening"], record["source"], *played)


def record(subject: Subject, settings: Settings) -> Recording:
    """Raises `Failure` if it does not run."""
    try:
        with GateRun(under_one_name(subject), settings) as gate:
            gate.load()
            dense = {"reward": "dense"} if gate.facts.takes_reward else {}
            wandered = [gate.wander(*place, dense) for place in _places(gate, _RANDOM_LEVELS, _RANDOM_SEEDS)]
            for played in wandered:
                if played.fault:
                    raise played.failure()
            solved = [gate.solve(*place) for place in _places(gate, _SOLVED_LEVELS, _SOLVED_SEEDS) if gate.has_solver]
    except Abandoned:
        raise Failure("The environment's process was lost again and again.") from None
    file = Path(gate.facts.source)
    # From a sandbox, the path is only the word of code that is not trusted.
    source = file.read_text("utf-8-sig", "replace") if not settings.sandbox and file.is_file() else ""
    opening = wandered[0].turns[0].observation
    return Recording(gate.facts.rules or opening, opening, source, [*map(_steps, solved)], [*map(_steps, wandered)])


def _places(gate: GateRun, levels: tuple[int, ...], seeds: range) -> list[tuple[int, int]]:
    if gate.top:
        return [(level, seed) for level in levels for seed in seeds]
    return [(0, seed) for seed in range(len(levels) * len(seeds))]


def _steps(played: Played) -> list[Step]:
    steps = []
    for move, turn in zip(["", *played.actions], played.turns, strict=True):
        ended = "won" if played.won else "lost"
        outcome = ended if turn.terminated else "refused" if move and turn.valid is False else "played"
        steps.append(Step(move, turn.observation, turn.reward, outcome))
    return steps
