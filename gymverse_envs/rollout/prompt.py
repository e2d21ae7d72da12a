"""The settings of what an agent reads, in training and in evaluation."""

import copy
from dataclasses import asdict, dataclass, field, fields
from os import PathLike
from pathlib import Path
from typing import Any, Self

from gymverse_envs.core.errors import UsageError, check_choice, check_count
from gymverse_envs.core.storage import read_record, write_record

PROMPT_FILE = "gymverse_prompt.json"
LAYOUTS = ("chat", "window")
_FORMAT = 2
_CALL_FORMAT = "Act by calling one tool a turn."
_THOUGHT = "First think it through, in <think></think> tags."


class _Implied(str):
    """A layout that nobody asked for, so it follows the other settings when they change."""


@dataclass(frozen=True, kw_only=True)
class Situation:
    """What an agent knows on one turn."""

    instructions: str
    observation: str = ""
    history: tuple[tuple[str, str], ...] = ()
    """Earlier (observation, action) pairs, oldest first. The action is "" where the reply held none."""
    admissible_actions: tuple[str, ...] = ()
    """The actions to list in the prompt."""
    system_prompt: str = ""
    """The environment's own."""


@dataclass(kw_only=True)
class Prompt:
    """Settings for the messages that an agent reads. Subclass it and override `messages` for a layout of your own."""

    layout: str | None = None
    """chat is a conversation that grows. window is one message, built anew at each turn by `messages`."""
    tools: bool = False
    """The environment's commands are offered as tools, and a call is the action."""
    reasoning: bool = False
    """Asks for a thought before the action."""
    list_actions: bool = True
    """Shows the possible actions on each turn, where the environment gives them."""
    history_length: int | None = None
    """How many past observation-action pairs a window shows. None is all that fit."""
    max_prompt_tokens: int | None = None
    """Agents that have a tokenizer drop the oldest turns to stay within this."""
    system: str | None = None
    reply_format: str = "Give your next action in <action></action> tags."
    chat_template_kwargs: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.history_length is not None:
            check_count("The history length", self.history_length, least=0)
        if self.max_prompt_tokens is not None:
            check_count("max_prompt_tokens", self.max_prompt_tokens)
        for name in ("tools", "reasoning", "list_actions"):
            check_choice(name, getattr(self, name), (False, True))
        causes = [
            f"{type(self).__name__}.{name}"
            for name in ("messages", "shown_history")
            if getattr(type(self), name) is not getattr(Prompt, name)
        ]
        causes += ["history_length"] * (self.history_length is not None)
        if not names_layout(self):
            self.layout = _Implied("window" if causes else "chat")
        check_choice("layout", self.layout, LAYOUTS)
        if self.layout == "chat" and causes:
            raise UsageError(f"{causes[0]} is for the window layout, and the layout is chat. Leave one of them out.")

    def messages(self, situation: Situation, request: str | None = None) -> list[dict[str, str]]:
        """The window layout: the situation, and the request for the next action or `request` in its place."""
        lines = [situation.instructions, ""] if situation.instructions else []
        for observation, action in self.shown_history(situation):
            lines += [f"Observation: {observation}"] if observation else []
            lines.append(f"Action: {action or '(none)'}")
        lines += [f"Observation: {situation.observation}"] if situation.observation else []
        if request is None and situation.admissible_actions:
            lines.append(listed_actions(situation))
        lines.append(action_request(self) if request is None else request)
        return [*system_messages(self, situation), {"role": "user", "content": "\n".join(lines)}]

    def shown_history(self, situation: Situation) -> tuple[tuple[str, str], ...]:
        """The part of the history that `history_length` allows."""
        kept = len(situation.history) if self.history_length is None else self.history_length
        return situation.history[max(0, len(situation.history) - kept) :]

    def reply(self, action: str) -> str:
        """The reply that takes an action without tools, as a warm start demonstrates it."""
        return f"<action>{action}</action>"

    def save(self, folder: str | PathLike[str]) -> None:
        """Store the settings beside a model."""
        write_record(Path(folder, PROMPT_FILE), _FORMAT, describe_prompt(self))

    @classmethod
    def load(cls, folder: str | PathLike[str]) -> Self:
        """The prompt saved in a folder. A saved file never names code to run: load a subclass through that class."""
        path = Path(folder, PROMPT_FILE)
        record = read_record(path, _FORMAT, {1: from_format_1})
        if (saved := record.pop("class", "Prompt")) != cls.__name__:
            raise UsageError(
                f"{path} was saved by the class {saved}, not {cls.__name__}. "
                f"Pass --prompt FILE.py:{saved}, or in Python, prompt={saved}."
            )
        if unknown := record.keys() - {item.name for item in fields(cls)}:
            raise UsageError(f"{path} has the setting {min(unknown)}, which {cls.__name__} does not take.")
        return cls(**record)


def from_format_1(settings: dict[str, Any]) -> dict[str, Any]:
    """That format knew only the window layout."""
    return {"layout": "window", "tools": False, "reasoning": False, "list_actions": True} | settings


def describe_prompt(prompt: Prompt) -> dict[str, Any]:
    return {"class": type(prompt).__name__, **asdict(prompt), "layout": str(prompt.layout)}


def names_layout(prompt: Prompt) -> bool:
    return not isinstance(prompt.layout, _Implied | None)


def changed(prompt: Prompt, **settings: object) -> Prompt:
    """A checked copy, with those of the settings that are not None."""
    prompt = copy.copy(prompt)
    vars(prompt).update({name: value for name, value in settings.items() if value is not None})
    Prompt.__post_init__(prompt)
    return prompt


def action_request(prompt: Prompt) -> str:
    form = _CALL_FORMAT if prompt.tools and prompt.reply_format == Prompt.reply_format else prompt.reply_format
    return f"{_THOUGHT} {form}" if prompt.reasoning else form


def listed_actions(situation: Situation) -> str:
    return f"Possible actions: {'; '.join(situation.admissible_actions)}" if situation.admissible_actions else ""


def system_messages(prompt: Prompt, situation: Situation) -> list[dict[str, str]]:
    if prompt.system is None and not situation.system_prompt:
        return []
    return [{"role": "system", "content": "\n\n".join(filter(None, (prompt.system, situation.system_prompt)))}]
