"""Each environment's level, which follows the policy's results there."""

from dataclasses import dataclass, field
from random import Random

_EASIER_SHARE = 0.5


@dataclass(kw_only=True)
class Curriculum:
    levels: dict[str, int]
    """Of the environments that have levels."""
    tops: dict[str, int]
    """How high each of them may go."""
    up: float = 0.8
    down: float = 0.1
    patience: int = 1
    lowest: int = 1
    window: int = 1
    streaks: dict[str, int] = field(default_factory=dict)
    """Rollouts in a row at or above `up`, or if negative, at or below `down`."""

    def draw(self, name: str, rng: Random) -> int:
        """The level for one rollout: half the time the current one, and else another of the window under it.

        All of an environment's groups share it, since PERPO compares their episodes with each other.
        """
        level = self.levels[name]
        easier = range(max(self.lowest, level - self.window + 1), level)
        return rng.choice(easier) if easier and rng.random() < _EASIER_SHARE else level

    def record(self, name: str, score: float) -> None:
        """Take in the score of one rollout that an environment played at its current level."""
        if name not in self.levels:
            return
        direction = 1 if score >= self.up else -1 if score <= self.down else 0
        streak = self.streaks.get(name, 0)
        streak = streak + direction if streak * direction > 0 else direction
        if abs(streak) >= self.patience:
            self.levels[name] = min(self.tops[name], max(self.lowest, self.levels[name] + direction))
            streak = 0
        self.streaks[name] = streak
