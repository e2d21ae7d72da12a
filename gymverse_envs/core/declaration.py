"""What every kind of command has: a name, a pattern, a cost and a help line."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from random import Random
from typing import Any

from gymverse_envs.core.arguments import Argument, Domain
from gymverse_envs.core.calls import ToolCall
from gymverse_envs.core.outcome import Outcome


class Command(ABC):
    usage: str
    bound: list[Argument]
    """The arguments whose values are drawn from choices."""
    can_be_listed = False

    def __init__(self, method: Callable[..., Outcome], pattern: str, cost: int, domains: Mapping[str, Domain]) -> None:
        self.name, self.cost = method.__name__, cost
        self.description = " ".join((method.__doc__ or "").split())
        self._words = [word if word.startswith("{") else word.lower() for word in pattern.split()]
        named = [word[1:-1] for word in self._words if word.startswith("{")]
        if sorted(named) != sorted(one.name for one in parameters_of(method)) or not set(domains) <= set(named):
            raise TypeError(
                f"The pattern, keywords and parameters of the command {self.name} must name the same things."
            )
        if not self.description or not self._words or self._words[0].startswith("{"):
            raise TypeError(f"The command {self.name} needs a docstring, and a pattern that starts with a fixed word.")
        self.first_word = self._words[0]

    @property
    def help(self) -> str:
        return f"{self.usage}: {self.description}" + (f" Costs {self.cost}." if self.cost else "")

    def has_choices_left(self, task: object) -> bool:
        return not self.bound or all(argument.choices(task) for argument in self.bound)

    @abstractmethod
    def read(self, action: str | ToolCall, words: list[str]) -> dict[str, Any] | None:
        """The typed arguments of an action that names this command, or None if it does not have its form.

        `words` are those of a line, which is split only once.
        """

    @abstractmethod
    def spell(self, values: Mapping[str, Any]) -> str: ...

    @abstractmethod
    def sample(self, task: object, rng: Random) -> str: ...

    @abstractmethod
    def schema(self) -> dict[str, Any]:
        """The command as an OpenAI-style tool."""


def parameters_of(method: Callable[..., Outcome]) -> list[inspect.Parameter]:
    return list(inspect.signature(method).parameters.values())[1:]


def function_schema(
    name: str, description: str, arguments: dict[str, Any], required: Sequence[str] | None = None
) -> dict[str, Any]:
    """By default, all arguments are required."""
    parameters = {
        "type": "object",
        "properties": arguments,
        "required": [*(arguments if required is None else required)],
    }
    function = {"name": name, "description": description, "parameters": parameters | {"additionalProperties": False}}
    return {"type": "function", "function": function}
