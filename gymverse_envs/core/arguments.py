"""One typed argument of a command: how it is read, checked, shown and drawn at random."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from itertools import islice
from random import Random
from string import ascii_lowercase
from typing import Annotated, Any, Literal, Self, get_args, get_origin

Verbatim = Annotated[str, "verbatim"]
"""The type of a free-text argument, such as SQL or a path, whose case, spaces and punctuation are kept."""

Domain = str | Callable[[Any, Random], object]

_INTEGER = re.compile(r"[+-]?[0-9]{1,18}")
_DECORATION = re.compile("[\"'`,\\[\\]()\u201c\u201d\u2018\u2019]")
_MAX_WORD = 64
MAX_LIST = 200
_MAX_SHOWN = 30


class ArgumentError(ValueError):
    """The text is not a value of the argument's type."""


def split_words(text: str) -> list[str]:
    """Lower-case words, without quotes, commas, brackets or a final full stop."""
    return _DECORATION.sub(" ", text).lower().rstrip().removesuffix(".").split()


@dataclass(frozen=True)
class Argument:
    name: str
    is_number: bool
    is_list: bool
    is_verbatim: bool
    literals: tuple[object, ...]
    domain: Domain | None

    @classmethod
    def from_annotation(cls, name: str, annotation: object, domain: Domain | None) -> Self | None:
        """None for a type that is not written in plain words."""
        is_list = get_origin(annotation) is list
        item = get_args(annotation)[0] if is_list else annotation
        literals = get_args(item) if get_origin(item) is Literal else ()
        is_verbatim = annotation == Verbatim
        if not (literals or is_verbatim or item in (int, str)):
            return None
        is_number = item is int or (bool(literals) and isinstance(literals[0], int))
        return cls(name, is_number, is_list, is_verbatim, literals, domain)

    @property
    def placeholder(self) -> str:
        return ("|".join(map(str, self.literals)) or self.name.upper()) + ("..." if self.is_list else "")

    @property
    def is_free(self) -> bool:
        return not (isinstance(self.domain, str) or self.literals)

    def choices(self, task: object) -> Collection[Any] | None:
        """The values allowed now, or None for a free argument."""
        return getattr(task, self.domain) if isinstance(self.domain, str) else self.literals or None

    def read(self, text: str) -> Any:
        if self.is_verbatim and text:
            return text
        values = [self.read_word(word) for word in split_words(text)[: MAX_LIST + 1]]
        if not 1 <= len(values) <= (MAX_LIST if self.is_list else 1):
            raise ArgumentError
        return values if self.is_list else values[0]

    def read_word(self, word: str) -> int | str:
        if not 0 < len(word) <= _MAX_WORD or not (_INTEGER.fullmatch(word) if self.is_number else word.isprintable()):
            raise ArgumentError
        return int(word) if self.is_number else word

    def resolve(self, task: object, value: Any) -> tuple[Any, str]:
        """Return the value as the task spells it, and a complaint if it is not among the choices."""
        choices = self.choices(task)
        if choices is None or (not self.is_list and value in choices):
            return value, ""
        items = value if self.is_list else [value]
        if not all(item in choices for item in items):
            spellings = {str(choice).lower(): choice for choice in choices}
            items = [spellings.get(str(item).lower(), item) for item in items]
        complaint = ""
        if strangers := [item for item in items if item not in choices]:
            shown = ", ".join(map(str, islice(choices, _MAX_SHOWN))) + (", ..." if len(choices) > _MAX_SHOWN else "")
            advice = f"Choose from: {shown}." if choices else "There is nothing to choose from now."
            if isinstance(choices, range) and choices and choices.step == 1:
                advice = f"Choose from {choices[0]} to {choices[-1]}."
            complaint = f"{self.name.upper()} cannot be {str(strangers[0])[:_MAX_WORD]}. {advice}"
        return items if self.is_list else items[0], complaint

    def sample(self, task: object, rng: Random) -> object:
        if callable(self.domain):
            return self.domain(task, rng)
        pool = list(self.choices(task) or (range(10) if self.is_number else ascii_lowercase))
        if not self.is_list:
            return rng.choice(pool)
        # A list is often an ordering of everything, which a uniform length would seldom produce.
        length = len(pool) if rng.random() < 0.25 else rng.randint(1, len(pool))
        return rng.sample(pool, min(length, MAX_LIST))

    def schema(self) -> dict[str, Any]:
        item: dict[str, Any] = {"type": "integer" if self.is_number else "string"}
        if self.literals:
            item["enum"] = list(self.literals)
        return {"type": "array", "items": item, "minItems": 1} if self.is_list else item
