"""Find the action in a model's raw reply. Every step takes time linear in the reply's length.

To play a move that was not meant is worse than to refuse a reply, so a reply that can be read in two ways holds none.
"""

import re
from collections.abc import Callable, Sequence
from functools import cache
from itertools import islice
from typing import NamedTuple

from gymverse_envs.core.calls import ToolCall, last_call, whole_call

MAX_REPLY_CHARACTERS = 1_000_000

IsCommand = Callable[[str], bool]
"""Whether a text has the form of one of the environment's commands."""

_PLAIN = re.compile(r"[^\W\d][^\n<{`*\"'\u201c\u2018:=]*")
_THINK = re.compile(r"<(/?)(?:think|thinking|thought|reasoning|scratchpad)>|\[(/?)THINK\]", re.IGNORECASE)
_INVENTED = re.compile(
    r"(?:^|(?<=>))[ \t*#>_]{0,8}(?:observation|obs|result|feedback|environment|user|human)(?: \d{1,3})?[*_ ]{0,3}:"
    r"|<(?:observation|information|tool_response|function_results|result|\|\w{1,20}\|)>",
    re.IGNORECASE | re.MULTILINE,
)
_LABEL = re.compile(
    r"(?:^|(?<=[.!?] ))[ \t*#>_-]{0,8}(?:(?:my|next|final) ){0,2}(?:action|command)"
    r"(?: \d{1,3})?[*_ ]{0,3}:[*_]{0,2}\s*",
    re.IGNORECASE | re.MULTILINE,
)
_ACTION_INPUT = re.compile(r"\s{0,8}\n[*]{0,2}Action Input[*]{0,2}:[*]{0,2} *", re.IGNORECASE)
_SET_APART = re.compile(
    r"```(?:\w{0,12}[ \t]{0,8}\r?\n)?([^`]{1,5000})```|<(answer|command|move)>([^<]{1,5000})</\2>"
    r'|"(?:action|command)": ?"([^"\\]{1,5000})"\s{0,8}[,}]'
)
_MENTION = re.compile(
    r"[\s`]{1,9}and[\s`]{1,9}|[\s`.\u2026]{0,9}"
    r"|\W{0,9}(?:(?:your|my)[ _](?:action|answer|query|command|move)(?:[ _]here)?|a few words)\W{0,9}",
    re.IGNORECASE,
)
_UNCLOSED_MENTION = re.compile(r"`|\s{0,3}(?:tags?|block|element|format)\b", re.IGNORECASE)
_BULLET = re.compile(r"^(?:[-*>$]|\d{1,2}[.)]) ")
_BRACE = re.compile(r"[{}]")
_LATEX_TEXT = re.compile(r"\\(?:text|texttt|textbf|mathrm)\{([^{}]*)\}")
_FENCE_LANGUAGE = re.compile(r"(?:text|txt|plaintext|json|bash|sh|shell)[ \t]*\r?\n", re.IGNORECASE)
_WRAPPERS = (("```", "```"), ("**", "**"), *zip("`\"'\u201c\u2018", "`\"'\u201d\u2019", strict=True))
_MOST_WRAPPERS = 4
_MOST_TRIES = 8
_MOST_LINES = 500


class _Tag(NamedTuple):
    name: str
    content: str
    start: int
    end: int
    is_closed: bool

    @property
    def command(self) -> str:
        return self.content if self.name == "action" or not self.content else f"{self.name} {self.content}"


def read_reply(reply: str, is_command: IsCommand, own_tags: Sequence[str] = ()) -> str | ToolCall:
    """The command text or tool call that a reply holds. `<tag>x</tag>`, for one of `own_tags`, reads as `tag x`."""
    if _PLAIN.fullmatch(reply := reply.strip()):
        return reply
    # A reply that is one tool call goes first, because its string arguments may quote any of the other forms.
    if call := whole_call(reply):
        return call
    text = without_reasoning(reply).strip()
    if call := whole_call(text):
        return call
    for part in (*_before_inventions(text, own_tags), text):
        if (found := _action_in(part, is_command, own_tags)) is not None:
            return found
    return _unwrapped(text)


def tagged_action(text: str, own_tags: Sequence[str] = ()) -> str | None:
    """The content of the tag that counts, if there is one."""
    for part in (*_before_inventions(text, own_tags), text):
        if tags := _tags(part, own_tags):
            return tags[-1].command
    return None


def finished_part(reply: str, is_free_text: bool) -> str:
    """Of a reply that was cut off: all up to its last closed mark, unless it was writing another action.

    Bare text may have lost its end, so it counts only where the environment takes free text.
    """
    text = without_reasoning(reply)
    end = max(text.rfind("}"), text.rfind(">", text.rfind("</")) if "</" in text else -1) + 1
    if re.search(r"<\w+>|\\boxed\{|\baction\W{0,3}:", text[end:], re.IGNORECASE):
        return ""
    return reply if is_free_text else text[:end]


def without_reasoning(reply: str) -> str:
    """Remove `<think>` blocks. An unclosed one runs to the end; an unopened one began in the prompt."""
    kept: list[str] = []
    start: int | None = 0
    for mark in _THINK.finditer(reply):
        if mark[1] or mark[2]:
            if start is not None:
                kept.clear()
            start = mark.end()
        elif start is not None:
            kept.append(reply[start : mark.start()])
            start = None
    if start is not None:
        kept.append(reply[start:])
    return " ".join(kept)


