"""Difficulty as data: the value of each knob at each level."""

import copy
from collections.abc import Mapping, Sequence
from types import SimpleNamespace
from typing import Any, Self

from gymverse_envs.core.errors import UsageError, check_count

BASE_LEVELS = 10
"""Every environment that has levels has these. Some go on beyond them."""

HIGHEST_TOP = 100


def check_level(value: object, name: str = "complexity") -> int:
    """For where the environment, and so its top, is not known yet."""
    return check_count(name, value)


def check_level_of(owner: str, top: int, value: object, name: str = "complexity") -> int:
    try:
        return check_count(name, value, 1, top)
    except UsageError as error:
        raise UsageError(f"{error} The top level of {owner} is {top}.") from None


def top_in(info: Mapping[str, Any]) -> int:
    """The top level that a reset reports; 0 if there are no levels."""
    return int(info.get("max_complexity") or (BASE_LEVELS if info.get("complexity") else 0))


class Levels:
    """The knobs of a task. Each is a pair, spread evenly from level 1 to level 10, or all ten values.

    The knob `turns` is the turn limit.
    """

    def __init__(self, *, turns: Sequence[int] = (10, 100), **knobs: Sequence[int]) -> None:
        self.top = BASE_LEVELS
        self._knobs = {name: _base_values(name, values) for name, values in (knobs | {"turns": turns}).items()}
        self._require_distinct()

    def up_to(self, top: int, /, **knobs: int | Sequence[int]) -> Self:
        """These levels, and further ones up to `top`.

        Give a knob its value at `top`, towards which it moves evenly, or a value for each new level. The others stay.
        """
        if not self.top < top <= HIGHEST_TOP:
            raise ValueError(f"The new top must be from {self.top + 1} to {HIGHEST_TOP}, not {top}.")
        for name in knobs.keys() - self._knobs.keys():
            raise ValueError(f"There is no knob named {name}. Declare it for the first {BASE_LEVELS} levels too.")
        longer, added = copy.copy(self), top - self.top
        longer.top, longer._knobs = top, {}
        for name, values in self._knobs.items():
            given = knobs.get(name, [values[-1]] * added)
            further = _spread(values[-1], given, added + 1)[1:] if isinstance(given, int) else tuple(given)
            if len(further) != added:
                raise ValueError(f"The knob {name} needs its value at level {top}, or {added} values.")
            longer._knobs[name] = values + further
        longer._require_distinct()
        return longer

    def at(self, complexity: int) -> SimpleNamespace:
        """The knobs at one level, as attributes."""
        index = check_count("complexity", complexity, 1, self.top) - 1
        return SimpleNamespace(**{name: values[index] for name, values in self._knobs.items()})

    def _require_distinct(self) -> None:
        if len(set(zip(*(values for name, values in self._knobs.items() if name != "turns"), strict=True))) < self.top:
            raise ValueError("Two levels are the same. Widen a knob's range, or add a knob.")


def _base_values(name: str, values: Sequence[int]) -> tuple[int, ...]:
    if len(values) == BASE_LEVELS:
        return tuple(values)
    if len(values) != 2:
        raise ValueError(f"The knob {name} needs a (first, last) pair or {BASE_LEVELS} values, not {len(values)}.")
    return _spread(values[0], values[1], BASE_LEVELS)


def _spread(first: int, last: int, count: int) -> tuple[int, ...]:
    return tuple(first + round((last - first) * index / (count - 1)) for index in range(count))
