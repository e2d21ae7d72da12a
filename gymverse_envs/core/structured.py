"""A command whose arguments are more than words: numbers, flags, objects, several texts, or ones that may be left out.

On a line, each value is a bare word or JSON, so every value has a spelling that reads back as itself.
"""

import dataclasses
import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from random import Random
from typing import Any, get_type_hints

from gymverse_envs.core.arguments import Argument, ArgumentError, Domain, split_words
from gymverse_envs.core.calls import ToolCall
from gymverse_envs.core.declaration import Command, function_schema, parameters_of
from gymverse_envs.core.outcome import Outcome
from gymverse_envs.core.replies import read_reply
from gymverse_envs.core.values import ListOf, Nullable, OneOf, Scalar, ValueType, value_type

_WORD = re.compile(r"\S+")
_SINGLY_QUOTED = re.compile(r"'([^']*)'(?=[\s,]|\.?$)")
_GAP = re.compile(r"^[\s,]+")
_BARE = re.compile(r"[\w-]+")


def _finite(text: str) -> float:
    return float(Scalar(float).checked(text))


_JSON = json.JSONDecoder(strict=False, parse_float=_finite, parse_constant=_finite)


class StructuredCommand(Command):
    def __init__(self, method: Callable[..., Outcome], pattern: str, cost: int, domains: Mapping[str, Domain]) -> None:
        super().__init__(method, pattern, cost, domains)
        hints, marked = get_type_hints(method), get_type_hints(method, include_extras=True)
        parameters = parameters_of(method)
        self.types: dict[str, ValueType] = {}
        for name in (parameter.name for parameter in parameters):
            try:
                self.types[name] = value_type(hints.get(name))
            except TypeError as error:
                raise TypeError(f"The argument {name} of {method.__name__} cannot be read: {error}.") from None
        self._defaults = {one.name: one.default for one in parameters if one.default is not one.empty}
        self.required = [name for name in self.types if name not in self._defaults]
        self._single_words = {name for name in self.types if marked[name] in (str, str | None)}
        self._domains = domains
        self.bound = [
            Argument(name, False, isinstance(_inner(self.types[name]), ListOf), False, (), domain)
            for name, domain in domains.items()
            if isinstance(domain, str)
        ]
        self.usage = " ".join(self._placeholder(word[1:-1]) if word[0] == "{" else word for word in self._words)

    def read(self, action: str | ToolCall, words: list[str]) -> dict[str, Any] | None:
        """An argument that is left out is not among the values. Nor is a null for one that cannot be None."""
        try:
            given = self._of_call(action) if isinstance(action, ToolCall) else self._of_line(action)
            values = {
                name: self._checked(name, value)
                for name, value in given.items()
                if value is not None or isinstance(self.types[name], Nullable)
            }
        except ArgumentError:
            return None
        return values if set(self.required) <= values.keys() else None

    def spell(self, values: Mapping[str, Any]) -> str:
        """The line ends with its last value. An argument that is left out before that one has its default."""
        places = [place for place, word in enumerate(self._words) if word[0] == "{"]
        given = [place for place in places if self._words[place][1:-1] in values]
        end = places[0] if not given else None if given[-1] == places[-1] else given[-1] + 1
        whole = self._defaults | dict(values)
        line = " ".join(self._spelled(word[1:-1], whole) if word[0] == "{" else word for word in self._words[:end])
        if read_reply(line, line.__eq__) == line:
            return line
        return _as_json({"name": self.name, "arguments": values})  # a text in it looks like a reply of its own

    def schema(self) -> dict[str, Any]:
        arguments = {name: kind.schema() for name, kind in self.types.items()}
        return function_schema(self.name, self.help, arguments, self.required)

    def sample(self, task: object, rng: Random) -> str:
        values = {}
        for name, kind in self.types.items():
            domain = self._domains.get(name)
            if name in self.required or rng.random() < 0.5:
                bound = [argument for argument in self.bound if argument.name == name]
                values[name] = (
                    domain(task, rng) if callable(domain) else bound[0].sample(task, rng) if bound else kind.sample(rng)
                )
        return self.spell(values)

    def _checked(self, name: str, value: Any) -> Any:
        kind = self.types[name]
        if isinstance(value, str) and _inner(kind).hint[0] in "[{":  # an XML call holds only text
            with suppress(ValueError, RecursionError):
                value = _JSON.decode(value)
        value = kind.checked(value)
        if name in self._single_words and value is not None:
            return Argument(name, False, False, False, (), None).read(value)
        return value

    def _of_call(self, call: ToolCall) -> dict[str, Any]:
        names = {name.lower(): name for name in self.types}
        if not {name.lower() for name in call.arguments} <= names.keys():
            raise ArgumentError
        return {names[name.lower()]: value for name, value in call.arguments.items()}

    def _of_line(self, line: str) -> dict[str, Any]:
        given, rest = dict[str, Any](), line.strip()
        for place, word in enumerate(self._words):
            if rest in ("", ".") and (given or word[0] == "{"):
                break
            if word[0] == "{":
                given[word[1:-1]], end = self._next_value(word[1:-1], rest, place == len(self._words) - 1)
            elif (found := _WORD.match(rest)) and split_words(found[0]) == [word]:
                end = found.end()
            else:
                raise ArgumentError
            rest = _GAP.sub("", rest[end:])
        if rest not in ("", "."):
            raise ArgumentError
        return given

    def _next_value(self, name: str, text: str, is_last: bool) -> tuple[Any, int]:
        """The value at the start of the text, and where it ends. A last free text needs no quotes."""
        is_text = _inner(self.types[name]) == Scalar(str)
        takes_all = is_last and is_text and name not in self._single_words
        found: tuple[Any, int] | None = None
        if quoted := _SINGLY_QUOTED.match(text):
            found = quoted[1], quoted.end()
        elif text[0] == '"' or (text[0] in "[{" and not is_text):
            with suppress(ValueError, RecursionError):
                found = _JSON.raw_decode(text)
        if found and not (takes_all and text[found[1] :] not in ("", ".")):
            return found
        if text[0] in "\"'" and not takes_all:
            raise ArgumentError
        word = text if takes_all else text.split(maxsplit=1)[0]
        bare = word if is_text else word.rstrip(",").removesuffix(".")
        return None if bare == "null" else bare, len(word)

    def _spelled(self, name: str, values: Mapping[str, Any]) -> str:
        value = values.get(name)
        is_word = name in self._single_words or isinstance(_inner(self.types[name]), OneOf)
        if is_word and isinstance(value, str) and value != "null" and _BARE.fullmatch(value):
            return value
        return _as_json(value)

    def _placeholder(self, name: str) -> str:
        shown = name.upper() if name in self._single_words else f"<{name}: {self.types[name].hint}>"
        return shown if name in self.required else f"[{shown}]"


def _as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=dataclasses.asdict)


def _inner(kind: ValueType) -> ValueType:
    return kind.inner if isinstance(kind, Nullable) else kind
