"""Each environment's level, which follows the policy's results there."""

from dataclasses import dataclass, field


@dataclass(kw_only=True)
class Curriculum:
    levels: dict[str, int]
    """Of the environments that have levels."""
    up: float = 0.8
    down: float = 0.1
    patience: int = 1
    lowest: int = 1
    highest: int = 10
    streaks: dict[str, int] = field(default_factory=dict)
    """Rollouts in a row at or above `up`, or if negative, at or below `down`."""

    def record(self, name: str, score: float) -> None:
        """Take in one rollout's score for an environment that took part in it."""
        if name not in self.levels:
            return
        direction = 1 if score >= self.up else -1 if score <= self.down else 0
        streak = self.streaks.get(name, 0)
        streak = streak + direction if streak * direction > 0 else direction
        if abs(streak) >= self.patience:
            self.levels[name] = min(self.highest, max(self.lowest, self.levels[name] + direction))
            streak = 0
        self.streaks[name] = streak
