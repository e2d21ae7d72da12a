"""An agent's reply, and what of it reaches the environment."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from gymverse_envs.core.tools import ACT

Message = dict[str, Any]

_THOUGHT_FIELDS = ("reasoning_content", "reasoning", "thinking")


class Call(NamedTuple):
    name: str
    arguments: Any
    """A dict, unless the model wrote something else."""
    id: str = ""

    def as_json(self) -> str:
        return json.dumps({"name": self.name, "arguments": self.arguments}, ensure_ascii=False)


@dataclass(frozen=True)
class Reply:
    content: str
    calls: tuple[Call, ...] = ()
    thought: str = ""
    thought_field: str = _THOUGHT_FIELDS[0]
    """Servers and templates differ in what they call a thought, and each gets it back under its own name."""
    garbled_call: bool = False
    """It began a tool call that cannot be read, and a tool result may answer that."""
    cut_off: str | None = None
    """length or filter, if it was ended before its author had finished."""
    is_mistake: bool = False
    """It was put into a demonstration on purpose, and is not to be imitated."""
    prompt_tokens: int = 0
    completion_tokens: int = 0
    dropped_turns: int = 0
    """How many of the oldest turns its prompt left out, to fit the context."""

    @property
    def ids(self) -> tuple[int, ...]:
        """The tokens of its prompt and of itself, where the agent has them."""
        return ()

    @property
    def as_written(self) -> str:
        """Before it was taken apart into a thought, calls and the rest."""
        return self.text

    @property
    def text(self) -> str:
        """All of it, in a form that our environments read."""
        thought = self.thought and f"<think>{self.thought}</think>"
        return "\n".join(filter(None, (thought, self.content, *(call.as_json() for call in self.calls))))


class Refusal(Exception):
    """A reply that is no action. The message tells the agent what was wrong."""


def parts_of(message: Mapping[str, Any]) -> dict[str, Any]:
    """A `Reply`'s arguments, from an assistant message as OpenAI's clients or Transformers give it."""
    content = message.get("content") or ""
    if not isinstance(content, str):
        content = "".join(map(_text_of, content))
    calls = message.get("tool_calls") or filter(None, [message.get("function_call")])
    parts: dict[str, Any] = {"content": content, "calls": tuple(map(_call_of, calls))}
    if message.get("refusal") and not content:
        parts |= {"content": str(message["refusal"]), "cut_off": "filter"}
    for name in _THOUGHT_FIELDS:
        if isinstance(thought := message.get(name), str) and thought:
            return parts | {"thought": thought, "thought_field": name}
    return parts


def assistant_message(reply: Reply, has_tools: bool, turn: int = 0) -> Message:
    message: Message = {"role": "assistant", "content": reply.content}
    if reply.thought:
        message[reply.thought_field] = reply.thought
    if reply.calls and not has_tools:
        message["content"] = replace(reply, thought="").text
    elif reply.calls:
        # Templates and servers refuse arguments that are no object, and Mistral's an id that is not nine characters.
        message["tool_calls"] = [
            {
                "id": call.id or f"c{turn:05}{number:03}",
                "type": "function",
                "function": {
                    "name": call.name or "unnamed",
                    "arguments": call.arguments if isinstance(call.arguments, dict) else {},
                },
            }
            for number, call in enumerate(reply.calls)
        ]
    return message


def _text_of(part: str | Mapping[str, Any]) -> str:
    if isinstance(part, str):
        return part
    return (part.get("text") or "") if part.get("type", "text") in ("text", "output_text") else ""


def _call_of(call: Mapping[str, Any]) -> Call:
    function = call.get("function") or call
    arguments = function.get("arguments") or {}
    try:
        arguments = json.loads(arguments) if isinstance(arguments, str) else arguments
    except (ValueError, RecursionError):
        arguments = function["arguments"]
    return Call(str(function.get("name") or ""), arguments, call.get("id") or "")


def called_action(reply: Reply, tools: Sequence[Mapping[str, Any]]) -> str:
    """What to send the environment for a reply's one tool call. The environment itself checks the values."""
    wanted = {tool["function"]["name"]: tool["function"]["parameters"] for tool in tools}
    choices = f"Call one of: {', '.join(wanted)}."
    if reply.cut_off and not reply.calls:
        raise Refusal(f"Your reply was cut off before it called a tool. {choices}")
    if not reply.calls:
        raise Refusal(f"{'Your tool call cannot be read' if reply.garbled_call else 'You called no tool'}. {choices}")
    if len(reply.calls) > 1:
        raise Refusal(f"You made {len(reply.calls)} calls at once, so none was run. Make one call a turn.")
    (call,) = reply.calls
    if call.name not in wanted:
        raise Refusal(f"There is no tool {call.name[:64]!r}. {choices}")
    takes = f"{call.name} takes {', '.join(wanted[call.name]['properties']) or 'no arguments'}."
    if not isinstance(call.arguments, dict):
        raise Refusal(f"The arguments are not a valid JSON object. {takes}")
    if not set(wanted[call.name]["required"]) <= call.arguments.keys() <= wanted[call.name]["properties"].keys():
        raise Refusal(f"Wrong arguments. {takes}")
    if list(tools) != [ACT.schema()]:
        return call.as_json()
    if not isinstance(command := call.arguments[ACT.argument], str):
        raise Refusal(f"The {ACT.argument} must be a string.")
    return command