def _before_inventions(text: str, own_tags: Sequence[str]) -> list[str]:
    """The text up to each place where the model may have run on and made up the environment's answer."""
    places = [mark.start() for mark in islice(_INVENTED.finditer(text), _MOST_TRIES)]
    closed = [tag for tag in _tags(text, own_tags) if tag.is_closed] if places else []
    return [text[:place] for place in places if not any(tag.start < place < tag.end for tag in closed)]


def _action_in(text: str, is_command: IsCommand, own_tags: Sequence[str]) -> str | ToolCall | None:
    """A tag beats a box, which beats a tool call. Commands in plain words count where none of those follows them."""
    marked: str | ToolCall | None
    if tags := _tags(text, own_tags):
        content = tags[-1].command if tags[-1].is_closed else _opening(tags[-1].command, is_command)
        marked, end = _unwrapped(_LABEL.sub("", content, 1) if _LABEL.match(content) else content), tags[-1].end
    else:
        marked, end = _last_box(text)
    if marked is None:
        marked, end = last_call(text)
    elif isinstance(marked, str):
        marked = whole_call(marked) or marked
    rest = text[end:].strip()
    if marked is None and "\n" not in rest and is_command(whole := _unwrapped(_BULLET.sub("", rest))):
        return whole
    if labels := list(_LABEL.finditer(rest)):
        labelled = _opening(_ACTION_INPUT.sub(" ", rest[labels[-1].end() :], 1), is_command)
        if marked is None or is_command(labelled):
            return whole_call(labelled) or labelled
    plain = _set_apart(rest, is_command)
    if marked is None:
        return plain
    return marked if plain in (None, marked) else ""


def _set_apart(text: str, is_command: IsCommand) -> str | None:
    """A command that is all of the text, the last block that holds one, or the one line that is one."""
    if is_command(whole := _unwrapped(text)):
        return whole
    blocks = [(found[1] or found[3] or found[4], found.end()) for found in _SET_APART.finditer(text)]
    for block, end in reversed(blocks[-_MOST_TRIES:]):
        if is_command(command := _unwrapped(block)):
            return command if _alone_in_a_line(text[end:], is_command) in (None, command) else ""
    return _alone_in_a_line(text, is_command)


def _alone_in_a_line(text: str, is_command: IsCommand) -> str | None:
    """If the text goes on to use its verb again, or to name another command, it may have been taken back."""
    lines = [_unwrapped(_BULLET.sub("", line.strip())) for line in text.splitlines()[-_MOST_LINES:]]
    places = {line: place for place, line in enumerate(lines) if line and is_command(line)}
    if len(places) != 1:
        return "" if places else None
    ((command, place),) = places.items()
    verb = re.findall(r"\w+|$", command.lower())[0]
    rest = " ".join(lines[place + 1 :])
    words = list(islice(re.finditer(r"\w+", rest), _MOST_LINES))
    is_taken_back = any(word[0].lower() == verb or is_command(rest[word.start() :][:200]) for word in words)
    return "" if is_taken_back else command


def _opening(text: str, is_command: IsCommand) -> str:
    """Where nothing marks a command's end: its paragraph if that is a command, and otherwise its line."""
    paragraph = _unwrapped(re.split(r"\n[ \t\r]{0,80}\n", text, maxsplit=1)[0])
    return paragraph if is_command(paragraph) else _unwrapped(text.partition("\n")[0])


def _tags(text: str, own_tags: Sequence[str]) -> list[_Tag]:
    """The action tags, less those that only speak of the format. A stop string leaves the last one unclosed."""
    opened: dict[str, int] = {}
    tags: list[_Tag] = []
    last = None
    for last in _tag_pattern(tuple(own_tags)).finditer(text):
        name = last[2].lower()
        if not last[1]:
            opened[name] = last.end()
        elif name in opened and not _MENTION.fullmatch(content := text[(start := opened.pop(name)) : last.start()]):
            tags.append(_Tag(name, content.strip(), start, last.end(), True))
    if last and not last[1] and not _UNCLOSED_MENTION.match(content := text[last.end() :]):
        # Any words would do as the free text of an environment's own tag, so that must not stand in mid-sentence.
        stands_out = last[2].lower() == "action" or text[: last.start()].rstrip(" \t")[-1:] in ("", *"\n:.!?>")
        content = re.sub(r"</?\w{0,20}$", "", content.rstrip()).strip() if stands_out else ""
        tags.append(_Tag(last[2].lower(), content, last.end(), len(text), False))
    return tags


@cache
def _tag_pattern(own_tags: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile(f"< ?(/?) ?({'|'.join(map(re.escape, ('action', *own_tags)))}) ?>", re.IGNORECASE)


def _last_box(text: str) -> tuple[str | None, int]:
    opening = "\\boxed{"
    start = text.rfind(opening)
    if start < 0:
        return None, 0
    start += len(opening)
    depth = 1
    for brace in _BRACE.finditer(text, start):
        depth += 1 if brace[0] == "{" else -1
        if depth == 0:
            return _unwrapped(_LATEX_TEXT.sub(r"\1", text[start : brace.start()]).replace("\\ ", " ")), brace.end()
    return None, 0


def _unwrapped(text: str) -> str:
    """Remove quotes and Markdown that enclose the whole command, and a full stop after them."""
    text = text.strip()
    for _ in range(_MOST_WRAPPERS):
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
