"""Commands as tools for function calling. A call, written as JSON, is an action that `step` takes."""

from dataclasses import asdict, is_dataclass
from typing import Any, NamedTuple

import gymnasium as gym

from gymverse_envs.core.arguments import split_words
from gymverse_envs.core.calls import ToolCall
from gymverse_envs.core.declaration import function_schema
from gymverse_envs.core.errors import UsageError
from gymverse_envs.core.packs import installed
from gymverse_envs.core.registry import MIXTURES, unknown_id
from gymverse_envs.core.replies import tagged_action
from gymverse_envs.core.task import Task


class TextTool(NamedTuple):
    """A tool with one text argument. `form` spells the command."""

    name: str
    argument: str
    description: str
    form: str

    def schema(self) -> dict[str, Any]:
        return function_schema(self.name, self.description, {self.argument: {"type": "string"}})


ACT = TextTool("act", "command", "Send one command, written as the instructions say.", "{}")
BENCHMARK_TOOLS = {
    "GymVerse/ALFWorld-v0": (ACT,),
    "GymVerse/WebShop-v0": (
        TextTool("search", "query", "Search the shop.", "search[{}]"),
        TextTool("click", "label", "Press a button, an option or a product's ASIN.", "click[{}]"),
    ),
    "GymVerse/SearchQA-v0": (
        TextTool("search", "query", "Look something up.", "search {}"),
        TextTool("answer", "answer", "End with your answer, in a few words.", "answer {}"),
    ),
    "GymVerse/TextWorld-v0": (ACT,),
}


def tool_schemas(env: str | gym.Env[str, str]) -> list[dict[str, Any]]:
    """The commands of an environment or an id, as the `tools` of OpenAI's chat completions.

    A mixture's commands are those of the member in play, so reset it first or pass `info["env_id"]`.
    """
    if (schemas := own_tools(env)) is not None:
        return schemas
    inner = getattr(env, "unwrapped", env)
    if hasattr(inner, "members") or (isinstance(env, str) and env in MIXTURES):
        raise UsageError('A mixture has the tools of the member in play. Pass that id: tool_schemas(info["env_id"]).')
    if isinstance(env, str) and env not in gym.registry:
        raise unknown_id(env)
    raise UsageError(f"{env} declares no commands, so it has no tools. Send it text.")


def own_tools(env: object) -> list[dict[str, Any]] | None:
    inner = getattr(env, "unwrapped", env)
    if (served := getattr(inner, "_served_tools", None)) is not None:
        return served
    env_id = env if isinstance(env, str) else getattr(inner, "_env_id", "")
    if env_id in BENCHMARK_TOOLS:
        return [tool.schema() for tool in BENCHMARK_TOOLS[env_id]]
    task = task_class_of(env, env_id)
    return [declared.schema() for declared in task._commands] if task else None


def task_class_of(env: object, env_id: str) -> type[Task] | None:
    own = getattr(getattr(env, "unwrapped", env), "_task_class", None)
    return own or (installed()[env_id].load() if env_id in installed() else None)


def call_for(env: object, env_id: str, command: str) -> ToolCall | None:
    """The tool call that means a command, if any does."""
    if in_sandbox := getattr(getattr(env, "unwrapped", env), "call_for", None):
        return in_sandbox(command)
    has_own = bool(own_tools(env))
    task = task_class_of(env, env_id) if has_own else None
    if task is None:
        tools = BENCHMARK_TOOLS.get(env_id, (ACT,)) if has_own else (ACT,)
        command = tagged_action(command, [tool.name for tool in tools]) or command
        for tool in tools:
            opening, closing = tool.form.split("{}")
            if command.startswith(opening) and command.endswith(closing):
                return ToolCall(tool.name, {tool.argument: command.removeprefix(opening).removesuffix(closing)})
        return None
    words = split_words(command)
    as_written = {word.lower(): word for word in command.split()}  # reading puts names in lower case

    def restored(value: Any) -> Any:
        if is_dataclass(value) and not isinstance(value, type):
            return asdict(value)
        if isinstance(value, list):
            return list(map(restored, value))
        return as_written.get(value, value) if isinstance(value, str) and value.islower() else value

    for declared in task._by_first_word.get(words[0], ()) if words else ():
        if (values := declared.read(command, words)) is not None:
            return ToolCall(declared.name, {name: restored(value) for name, value in values.items()})
    return None
