"""What a command did."""

from dataclasses import dataclass
from typing import Literal, Self


@dataclass(slots=True)
class Outcome:
    """The answer to a command. `Outcome(text)` plays on; `won`, `lost` and `refused` build the other kinds.

    Terse feedback keeps only the text of an outcome that plays on, so every fact needed to play belongs there.
    `progress`, from 0 to 1, says how near the goal the episode now is, and feeds the dense reward.
    """

    text: str
    progress: float = 0.0
    kind: Literal["played", "won", "lost", "refused"] = "played"

    @classmethod
    def won(cls, text: str) -> Self:
        return cls(text, kind="won")

    @classmethod
    def lost(cls, text: str, progress: float = 0.0) -> Self:
        return cls(text, progress, "lost")

    @classmethod
    def refused(cls, text: str) -> Self:
        """The rules do not allow this. Say what was wrong and what would work, and change no state."""
        return cls(text, kind="refused")


def is_win(success: bool | None, reward: float, truncated: bool) -> bool:
    """Without info["success"], a positive last reward wins, unless it is part credit at the turn limit."""
    return reward > 0 and (reward >= 1 or not truncated) if success is None else success
