"""The types that JSON can hold, as a command's annotations name them: checked, described and drawn at random."""

import dataclasses
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from random import Random
from string import ascii_lowercase
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints, is_typeddict

from gymverse_envs.core.arguments import MAX_LIST, ArgumentError

_JSON_NAMES = {int: "integer", float: "number", bool: "boolean", str: "string", NoneType: "null"}
_TRUTHS = dict.fromkeys(("true", "yes", "on"), True) | dict.fromkeys(("false", "no", "off"), False)
_MOST_DEPTH = 8
_MOST_WHOLE = 10**18


class ValueType(ABC):
    @abstractmethod
    def checked(self, value: Any) -> Any:
        """The value as the method gets it. Raises `ArgumentError` if it is of another type."""

    @abstractmethod
    def schema(self) -> dict[str, Any]: ...

    @abstractmethod
    def sample(self, rng: Random) -> Any: ...

    @property
    @abstractmethod
    def hint(self) -> str:
        """How a help line describes it."""


@dataclass(frozen=True)
class Scalar(ValueType):
    kind: type

    def checked(self, value: Any) -> Any:
        """Models often quote a number, and leave the quotes off a text that looks like one."""
        if self.kind is str and type(value) in (str, int, float):
            return str(value)
        if self.kind is bool and (truth := _TRUTHS.get(str(value).lower())) is not None:
            return truth
        if self.kind in (int, float) and type(value) in (str, int, float):
            with suppress(ValueError, OverflowError):
                if self.kind is float and math.isfinite(number := float(value)):
                    return number
                is_whole = not isinstance(value, float) or value.is_integer()
                if self.kind is int and is_whole and abs(int(value)) < _MOST_WHOLE:
                    return int(value)
        raise ArgumentError

    def schema(self) -> dict[str, Any]:
        return {"type": _JSON_NAMES[self.kind]}

    def sample(self, rng: Random) -> Any:
        number = rng.randrange(20)
        return {int: number // 2, float: number / 2, bool: number < 10, str: ascii_lowercase[number]}[self.kind]

    @property
    def hint(self) -> str:
        return {int: "whole number", float: "number", bool: "true|false", str: '"text"'}[self.kind]


@dataclass(frozen=True)
class OneOf(ValueType):
    literals: tuple[Any, ...]

    def checked(self, value: Any) -> Any:
        for spell in (repr, lambda one: str(one).lower()):
            for literal in self.literals:
                if spell(literal) == spell(value):
                    return literal
        raise ArgumentError

    def schema(self) -> dict[str, Any]:
        return {"type": _JSON_NAMES[type(self.literals[0])], "enum": list(self.literals)}

    def sample(self, rng: Random) -> Any:
        return rng.choice(self.literals)

    @property
    def hint(self) -> str:
        return "|".join(map(str, self.literals))


@dataclass(frozen=True)
class Nullable(ValueType):
    inner: ValueType

    def checked(self, value: Any) -> Any:
        return None if value is None else self.inner.checked(value)

    def schema(self) -> dict[str, Any]:
        return {"anyOf": [self.inner.schema(), {"type": "null"}]}

    def sample(self, rng: Random) -> Any:
        return self.inner.sample(rng)

    @property
    def hint(self) -> str:
        return f"{self.inner.hint} or null"


@dataclass(frozen=True)
class ListOf(ValueType):
    item: ValueType

    def checked(self, value: Any) -> list[Any]:
        if not isinstance(value, list) or len(value) > MAX_LIST:
            raise ArgumentError
        return list(map(self.item.checked, value))

    def schema(self) -> dict[str, Any]:
        return {"type": "array", "items": self.item.schema()}

    def sample(self, rng: Random) -> list[Any]:
        return [self.item.sample(rng) for _ in range(rng.randint(1, 3))]

    @property
    def hint(self) -> str:
        return f"[{self.item.hint}, ...]"


@dataclass(frozen=True)
class MapOf(ValueType):
    item: ValueType | None
    """None takes any value."""

    def checked(self, value: Any) -> dict[str, Any]:
        if not isinstance(value, dict) or len(value) > MAX_LIST:
            raise ArgumentError
        return {key: self.item.checked(one) for key, one in value.items()} if self.item else value

    def schema(self) -> dict[str, Any]:
        return {"type": "object", "additionalProperties": self.item.schema() if self.item else True}

    def sample(self, rng: Random) -> dict[str, Any]:
        return {rng.choice(ascii_lowercase): (self.item or Scalar(int)).sample(rng)}

    @property
    def hint(self) -> str:
        return f'{{"key": {self.item.hint if self.item else "value"}, ...}}'


@dataclass(frozen=True)
class Record(ValueType):
    """A `TypedDict` or a dataclass."""

    make: Callable[..., Any]
    fields: Mapping[str, ValueType]
    required: tuple[str, ...]

    def checked(self, value: Any) -> Any:
        if not (isinstance(value, dict) and set(self.required) <= value.keys() <= self.fields.keys()):
            raise ArgumentError
        return self.make(**{name: self.fields[name].checked(one) for name, one in value.items()})

    def schema(self) -> dict[str, Any]:
        properties = {name: kind.schema() for name, kind in self.fields.items()}
        return {"type": "object", "properties": properties, "required": [*self.required], "additionalProperties": False}

    def sample(self, rng: Random) -> dict[str, Any]:
        return {name: self.fields[name].sample(rng) for name in self.required}

    @property
    def hint(self) -> str:
        parts = (f'"{name}"{"?" * (name not in self.required)}: {kind.hint}' for name, kind in self.fields.items())
        return f"{{{', '.join(parts)}}}"


def value_type(annotation: Any, depth: int = 0) -> ValueType:
    """Raises `TypeError` for what JSON cannot hold."""
    origin, inside = get_origin(annotation) or annotation, get_args(annotation)
    if depth > _MOST_DEPTH:
        raise TypeError("it contains itself, or is nested too deeply")
    if annotation in (int, float, bool, str):
        return Scalar(annotation)
    if origin is Literal and len(kinds := set(map(type, inside))) == 1 and kinds <= {int, str, bool}:
        return OneOf(inside)
    if origin in (Union, UnionType) and len(inside) == 2 and NoneType in inside:
        return Nullable(value_type(inside[inside[0] is NoneType], depth + 1))
    if origin is list and inside:
        return ListOf(value_type(inside[0], depth + 1))
    if origin is dict and inside[:1] in ((), (str,)):
        return MapOf(None if inside[1:] in ((), (Any,), (object,)) else value_type(inside[1], depth + 1))
    if is_typeddict(annotation) or dataclasses.is_dataclass(annotation):
        return _record(annotation, depth)
    raise TypeError(f"{annotation!r} is no int, float, bool, str, Literal, list, dict, TypedDict or dataclass")


def _record(kind: Any, depth: int) -> Record:
    hints = get_type_hints(kind)
    if is_typeddict(kind):
        names, required = list(hints), [name for name in hints if name in kind.__required_keys__]
    else:
        own = [item for item in dataclasses.fields(kind) if item.init]
        names = [item.name for item in own]
        required = [item.name for item in own if item.default is item.default_factory is dataclasses.MISSING]
    return Record(kind, {name: value_type(hints[name], depth + 1) for name in names}, tuple(required))
