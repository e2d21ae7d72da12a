"""A command is declared once. Its help line, parsing, tool schema and random sampling all come from here."""

from collections.abc import Callable, Mapping, Sequence
from itertools import product
from math import prod
from random import Random
from typing import Any, TypeVar, get_type_hints

from gymverse_envs.core.arguments import Argument, ArgumentError, Domain, split_words
from gymverse_envs.core.calls import ToolCall
from gymverse_envs.core.declaration import Command, function_schema, parameters_of
from gymverse_envs.core.outcome import Outcome
from gymverse_envs.core.structured import StructuredCommand

_Method = TypeVar("_Method", bound=Callable[..., Outcome])

MAX_ADMISSIBLE = 200


def command(pattern: str, /, *, cost: int = 0, **domains: Domain) -> Callable[[_Method], _Method]:
    """Declare a method of a `Task` as a command. Its docstring is the help that agents read.

    `pattern` is made of fixed words and `{arguments}`, whose types are the method's annotations. An argument with a
    default may be left out. `cost` is taken from the task's `budget` unless the command is refused.

    Each other keyword belongs to an argument. A string names the task's attribute that holds the values allowed now,
    in a fixed order; agents can see them. A function `(task, rng)` draws a plausible value for a free argument.
    """

    def declare(method: _Method) -> _Method:
        hints = get_type_hints(method, include_extras=True)
        plain = {
            one.name: argument
            for one in parameters_of(method)
            if one.default is one.empty
            and (argument := Argument.from_annotation(one.name, hints.get(one.name), domains.get(one.name)))
            and (pattern.rstrip().endswith(f"{{{one.name}}}") or not (argument.is_list or argument.is_verbatim))
        }
        method.__dict__["_command"] = (
            WordCommand(method, pattern, cost, domains, plain)
            if len(plain) == len(parameters_of(method))
            else StructuredCommand(method, pattern, cost, domains)
        )
        return method

    return declare


class WordCommand(Command):
    """Each argument is one word, but the last may be a list or a free text."""

    def __init__(
        self,
        method: Callable[..., Outcome],
        pattern: str,
        cost: int,
        domains: Mapping[str, Domain],
        arguments: dict[str, Argument],
    ) -> None:
        super().__init__(method, pattern, cost, domains)
        self.arguments = arguments
        self.parts = [arguments[word[1:-1]] if word.startswith("{") else word for word in self._words]
        self.usage = " ".join(part if isinstance(part, str) else part.placeholder for part in self.parts)
        self.bound = [argument for argument in self.arguments.values() if not argument.is_free]
        self.can_be_listed = not any(argument.is_free or argument.is_list for argument in self.arguments.values())
        self._has_list = any(argument.is_list for argument in self.arguments.values())
        self._has_verbatim = any(argument.is_verbatim for argument in self.arguments.values())
        self._form = " ".join(
            part.replace("%", "%%") if isinstance(part, str) else f"%({part.name})s" for part in self.parts
        )

    def read(self, action: str | ToolCall, words: list[str]) -> dict[str, Any] | None:
        try:
            if isinstance(action, ToolCall):
                texts = self._texts_of_call(action)
            elif self._has_verbatim or self._has_list:
                texts = self._texts_of_line(action if self._has_verbatim else " ".join(words))
            else:
                return self._read_words(words)
            return {name: argument.read(texts[name]) for name, argument in self.arguments.items()}
        except ArgumentError:
            return None

    def _read_words(self, words: list[str]) -> dict[str, Any]:
        if len(words) != len(self.parts):
            raise ArgumentError
        values = {}
        for place in range(1, len(words)):
            part, word = self.parts[place], words[place].removesuffix(".")
            if not isinstance(part, str):
                values[part.name] = part.read_word(word)
            elif part != word:
                raise ArgumentError
        return values

    def _texts_of_line(self, line: str) -> dict[str, str]:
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
        return self._form % ({name: _spelled(values[name]) for name in values} if self._has_list else values)

    def sample(self, task: object, rng: Random) -> str:
        values = {}
        for name, argument in self.arguments.items():
            values[name] = _spelled(argument.sample(task, rng))
        return self._form % values

    def schema(self) -> dict[str, Any]:
        return function_schema(self.name, self.help, {name: one.schema() for name, one in self.arguments.items()})


def spell_all(commands: Sequence[Command], task: object) -> tuple[str, ...]:
    """Every way to fill in `commands`, which can all be listed, now; nothing if there are too many."""
    actions: list[str] = []
    for declared in commands:
        pools = [argument.choices(task) or () for argument in declared.bound]
        names = [argument.name for argument in declared.bound]
        if len(actions) + prod(map(len, pools)) > MAX_ADMISSIBLE:
            return ()
        actions += [declared.spell(dict(zip(names, values, strict=True))) for values in product(*pools)]
    return tuple(actions)


def _spelled(value: object) -> str:
    return " ".join(map(str, value)) if isinstance(value, (list, tuple)) else str(value)
