"""How often a player may win without the skill, and the measurement that holds it to that."""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from gymverse_envs.core import BASE_LEVELS
from gymverse_verifiers.gate_run import GateRun
from gymverse_verifiers.runner import Played
from gymverse_verifiers.settings import CERTIFICATE_SEEDS, spare_seeds
from gymverse_verifiers.verdicts import Failure, Inconclusive, Reproduction

NAIVE_LIMIT = 0.25
"""From level 10, the share for a rule of thumb that is a true first step towards the skill. Below, it may win all."""

_RISK, _EARLY_RISK = 0.01, 0.0001
_LOOKS, _UPPER_LOOKS = (6, 20, 50, 100), (2, 5, 15)
_UPPER_SEEDS = 30


def blind_limit(level: int) -> float:
    """The share of episodes that a blind player may win."""
    return 0.3 if level <= 2 else 0.1 if level <= 6 else 0.02


def shortcut_limit(level: int) -> float:
    """The share for a player that wins by a trick, which teaches nothing of the skill."""
    return 0.4 if level <= 2 else 0.2 if level <= 6 else 0.05


@dataclass(frozen=True)
class Rate:
    level: int
    limit: float
    wins: int
    episodes: int
    first_win: Reproduction | None

    @property
    def share(self) -> float:
        return round(self.wins / self.episodes, 3)

    @property
    def is_too_high(self) -> bool:
        return lower_bound(self.wins, self.episodes) > self.limit

    def failure(self, player: str, how: str) -> Failure:
        where = f" at level {self.level}" if self.level else ""
        return Failure(
            f"{player} wins {self.wins} of {self.episodes} episodes{where}: {how}. That is at least "
            f"{lower_bound(self.wins, self.episodes):.1%} at 99% confidence, and at most {self.limit:.0%} may.",
            self.first_win,
        )


def measure(
    play: Callable[[int], Played], level: int, limits: Sequence[float], seeds: Sequence[int], looks: Collection[int]
) -> Rate:
    """It stops at a look if the rate is under each limit, or so far above it that the risk stays about 1%."""
    won: list[Reproduction] = []
    for number, seed in enumerate(seeds, 1):
        if (played := play(seed)).won:
            won.append(played.script)
        if number in looks:
            sure = lower_bound(len(won), number, _EARLY_RISK)
            if all(len(won) < limit * number or sure > limit for limit in limits):
                break
    return Rate(level, limits[0], len(won), number, won[0] if won else None)


def measure_shortcut(
    gate: GateRun, play: Callable[[int], Played], level: int, lower: Sequence[Rate], limits: Sequence[float] = ()
) -> Rate:
    """A player that won nothing at the level before gets a shorter first look."""
    is_upper = level > BASE_LEVELS
    seeds = spare_seeds(gate.settings.first_seed, _UPPER_SEEDS if is_upper else CERTIFICATE_SEEDS)
    looks = (_UPPER_LOOKS if is_upper else _LOOKS)[not lower or lower[-1].wins > 0 :]
    return measure(play, level, limits or [shortcut_limit(level)], seeds, looks)


def opposed_levels(gate: GateRun, thorough: bool) -> list[int]:
    """The lowest level under each limit. A thorough look takes some more, and the top."""
    if not gate.levels[0]:
        return [0]
    return sorted({1, 2, 3, 7, 10, gate.top}) if thorough else [1, 3, 7]


def describe(rates: Sequence[Rate]) -> str:
    return ", ".join(f"{rate.share:.0%}" + f" at level {rate.level}" * bool(rate.level) for rate in rates)


def require_clear_wins(gate: GateRun) -> None:
    turns = [turn for level in gate.levels for played in gate.wandered[level] for turn in played.turns]
    if all(turn.success is None for turn in turns) and len({turn.reward for turn in turns if turn.reward >= 1}) > 1:
        raise Inconclusive('Its rewards do not tell a win from part credit. Give info["success"].')


def lower_bound(wins: int, trials: int, risk: float = _RISK) -> float:
    """Clopper and Pearson's exact bound, one-sided: the rate at which so many wins have that chance."""
    low, high = 0.0, wins / trials
    ways = [math.lgamma(trials + 1) - math.lgamma(k + 1) - math.lgamma(trials - k + 1) for k in range(trials + 1)]
    while high - low > 1e-6:
        rate = (low + high) / 2
        logs = (ways[k] + k * math.log(rate) + (trials - k) * math.log1p(-rate) for k in range(wins, trials + 1))
        low, high = (rate, high) if sum(map(math.exp, logs)) < risk else (low, rate)
    return low
