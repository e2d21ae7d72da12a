"""A model's reply, and the JSON or code in it."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self, TypeVar

from gymverse_envs.core import without_reasoning
from gymverse_envs.rollout import Messages

MAX_CHARACTERS = 200_000

_Read = TypeVar("_Read")

_ATTEMPTS = 3
_SHOWN_AGAIN = 6000
_FENCE = re.compile(r"^(`{3,})([^`\n]*)$", re.MULTILINE)


class Unreadable(Exception):
    """A reply is not what was asked for. The message is addressed to the model."""


class NoVerdict(Exception):
    """A model never gave a reply that can be used."""


@dataclass(frozen=True)
class ModelReply:
    text: str
    cut_off: bool = False
    prompt_tokens: int = 0
    completion_tokens: int = 0
    model: str = ""

    @classmethod
    def from_completion(cls, completion: Any) -> Self:
        """From a chat completion as JSON. Raises `ValueError` if it is not one."""
        try:
            choice, usage = completion["choices"][0], completion.get("usage") or {}
            text = choice["message"].get("content") or ""
            if isinstance(text, list):
                text = "".join(part.get("text", "") for part in text)
            read, written = (int(usage.get(name) or 0) for name in ("prompt_tokens", "completion_tokens"))
            # A lone surrogate could not be written to a file.
            text = text.encode(errors="replace").decode()
            return cls(text, choice.get("finish_reason") == "length", read, written, str(completion.get("model") or ""))
        except (LookupError, TypeError, AttributeError, OverflowError):
            raise ValueError("It is not a chat completion.") from None

    def blocks(self) -> list[tuple[str, str]]:
        """The language and the content of each fenced block."""
        text, blocks, opened = self._spoken(), [], None
        for fence in _FENCE.finditer(text):
            if opened is None:
                opened = fence
            elif not fence[2].strip() and len(fence[1]) >= len(opened[1]):
                blocks.append((opened[2].strip().lower(), text[opened.end() + 1 : fence.start()]))
                opened = None
        if opened:
            raise Unreadable("The reply ends inside a code block, as if it was cut off.")
        return blocks

    def json_object(self) -> dict[str, Any]:
        blocks = self.blocks()
        if len(blocks) > 1:
            raise Unreadable(f"The reply has {len(blocks)} code blocks. Give one JSON object and nothing else.")
        text = blocks[0][1] if blocks else self._spoken()
        if "{" not in text:
            raise Unreadable("The reply holds no JSON object.")
        try:
            found: dict[str, Any] = json.loads(text[text.index("{") : text.rfind("}") + 1], strict=False)
        except (ValueError, RecursionError) as error:
            raise Unreadable(f"The reply is not one JSON object: {error}.") from None
        return found

    def _spoken(self) -> str:
        if self.cut_off:
            raise Unreadable("The reply was cut off at the token limit. Make it shorter.")
        if len(self.text) > MAX_CHARACTERS:
            raise Unreadable(f"The reply is over {MAX_CHARACTERS:,} characters. Make it shorter.")
        return without_reasoning(self.text).replace("\r\n", "\n")


def ask_until_readable(
    ask: Callable[[str, Messages], ModelReply], request_id: str, request: str, read: Callable[[ModelReply], _Read]
) -> _Read:
    """Each time that `read` raises `Unreadable`, the model is told why. Raises `NoVerdict`, or what `ask` does."""
    messages = [{"role": "user", "content": request}]
    for attempt in range(1, _ATTEMPTS + 1):
        reply = ask(f"{request_id}-{attempt}", messages)
        try:
            return read(reply)
        except Unreadable as error:
            problem = str(error)
            again = {"role": "user", "content": f"{problem} Give the whole reply again."}
            messages = [messages[0], {"role": "assistant", "content": reply.text[:_SHOWN_AGAIN]}, again]
    raise NoVerdict(f"The model's reply could not be read in {_ATTEMPTS} attempts. {problem}")


def fenced(text: str, language: str = "") -> str:
    """In a fence that the text itself cannot close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"
