"""Reward functions in TRL's form: each takes a batch of completions, with the rows' columns, and returns numbers."""

import inspect
import math
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from gymverse_envs.adapters.data_files import column_key
from gymverse_envs.core.awaiting import results_of
from gymverse_envs.core.errors import UsageError, describe, suggestion

_OWN_ARGUMENTS = ("prompts", "completions", "completion_ids", "trainer_state", "log_extra", "log_metric")


def name_of(function: Callable[..., Any]) -> str:
    return getattr(getattr(function, "func", function), "__name__", type(function).__name__)


class RewardFunction:
    """It is given only the arguments that it takes. It may spell a column in another case, or with _ for a space."""

    def __init__(self, function: Callable[..., Any], weight: float, columns: Collection[str], source: str) -> None:
        self.function, self.weight, self.name = function, weight, name_of(function)
        parameters = inspect.signature(function).parameters.values()
        named = [one for one in parameters if one.kind in (one.POSITIONAL_OR_KEYWORD, one.KEYWORD_ONLY)]
        offered = [*_OWN_ARGUMENTS, *columns]
        by_key = {column_key(name): name for name in offered}
        self._sources = {name: name for name in offered if any(one.kind is one.VAR_KEYWORD for one in parameters)}
        for parameter in named:
            if found := parameter.name if parameter.name in offered else by_key.get(column_key(parameter.name)):
                self._sources[parameter.name] = found
            elif parameter.default is parameter.empty:
                raise UsageError(
                    f"The reward function {self.name} takes {parameter.name}, and {source} has no such column."
                    f"{suggestion(parameter.name, offered)} "
                    f"It can take: {', '.join(['completions', 'prompts', *columns])}."
                )

    def __call__(self, batch: Mapping[str, Any]) -> list[float | None]:
        """None where it gives no verdict."""
        try:
            (found,) = results_of([self.function(**{name: batch[key] for name, key in self._sources.items()})])
        except Exception as error:
            raise UsageError(
                f"The reward function {self.name} raised {describe(error):.300}{_where(error)}. "
                "Mend it, or let it return None for a completion that it cannot score."
            ) from error
        try:
            values = [None if value is None or math.isnan(value) else float(value) for value in found]
        except (TypeError, ValueError):
            values = []
        if len(values) != len(batch["completions"]) or math.inf in (abs(value or 0) for value in values):
            raise UsageError(
                f"The reward function {self.name} must return a list with a finite number, or None, for each of its "
                f"{len(batch['completions'])} completions, not {found!r:.60}."
            )
        return values


def weighted(functions: Sequence[RewardFunction], values: Sequence[float | None]) -> float | None:
    parts = [function.weight * value for function, value in zip(functions, values, strict=True) if value is not None]
    return sum(parts) if parts else None


def _where(error: Exception) -> str:
    frames = inspect.getinnerframes(error.__traceback__, 0)[1:] if error.__traceback__ else []
    return f", at line {frames[-1].lineno} of {frames[-1].filename}" if frames else ""
