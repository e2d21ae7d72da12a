"""The one builder of an agent's messages, in training and in evaluation.

A prompt is a single user message, so a chat template has no earlier turns to rewrite. It only ever grows at its end,
before the request, so the prompts of an episode share their opening tokens.
"""

from dataclasses import asdict, dataclass, field, fields
from os import PathLike
from pathlib import Path
from typing import Any, Self

from gymverse_envs.core.errors import UsageError, check_count
from gymverse_envs.core.storage import read_record, write_record

PROMPT_FILE = "gymverse_prompt.json"
_FORMAT = 1


@dataclass(frozen=True, kw_only=True)
class Situation:
    """What an agent knows on one turn."""

    instructions: str
    observation: str = ""
    history: tuple[tuple[str, str], ...] = ()
    """Earlier (observation, action) pairs, oldest first. The action is "" where the reply held none."""
    admissible_actions: tuple[str, ...] = ()
    """The actions to list in the prompt."""


@dataclass(kw_only=True)
class Prompt:
    """Settings for the messages that an agent reads. Subclass it and override `messages` for another layout."""

    history_length: int | None = None
    """How many past observation-action pairs to show. None is all that fit."""
    max_prompt_tokens: int | None = None
    """Players that have a tokenizer drop the oldest history to stay within this."""
    system: str | None = None
    reply_format: str = "Give your next action in <action></action> tags."
    chat_template_kwargs: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.history_length is not None:
            check_count("The history length", self.history_length, least=0)
        if self.max_prompt_tokens is not None:
            check_count("max_prompt_tokens", self.max_prompt_tokens)

    def messages(self, situation: Situation, request: str | None = None) -> list[dict[str, str]]:
        """Chat messages that set out the situation and ask for the next action, or for `request` in its place."""
        lines = [situation.instructions, ""] if situation.instructions else []
        for observation, action in self.shown_history(situation):
            lines += [f"Observation: {observation}"] if observation else []
            lines.append(f"Action: {action or '(none)'}")
        lines += [f"Observation: {situation.observation}"] if situation.observation else []
        if request is None and situation.admissible_actions:
            lines.append(f"Possible actions: {'; '.join(situation.admissible_actions)}")
        lines.append(self.reply_format if request is None else request)
        system = [] if self.system is None else [{"role": "system", "content": self.system}]
        return [*system, {"role": "user", "content": "\n".join(lines)}]

    def shown_history(self, situation: Situation) -> tuple[tuple[str, str], ...]:
        """The part of the history that `history_length` allows."""
        kept = len(situation.history) if self.history_length is None else self.history_length
        return situation.history[max(0, len(situation.history) - kept) :]

    def reply(self, action: str) -> str:
        """The reply that takes an action, as a warm start demonstrates it."""
        return f"<action>{action}</action>"

    def save(self, folder: str | PathLike[str]) -> None:
        """Store the settings beside a model."""
        write_record(Path(folder, PROMPT_FILE), _FORMAT, describe_prompt(self))

    @classmethod
    def load(cls, folder: str | PathLike[str]) -> Self:
        """The prompt saved in a folder. A saved file never names code to run: load a subclass through that class."""
        path = Path(folder, PROMPT_FILE)
        record = read_record(path, _FORMAT)
        if (saved := record.pop("class", "Prompt")) != cls.__name__:
            raise UsageError(
                f"{path} was saved by the class {saved}, not {cls.__name__}. "
                f"Pass --prompt FILE.py:{saved}, or in Python, prompt={saved}."
            )
        if unknown := record.keys() - {item.name for item in fields(cls)}:
            raise UsageError(f"{path} has the setting {min(unknown)}, which {cls.__name__} does not take.")
        return cls(**record)


def describe_prompt(prompt: Prompt) -> dict[str, Any]:
    return {"class": type(prompt).__name__, **asdict(prompt)}
