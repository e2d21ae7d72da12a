"""OpenEnv's protocol. A WebSocket plays one episode at a time; over HTTP, a request names its episode."""

import json
import threading
from importlib.metadata import version
from typing import Any

from flask import Flask, request
from flask.typing import ResponseReturnValue
from flask_sock import Sock

from gymverse_envs.serving.arena import Arena
from gymverse_envs.serving.openenv_session import SHOWN_INFO, NamedSessions, Session, error_message
from gymverse_envs.serving.protocol import ACTION, MAX_BODY_BYTES, Refusal, bad_request, parse

MAX_SOCKETS = 448
"""Each holds a thread, and some must be left for other requests."""

_OBSERVATION = {"text": {"type": "string"}, "truncated": {"type": "boolean"}, "info": SHOWN_INFO}
_STATE = {"episode_id": {"type": ["string", "null"]}, "step_count": {"type": "integer"}}
_NO_TOOLS = "This server has no MCP tools. Play it through /ws or /reset and /step, or use `gymverse mcp`."


def add_openenv_routes(app: Flask, arena: Arena) -> None:
    usual = next(iter(arena.offers.values())).description
    places = threading.Semaphore(MAX_SOCKETS)
    app.config["SOCK_SERVER_OPTIONS"] = {"max_message_size": MAX_BODY_BYTES}

    @app.get("/schema")
    def schema() -> ResponseReturnValue:
        described = {"observation": _OBSERVATION, "state": _STATE}
        return {"action": ACTION} | {name: {"type": "object", "properties": part} for name, part in described.items()}

    @app.get("/metadata")
    def metadata() -> ResponseReturnValue:
        return {"name": usual["id"], "description": usual["summary"], "version": version("gymverse")}

    named = NamedSessions(arena.idle_seconds)

    @app.post("/reset")
    def reset_episode() -> ResponseReturnValue:
        data = parse(request.get_data() or "{}")
        session = Session(arena, usual["id"])
        observation = session.reset(data)
        named.add(session)
        return observation | {"metadata": {"episode_id": session.name}}

    @app.post("/step")
    def step_episode() -> ResponseReturnValue:
        data = parse(request.get_data())
        if not (isinstance(data, dict) and isinstance(data.get("episode_id"), str)):
            raise bad_request("Send the action, and as episode_id the metadata.episode_id that /reset gave.")
        return named.find(data["episode_id"]).step(data.get("action"))

    @app.get("/state")
    def state() -> ResponseReturnValue:
        name = request.args.get("episode_id")
        return (Session(arena, usual["id"]) if name is None else named.find(name)).state()

    @app.post("/mcp")
    def mcp() -> ResponseReturnValue:
        return _without_tools(request.get_data())

    @Sock(app).route("/ws")
    def converse(socket: Any) -> None:
        if not places.acquire(blocking=False):
            socket.receive(timeout=1)  # so that the refusal is the answer to something
            socket.send(json.dumps(error_message(Refusal(429, "full", f"All {MAX_SOCKETS} WebSockets are in use."))))
            return
        session = Session(arena, usual["id"])
        try:
            while (text := socket.receive(timeout=arena.idle_seconds)) is not None and (reply := session.answer(text)):
                socket.send(json.dumps(reply))
        finally:
            session.end()
            places.release()


def _without_tools(body: bytes) -> dict[str, Any]:
    """OpenEnv wants JSON-RPC at /mcp. Like its own server, we refuse it for an environment that is played by steps."""
    try:
        call = parse(body)
    except Refusal as refusal:
        return {"jsonrpc": "2.0", "id": None, "error": {"code": -32700, "message": str(refusal)}}
    if not (isinstance(call, dict) and isinstance(call.get("method"), str)):
        return {"jsonrpc": "2.0", "id": None, "error": {"code": -32600, "message": "A request needs a method."}}
    return {"jsonrpc": "2.0", "id": call.get("id"), "error": {"code": -32601, "message": _NO_TOOLS}}
