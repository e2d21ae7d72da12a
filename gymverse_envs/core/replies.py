"""Find the action in a model's raw reply. Every step takes time linear in the reply's length."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

MAX_REPLY_CHARACTERS = 1_000_000

_MARKUP = re.compile("[<{`*\"'\u201c\u2018]")
_THINK = re.compile(r"<(/?)think>", re.IGNORECASE)
_BRACE = re.compile(r"[{}]")
_LATEX_TEXT = re.compile(r"\\(?:text|texttt|textbf|mathrm)\{([^{}]*)\}")
_CALL_START = re.compile(r'\{\s*"(?:name|arguments)"')
_MAX_CALL_ATTEMPTS = 16
_FENCE_LANGUAGE = re.compile(r"(?:text|txt|plaintext|json|bash|sh|shell)[ \t]*\r?\n", re.IGNORECASE)
_WRAPPERS = (("```", "```"), ("**", "**"), *zip("`\"'\u201c\u2018", "`\"'\u201d\u2019", strict=True))
_MAX_WRAPPERS = 4


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: dict[str, Any]


def read_reply(reply: str, own_tags: Sequence[str] = ()) -> str | ToolCall:
    """Return the command text or tool call that a reply holds.

    A tag beats `\\boxed{}`, which beats a tool call amid other text. `<tag>x</tag>`, for one of `own_tags`, reads as
    the command `tag x`.
    """
    if not _MARKUP.search(reply):
        return reply.strip()
    # A reply that is one tool call goes first, because its string arguments may quote any of the other forms.
    if call := _call_at(reply.strip(), 0, whole=True):
        return call
    text = without_reasoning(reply)
    if call := _call_at(text.strip(), 0, whole=True):
        return call
    marked = tagged_action(text, own_tags)
    if marked is None and (marked := _last_box(text)) is None:
        return _last_call(text) or _unwrapped(text)
    marked = _unwrapped(marked)
    return _call_at(marked, 0, whole=True) or marked


def without_reasoning(reply: str) -> str:
    """Remove `<think>` blocks. An unclosed one runs to the end; an unopened one began in the prompt."""
    kept: list[str] = []
    start: int | None = 0
    for mark in _THINK.finditer(reply):
        if mark[1]:
            if start is not None:
                kept.clear()
            start = mark.end()
        elif start is not None:
            kept.append(reply[start : mark.start()])
            start = None
    if start is not None:
        kept.append(reply[start:])
    return " ".join(kept)


def tagged_action(text: str, own_tags: Sequence[str] = ()) -> str | None:
    """The content of the last closed action tag, if there is one."""
    opened: dict[str, int] = {}
    last = None
    for mark in _tag_pattern(tuple(own_tags)).finditer(text):
        name = mark[2].lower()
        if not mark[1]:
            opened[name] = mark.end()
        elif name in opened:
            last = name, opened.pop(name), mark.start()
    if last is None:
        return None
    name, start, end = last
    content = text[start:end].strip()
    return content if name == "action" else f"{name} {content}"


@cache
def _tag_pattern(own_tags: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile(f"<(/?)({'|'.join(map(re.escape, ('action', *own_tags)))})>", re.IGNORECASE)


def _last_box(text: str) -> str | None:
    opening = "\\boxed{"
    start = text.rfind(opening)
    if start < 0:
        return None
    start += len(opening)
    depth = 1
    for brace in _BRACE.finditer(text, start):
        depth += 1 if brace[0] == "{" else -1
        if depth == 0:
            return _LATEX_TEXT.sub(r"\1", text[start : brace.start()]).strip()
    return None


def _last_call(text: str) -> ToolCall | None:
    for start in reversed([mark.start() for mark in _CALL_START.finditer(text)][-_MAX_CALL_ATTEMPTS:]):
        if call := _call_at(text, start):
            return call
    return None


def _call_at(text: str, start: int, whole: bool = False) -> ToolCall | None:
    if not text.startswith("{", start):
        return None
    try:
        call, end = json.JSONDecoder().raw_decode(text, start)
        name, arguments = call["name"], call["arguments"]
        if isinstance(arguments, str):  # OpenAI's clients hand the arguments over as JSON text
            arguments = json.loads(arguments)
    except (ValueError, KeyError, RecursionError):
        return None
    if isinstance(name, str) and isinstance(arguments, dict) and (end == len(text) or not whole):
        return ToolCall(name, arguments)
    return None


def _unwrapped(text: str) -> str:
    """Remove quotes and Markdown that enclose the whole command, and a full stop after them."""
    text = text.strip()
    for _ in range(_MAX_WRAPPERS):
        body = text.removesuffix(".")
        for opening, closing in _WRAPPERS:
            if body.startswith(opening) and body.endswith(closing):
                text = body[len(opening) : -len(closing)]
                if opening == "```" and (language := _FENCE_LANGUAGE.match(text)):
                    text = text[language.end() :]
                text = text.strip()
                break
        else:
            break
    return text
