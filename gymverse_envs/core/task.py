"""The base class of a puzzle. It knows nothing of Gymnasium, turns, rewards or feedback modes."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping
from random import Random
from types import SimpleNamespace
from typing import ClassVar

from gymverse_envs.core.declaration import Command
from gymverse_envs.core.levels import Levels

_TURNS_WITHOUT_LEVELS = 50


class Task(ABC):
    """One instance of a puzzle, made afresh for each episode.

    A subclass's docstring is the rules that agents read. It may set `levels`, writes `generate` and `goal`, and
    marks its commands with `@command`. All state lives in plain attributes, so that it can be copied and compared.
    """

    levels: ClassVar[Levels]
    revision: ClassVar[int] = 1
    """Raise it when a seed's instance or the rules change, so that results from before are told from those after."""

    tags: ClassVar[tuple[str, ...]] = ()
    """Commands that may also be written as a tag: with "search" here, `<search>x</search>` means `search x`."""

    budget: int = 0
    """What is left to spend on commands that have a cost. Set it in `generate`."""

    _commands: ClassVar[tuple[Command, ...]] = ()
    _by_first_word: ClassVar[Mapping[str, list[Command]]] = {}
    _rules: ClassVar[str] = ""

    def __init_subclass__(cls) -> None:
        declared = {known.name: known for known in cls._commands}
        for name, member in vars(cls).items():
            if inspect.isfunction(member) and "_command" in member.__dict__:
                if name == "level" or name == "levels" or hasattr(Task, name):
                    raise TypeError(f"Task already uses the name {name}. Rename the method; its pattern can stay.")
                declared[name] = member.__dict__["_command"]
        cls._commands = tuple(declared.values())
        cls._by_first_word = {
            word: [known for known in cls._commands if known.first_word == word]
            for word in (known.first_word for known in cls._commands)
        }
        if cls.__doc__:
            paragraphs = inspect.cleandoc(cls.__doc__).split("\n\n")
            cls._rules = "\n".join(" ".join(paragraph.split()) for paragraph in paragraphs)

    def __init__(self, complexity: int = 1) -> None:
        has_levels = hasattr(self, "levels")
        self.level = self.levels.at(complexity) if has_levels else SimpleNamespace(turns=_TURNS_WITHOUT_LEVELS)

    @abstractmethod
    def generate(self, rng: Random) -> None:
        """Make an instance for `self.level`, drawing on `rng` alone."""

    @abstractmethod
    def goal(self) -> str:
        """What this instance asks for, and whatever else about it holds for the whole episode."""

    def opening(self) -> str:
        """What the agent sees at the start, of the things that can change."""
        return ""

    def state_key(self) -> Hashable:
        """A summary of the true state, equal for equal states in any process. By default, all attributes."""
        return _frozen(vars(self))


def top_of(kind: type[Task]) -> int:
    """The top level; 0 if there are no levels."""
    return kind.levels.top if hasattr(kind, "levels") else 0


def summary_of(kind: type) -> str:
    """The first sentence of a class's docstring, or nothing."""
    sentence = " ".join((kind.__doc__ or "").split()).split(". ")[0].removesuffix(".")
    return sentence and f"{sentence}."


def _frozen(value: object) -> Hashable:
    if isinstance(value, str | int | float | None):
        return value
    if isinstance(value, list | tuple):
        return tuple(map(_frozen, value))
    if isinstance(value, Mapping | set | frozenset):
        items = value.items() if isinstance(value, Mapping) else value
        return tuple(sorted(map(_frozen, items), key=repr))
    if isinstance(value, Random):
        return value.getstate()
    return _frozen(vars(value)) if hasattr(value, "__dict__") else repr(value)
