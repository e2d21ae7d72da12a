"""What a command did."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

_ROUNDING = 1e-6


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


def is_win(success: bool | None, rewards: Sequence[float]) -> bool:
    """Without info["success"], it takes a last reward of 1, or one that brings the sum to 1. Part credit is no win."""
    if success is not None:
        return success
    return rewards[-1] >= 1 - _ROUNDING or (rewards[-1] > 0 and abs(sum(rewards) - 1) <= _ROUNDING)


def is_off_scale(rewards: Sequence[float]) -> bool:
    """Whether an episode's rewards show that 1 is not what a win pays."""
    return any(reward > 1 + _ROUNDING for reward in rewards) or any(reward >= 1 for reward in rewards[:-1])


def flag_in(info: Mapping[str, Any], name: str) -> bool | None:
    """info["success"] or info["valid"], if it is given. Text such as "False" would count as true, so it is refused."""
    if (value := info.get(name)) is None:
        return None
    if isinstance(value, str | bytes) or value not in (False, True):
        raise TypeError(f'info["{name}"] must be True or False, not {value!r:.40}')
    return bool(value)


def revision_in(info: Mapping[str, Any]) -> int | None:
    """Other people's environments may use the same key for something else, such as a commit."""
    return revision if type(revision := info.get("revision")) is int else None
