"""Difficulty as data: the value of each knob at each of the ten levels."""

from collections.abc import Sequence
from types import SimpleNamespace

from gymverse_envs.core.errors import check_count

MAX_LEVEL = 10


def check_level(value: object, name: str = "complexity") -> int:
    return check_count(name, value, 1, MAX_LEVEL)


class Levels:
    """The knobs of a task. Each is a pair, spread evenly from level 1 to level 10, or all ten values.

    The knob `turns` is the turn limit.
    """

    def __init__(self, *, turns: Sequence[int] = (10, 100), **knobs: Sequence[int]) -> None:
        self._knobs = {name: _spread(name, values) for name, values in knobs.items()}
        if len(set(zip(*self._knobs.values(), strict=True))) < MAX_LEVEL:
            raise ValueError("Two levels are the same. Widen a knob's range, or add a knob.")
        self._knobs["turns"] = _spread("turns", turns)

    def at(self, complexity: int) -> SimpleNamespace:
        """The knobs at one level, as attributes."""
        index = check_level(complexity) - 1
        return SimpleNamespace(**{name: values[index] for name, values in self._knobs.items()})


def _spread(name: str, values: Sequence[int]) -> tuple[int, ...]:
    if len(values) == MAX_LEVEL:
        return tuple(values)
    if len(values) != 2:
        raise ValueError(f"The knob {name} needs a (first, last) pair or {MAX_LEVEL} values, not {len(values)}.")
    first, last = values
    return tuple(first + round((last - first) * index / (MAX_LEVEL - 1)) for index in range(MAX_LEVEL))
