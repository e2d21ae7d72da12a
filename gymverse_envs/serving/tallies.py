"""Totals of episodes, by the moment of the run at which they were played, and the figures that follow from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from gymverse_envs.evaluation.report import wilson

_STAGES = ("evaluation", "before", "warm-start", "start", "training", "rl")


class Moment(NamedTuple):
    rollout: int | None
    """Counted from 1. An evaluation has the last one before it, and one outside a training run has None."""
    stage: str
    """`start` is an evaluation before RL, of which it is not known whether a warm start came before it."""

    @property
    def order(self) -> tuple[int, int]:
        return self.rollout or 0, _STAGES.index(self.stage)


@dataclass(slots=True)
class Tally:
    episodes: int = 0
    wins: int = 0
    errors: int = 0
    reward: float = 0.0
    turns: int = 0
    repeats: int = 1
    has_part_credit: bool = False
    is_off_scale: bool = False
    """These two are false where the environment says which episodes are won."""

    def count(self, outcome: str, reward: float, turns: int, repeat: int) -> None:
        self.episodes += 1
        self.wins += outcome == "won"
        self.errors += outcome == "error"
        self.reward += reward
        self.turns += turns
        self.repeats = max(self.repeats, repeat + 1)


Tallies = dict[tuple[Moment, str, int], Tally]
"""By moment, environment and level."""


class Part(NamedTuple):
    env: str
    level: int
    tally: Tally


class Figures(NamedTuple):
    """Each is None where it is not known."""

    success: float | None = None
    interval: tuple[float, float] | None = None
    reward: float | None = None
    turns: float | None = None
    level: float | None = None
    episodes: int | None = None
    errors: int = 0


def unclear_envs(parts: Sequence[Part]) -> set[str]:
    """Those that do not say who has won, and whose rewards do not tell either."""
    never_paid_in_full = {one.env for one in parts if one.tally.has_part_credit}
    never_paid_in_full -= {one.env for one in parts if one.tally.wins}
    return never_paid_in_full | {one.env for one in parts if one.tally.is_off_scale}


def figures_of(parts: Sequence[Part], unclear: set[str]) -> Figures:
    """As in a report, there is no rate where an episode was lost, or where the rewards do not tell a win."""
    tallies = [one.tally for one in parts]
    episodes, errors = sum(one.episodes for one in tallies), sum(one.errors for one in tallies)
    levelled = sum(one.tally.episodes for one in parts if one.level)
    level = sum(one.level * one.tally.episodes for one in parts) / levelled if levelled else None
    known = Figures(level=level, episodes=episodes, errors=errors)
    if errors:
        return known
    reward, turns = sum(one.reward for one in tallies), sum(one.turns for one in tallies)
    known = known._replace(reward=reward / episodes, turns=turns / episodes)
    if any(one.env in unclear for one in parts):
        return known
    wins, repeats = sum(one.wins for one in tallies), max(one.repeats for one in tallies)
    return known._replace(success=wins / episodes, interval=wilson(wins / repeats, episodes / repeats))
