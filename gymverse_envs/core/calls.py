"""Tool calls as models write them: in JSON, in XML, or as a call in Python."""

import json
import re
from dataclasses import dataclass
from typing import Any

_JSON_START = re.compile(r'\{\s*"(?:name|arguments|parameters)"')
_ARGUMENT_KEYS = ("arguments", "parameters", "args", "input")
_XML_START = re.compile(r'<(?:function=|invoke name="|tool_call>(?=\w))(\w{1,64})"?>?')
_XML_END = re.compile(r"</(?:function|invoke|tool_call)>")
_XML_NAME = re.compile(r'<parameter(?:=| name=")(\w{1,64})"?>|<arg_key>(\w{1,64})</arg_key>\s*<arg_value>')
_XML_VALUE_END = re.compile(r"</(?:parameter|arg_value)>")
_PYTHON = re.compile(r"\[?(\w{1,64})\((\w{1,64} ?=.{0,500})\)\]?")
_KEYWORD = re.compile(r"""(\w+) ?= ?(?:"([^"\\]*)"|'([^'\\]*)'|(\[[^]]*\]|[\w+-]+))(?:, ?|$)""")
_MOST_ATTEMPTS = 16


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: dict[str, Any]


def whole_call(text: str) -> ToolCall | None:
    """The call that is all of the text, if it is one."""
    if python := _PYTHON.fullmatch(text):
        return _python_call(python[1], python[2])
    call, end = _json_call(text, 0)
    return call if end == len(text) else None


def last_call(text: str) -> tuple[ToolCall | None, int]:
    """The last call amid other text, and where it ends."""
    found = [_xml_call(text, start) for start in list(_XML_START.finditer(text))[-1:]]
    found += [_json_call(text, start.start()) for start in list(_JSON_START.finditer(text))[-_MOST_ATTEMPTS:]]
    return max(found, key=lambda one: one[1], default=(None, 0))


def _json_call(text: str, start: int) -> tuple[ToolCall | None, int]:
    if not text.startswith("{", start):
        return None, 0
    try:
        record, end = json.JSONDecoder().raw_decode(text, start)
        name, arguments = record["name"], next(record[key] for key in _ARGUMENT_KEYS if key in record)
        if isinstance(arguments, str):  # OpenAI's clients hand the arguments over as JSON text
            arguments = json.loads(arguments)
    except (ValueError, KeyError, StopIteration, RecursionError):
        return None, 0
    return (ToolCall(name, arguments), end) if isinstance(name, str) and isinstance(arguments, dict) else (None, 0)


def _xml_call(text: str, start: re.Match[str]) -> tuple[ToolCall | None, int]:
    if not (end := _XML_END.search(text, start.end())):
        return None, 0
    body = text[start.end() : end.start()].strip()
    if body.startswith("{"):
        call = whole_call(f'{{"name": "{start[1]}", "arguments": {body}}}')
        return call, end.end() if call else 0
    *parts, _ = _XML_VALUE_END.split(body)
    named = ((part, _XML_NAME.search(part)) for part in parts)
    return ToolCall(start[1], {key[1] or key[2]: part[key.end() :].strip() for part, key in named if key}), end.end()


def _python_call(name: str, listed: str) -> ToolCall | None:
    found = list(_KEYWORD.finditer(listed))
    if "".join(one[0] for one in found) != listed:
        return None
    return ToolCall(name, {one[1]: next(value for value in one.groups()[1:] if value is not None) for one in found})
