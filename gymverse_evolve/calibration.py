"""Find a level at which the agent wins a new environment sometimes, but not always."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean

from gymverse_envs import Episode

EPISODES = 32
_AIM = 0.5


@dataclass(frozen=True)
class Calibration:
    rates: dict[int, float]
    """By the levels that were played."""
    fault: str = ""

    @property
    def level(self) -> int | None:
        """Where it starts; None if it cannot join."""
        mixed = [level for level, rate in self.rates.items() if 0 < rate < 1 and not self.fault]
        return min(mixed, key=lambda level: (abs(self.rates[level] - _AIM), level), default=None)

    @property
    def obstacle(self) -> str:
        if self.fault:
            return self.fault
        rates = ", ".join(f"{rate:.0%} at level {level}" for level, rate in sorted(self.rates.items()))
        return f"At no level does the agent win sometimes but not always. It wins {rates}."


def calibrate(play: Callable[[int], Sequence[Episode]], lowest: int, highest: int) -> Calibration:
    """Play the lowest level, and then bisect for the one that is won half the time."""
    rates: dict[int, float] = {}
    level = lowest
    while lowest <= highest:
        episodes = play(level)
        if faulty := [episode for episode in episodes if episode.error]:
            return Calibration(rates, f"It failed at seed {faulty[0].seed} of level {level}. {faulty[0].error}")
        rates[level] = fmean(episode.success for episode in episodes)
        lowest, highest = (level + 1, highest) if rates[level] > _AIM else (lowest, level - 1)
        level = (lowest + highest) // 2
    return Calibration(rates)
