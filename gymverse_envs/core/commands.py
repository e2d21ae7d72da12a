"""A command is declared once. Its help line, parsing, tool schema and random sampling all come from here."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from itertools import product
from math import prod
from random import Random
from typing import Any, TypeVar, get_type_hints

from gymverse_envs.core.arguments import Argument, ArgumentError, Domain, split_words
from gymverse_envs.core.outcome import Outcome
from gymverse_envs.core.replies import ToolCall

_Method = TypeVar("_Method", bound=Callable[..., Outcome])

MAX_ADMISSIBLE = 200


def command(pattern: str, /, *, cost: int = 0, **domains: Domain) -> Callable[[_Method], _Method]:
    """Declare a method of a `Task` as a command. Its docstring is the help that agents read.

    `pattern` is made of fixed words and `{arguments}`, whose types are the method's annotations. A list or
    `Verbatim` argument comes last. `cost` is taken from the task's `budget` unless the command is refused.

    Each other keyword belongs to an argument. A string names the task's attribute that holds the values allowed now,
    in a fixed order; agents can see them. A function `(task, rng)` draws a plausible value for a free argument.
    """

    def declare(method: _Method) -> _Method:
        method.__dict__["_command"] = Command(method, pattern, cost, domains)
        return method

    return declare


class Command:
    def __init__(self, method: Callable[..., Outcome], pattern: str, cost: int, domains: Mapping[str, Domain]) -> None:
        self.name = method.__name__
        self.cost = cost
        self.description = " ".join((method.__doc__ or "").split())
        hints = get_type_hints(method, include_extras=True)
        self.arguments = {
            name: Argument.from_annotation(name, hints.get(name), domains.get(name))
            for name in list(inspect.signature(method).parameters)[1:]
        }
        words = pattern.split()
        named = [word[1:-1] for word in words if word.startswith("{")]
        if sorted(named) != sorted(self.arguments) or not set(domains) <= set(named):
            raise TypeError(
                f"The pattern, keywords and parameters of the command {self.name} must name the same things."
            )
        self.parts = [self.arguments[word[1:-1]] if word.startswith("{") else word.lower() for word in words]
        if not self.description or not self.parts or not isinstance(self.parts[0], str):
            raise TypeError(f"The command {self.name} needs a docstring, and a pattern that starts with a fixed word.")
        if any(isinstance(part, Argument) and (part.is_list or part.is_verbatim) for part in self.parts[:-1]):
            raise TypeError(f"In the command {self.name}, a list or Verbatim argument must come last.")
        self.usage = " ".join(part if isinstance(part, str) else part.placeholder for part in self.parts)

    @property
    def help(self) -> str:
        return f"{self.usage}: {self.description}" + (f" Costs {self.cost}." if self.cost else "")

    def is_named_by(self, action: str | ToolCall) -> bool:
        if isinstance(action, ToolCall):
            return action.name.strip().lower() == self.name.lower()
        return split_words(action[:100])[:1] == self.parts[:1]

    def read(self, action: str | ToolCall) -> dict[str, Any] | None:
        """The typed arguments of an action that names this command, or None if it does not have its form."""
        try:
            texts = self._texts_of_call(action) if isinstance(action, ToolCall) else self._texts_of_line(action)
            return {name: argument.read(texts[name]) for name, argument in self.arguments.items()}
        except ArgumentError:
            return None

    def _texts_of_line(self, line: str) -> dict[str, str]:
        last = self.parts[-1]
        if not (isinstance(last, Argument) and last.is_verbatim):
            line = " ".join(split_words(line))
        pieces = line.split(maxsplit=len(self.parts) - 1)
        if len(pieces) != len(self.parts):
            raise ArgumentError
        pairs = list(zip(self.parts, pieces, strict=True))
        if any(isinstance(part, str) and split_words(piece) != [part] for part, piece in pairs):
            raise ArgumentError
        return {part.name: piece for part, piece in pairs if isinstance(part, Argument)}

    def _texts_of_call(self, call: ToolCall) -> dict[str, str]:
        given = {name.lower(): value for name, value in call.arguments.items()}
        if given.keys() != {name.lower() for name in self.arguments}:
            raise ArgumentError
        for value in given.values():
            if any(type(item) not in (str, int) for item in (value if isinstance(value, list) else [value])):
                raise ArgumentError
        return {name: _spelled(given[name.lower()]) for name in self.arguments}

    def spell(self, values: Mapping[str, object]) -> str:
        return " ".join(part if isinstance(part, str) else _spelled(values[part.name]) for part in self.parts)

    def has_choices_left(self, task: object) -> bool:
        pools = (argument.choices(task) for argument in self.arguments.values())
        return all(pool is None or len(pool) > 0 for pool in pools)

    def sample(self, task: object, rng: Random) -> str:
        return self.spell({name: argument.sample(task, rng) for name, argument in self.arguments.items()})

    def schema(self) -> dict[str, Any]:
        """The command as an OpenAI-style tool."""
        parameters = {
            "type": "object",
            "properties": {name: argument.schema() for name, argument in self.arguments.items()},
            "required": list(self.arguments),
            "additionalProperties": False,
        }
        return {"type": "function", "function": {"name": self.name, "description": self.help, "parameters": parameters}}


def spell_all(commands: Sequence[Command], task: object) -> tuple[str, ...]:
    """Every way to fill in `commands` now; nothing if one takes a free argument or a list, or if there are too many."""
    actions: list[str] = []
    for declared in commands:
        pools = []
        for argument in declared.arguments.values():
            pool = None if argument.is_list else argument.choices(task)
            if pool is None:
                return ()
            pools.append(pool)
        if len(actions) + prod(map(len, pools)) > MAX_ADMISSIBLE:
            return ()
        actions += [declared.spell(dict(zip(declared.arguments, values, strict=True))) for values in product(*pools)]
    return tuple(actions)


def _spelled(value: object) -> str:
    return " ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
