"""One environment as an MCP server on standard input and output."""

import sys
from collections.abc import Iterator
from contextlib import redirect_stdout
from importlib.metadata import version
from typing import Any

import anyio
from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match
from mcp import MCPError, types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from gymverse_envs.core.declaration import function_schema
from gymverse_envs.serving.tool_play import ToolPlay

START = "new_episode"
_START_TOOL = function_schema(START, "Start a new episode, and read its rules and its goal.", {})["function"]


def serve_mcp(play: ToolPlay, seeds: Iterator[int], complexity: int | None) -> None:
    """The agent chooses no seed, or it could try an instance out and then play it again."""
    tools = {
        tool["name"]: types.Tool(name=tool["name"], description=tool["description"], input_schema=tool["parameters"])
        for tool in (_START_TOOL, *play.tools)
    }
    one_at_a_time = anyio.Lock()

    async def list_tools(context: Any, params: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=list(tools.values()))

    async def call_tool(context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        if params.name not in tools:
            raise MCPError(types.INVALID_PARAMS, f"There is no such tool. Use: {', '.join(tools)}.")
        schema = tools[params.name].input_schema | {"additionalProperties": False}
        if fault := best_match(Draft202012Validator(schema).iter_errors(params.arguments or {})):
            return _refusal(f"The arguments do not fit {params.name}: {fault.message:.300}. No turn was spent.")
        async with one_at_a_time:
            if params.name == START:
                return _result(play, await anyio.to_thread.run_sync(play.start, next(seeds), complexity))
            if not play.is_playing:
                return _refusal(f"No episode is going on. Call {START}.")
            return _result(play, await anyio.to_thread.run_sync(play.call, params.name, params.arguments or {}))

    server = Server(
        "gymverse",
        version=version("gymverse"),
        instructions=f"A text environment. Call {START}, then play it with the other tools until it ends.",
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )

    async def converse() -> None:
        async with stdio_server() as (incoming, outgoing):
            with redirect_stdout(sys.stderr):  # an environment may print
                await server.run(incoming, outgoing, server.create_initialization_options())

    anyio.run(converse)


def _result(play: ToolPlay, text: str) -> types.CallToolResult:
    episode = play.episode
    assert episode is not None
    if episode.error:
        return _refusal(text)
    texts = [text := _sendable(text)]
    if not play.is_playing:
        texts.append(
            f"The episode is over: {'won' if episode.success else 'out of turns' if episode.truncated else 'lost'}."
        )
    facts = {
        "observation": text,
        "reward": episode.steps[-1].reward if episode.steps else 0.0,
        "terminated": not (play.is_playing or episode.truncated),
        "truncated": episode.truncated,
        "success": episode.success,
    }
    return types.CallToolResult(content=[types.TextContent(text=text) for text in texts], structured_content=facts)


def _refusal(text: str) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=_sendable(text))], is_error=True)


def _sendable(text: str) -> str:
    """A lone surrogate has no form in UTF-8."""
    return text.encode(errors="replace").decode()
