"""The record of an episode, and the JSON Lines files that evaluation and training share."""

import json
import warnings
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, fields
from functools import cache
from os import PathLike
from pathlib import Path
from types import GenericAlias
from typing import Any, Self, get_origin

from gymverse_envs.core.errors import UsageError, describe
from gymverse_envs.core.storage import json_line

METRICS_FILE, METRICS_FORMAT = "metrics.json", 1
"""What a training run has logged so far, beside its episodes."""

STORY_FILE, STORY_FORMAT = "evolve.json", 1
"""The rounds of an evolving run so far, and the story of each environment in its pool."""

_FORMAT = 1
_KEPT_WHEN_UNSET = ("error",)


@dataclass(kw_only=True)
class Step:
    """One turn: what the agent saw, what it replied, and what came of that."""

    observation: str
    response: str
    action: str
    valid: bool
    reward: float
    prompt_tokens: int = 0
    completion_tokens: int = 0
    dropped_turns: int | None = None
    """How many of the oldest turns the prompt left out to fit the context, if any."""
    cut_off: str | None = None
    """length or filter, if the token limit or a content filter ended the reply."""
    advantage: float | None = None
    state_key: Hashable = field(default=None, repr=False, compare=False)
    """The true state before the action, during training and where the environment has one. It is never stored."""


@dataclass(kw_only=True)
class Episode:
    env_id: str
    seed: int
    complexity: int = 0
    revision: int | None = None
    """The environment's `info["revision"]`. An episode without one counts as being of the first."""
    success: bool = False
    steps: list[Step] = field(default_factory=list)
    final_observation: str = ""
    name: str = ""
    """What the run calls the environment. It differs from `env_id` where the run's entry has a name of its own."""
    env_args: dict[str, Any] = field(default_factory=dict)
    task: str = ""
    task_index: int | None = None
    task_type: str | None = None
    score: float | None = None
    """These three are a benchmark's `info["task"]`, `info["task_type"]` and final `info["score"]`."""
    instance: str = ""
    """A digest of the start state. Different seeds can give the same instance."""
    agent: str = ""
    truncated: bool = False
    error: str | None = None
    unplayed_response: str | None = None
    """The reply on which the environment failed."""
    prompt_too_long: bool | None = None
    success_is_inferred: bool | None = None
    """The environment gives no info["success"], so `success` goes by the rewards."""
    repeat: int | None = None
    """Counted from 0, where an evaluation plays each instance several times."""
    rollout: int | None = None
    group: int | None = None

    def __post_init__(self) -> None:
        self.name = self.name or self.env_id

    @property
    def attempt(self) -> str:
        """What an agent's random draws are seeded with."""
        return f"{self.seed}+{self.repeat}" if self.repeat else str(self.seed)

    @property
    def total_reward(self) -> float:
        return sum(step.reward for step in self.steps)

    def to_dict(self) -> dict[str, Any]:
        """The episode as it stands in a file."""
        return {
            "format": _FORMAT,
            **_stored(self),
            "steps": [_stored(step) for step in self.steps],
            "prompt_tokens": sum(step.prompt_tokens for step in self.steps),
            "completion_tokens": sum(step.completion_tokens for step in self.steps),
        }

    @classmethod
    def _from_dict(cls, record: dict[str, Any]) -> Self:
        """Fields that this version does not know are passed over."""
        if record["format"] != _FORMAT:
            raise ValueError(f"its format is {record['format']!r} and this version reads {_FORMAT}; upgrade GymVerse")
        values = _known(cls, record)
        values["steps"] = [Step(**_known(Step, step)) for step in record["steps"]]
        return cls(**values)


def _stored(record: Step | Episode) -> dict[str, Any]:
    values = {item.name: getattr(record, item.name) for item in fields(record) if item.compare}
    return {name: value for name, value in values.items() if value is not None or name in _KEPT_WHEN_UNSET}


def _known(kind: type, record: dict[str, Any]) -> dict[str, Any]:
    types = _types(kind)
    values = {name: value for name, value in record.items() if name in types}
    for name, value in values.items():
        if not (isinstance(value, types[name]) or (type(value) is int and isinstance(0.0, types[name]))):
            raise ValueError(f"{name} cannot be {value!r:.40}")
    return values


@cache
def _types(kind: type) -> dict[str, Any]:
    return {one.name: get_origin(one.type) if isinstance(one.type, GenericAlias) else one.type for one in fields(kind)}


def as_lines(episodes: Iterable[Episode]) -> str:
    return "".join(json_line(episode.to_dict()) for episode in episodes)


def read_episodes(path: str | PathLike[str]) -> list[Episode]:
    """Read an episode file, or every such file in the output folder of an evaluation or a training run."""
    path = Path(path)
    if not path.exists():
        raise UsageError(f"There is no episode file or folder at {path}.")
    files = [*sorted(path.glob("*.jsonl")), *sorted(path.glob("episodes/*.jsonl"))] if path.is_dir() else [path]
    return [episode for file in files for episode in _read_file(file)]


def _read_file(path: Path) -> list[Episode]:
    lines = [(number, line) for number, line in enumerate(path.read_bytes().splitlines(), 1) if line.strip()]
    episodes = []
    for number, line in lines:
        try:
            episodes.append(Episode._from_dict(json.loads(line)))
        except (ValueError, KeyError, TypeError) as error:
            if not (number == lines[-1][0] and _is_cut_off(line, error)):
                raise UsageError(
                    f"Line {number} of {path} is not an episode in JSON Lines and UTF-8. {describe(error)}"
                ) from None
            warnings.warn(f"The last line of {path} is cut off, and was skipped.", stacklevel=3)
    return episodes


def _is_cut_off(line: bytes, error: Exception) -> bool:
    unfinished = isinstance(error, json.JSONDecodeError) and error.msg != "Extra data"
    split_character = isinstance(error, UnicodeDecodeError) and error.end == len(error.object)
    return line.lstrip().startswith(b"{") and (unfinished or split_character)
