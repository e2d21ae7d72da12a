"""OpenEnv's protocol: one WebSocket plays one episode at a time."""

import json
import threading
from contextlib import suppress
from importlib.metadata import version
from typing import Any

from flask import Flask
from flask_sock import Sock

from gymverse_envs.serving.arena import Arena
from gymverse_envs.serving.protocol import ACTION, INFO, MAX_BODY_BYTES, START, Refusal, checked, parse

MAX_SOCKETS = 448
"""Each holds a thread, and some must be left for other requests."""

_CODES = {
    "bad_json": "INVALID_JSON",
    "unknown_type": "UNKNOWN_TYPE",
    "bad_request": "VALIDATION_ERROR",
    "unknown_env": "VALIDATION_ERROR",
    "full": "CAPACITY_REACHED",
    "unknown_episode": "SESSION_ERROR",
}
_OBSERVATION = {"text": {"type": "string"}, "truncated": {"type": "boolean"}, "info": INFO}
_STATE = {"episode_id": {"type": ["string", "null"]}, "step_count": {"type": "integer"}}
_THEIR_FIELDS = ("episode_id", "metadata")


def add_openenv_routes(app: Flask, arena: Arena) -> None:
    usual = next(iter(arena.offers.values())).description
    places = threading.Semaphore(MAX_SOCKETS)
    app.config["SOCK_SERVER_OPTIONS"] = {"max_message_size": MAX_BODY_BYTES}

    @app.get("/schema")
    def schema() -> Any:
        described = {"observation": _OBSERVATION, "state": _STATE}
        return {"action": ACTION} | {name: {"type": "object", "properties": part} for name, part in described.items()}

    @app.get("/metadata")
    def metadata() -> Any:
        return {"name": usual["id"], "description": usual["summary"], "version": version("gymverse")}

    @Sock(app).route("/ws")
    def converse(socket: Any) -> None:
        if not places.acquire(blocking=False):
            socket.receive(timeout=1)  # so that the refusal is the answer to something
            socket.send(json.dumps(_error(Refusal(429, "full", f"All {MAX_SOCKETS} WebSockets are in use."))))
            return
        session = _Session(arena, usual["id"])
        try:
            while (text := socket.receive(timeout=arena.idle_seconds)) is not None and (reply := session.answer(text)):
                socket.send(json.dumps(reply))
        finally:
            session.end()
            places.release()


class _Session:
    def __init__(self, arena: Arena, usual_id: str) -> None:
        self._arena, self._usual_id = arena, usual_id
        self._key: str | None = None
        self._name: str | None = None
        self._turn = 0

    def answer(self, text: str | bytes) -> dict[str, Any] | None:
        """None once the client has said goodbye."""
        try:
            message = parse(text)
            kind, data = (message.get("type"), message.get("data") or {}) if isinstance(message, dict) else (None, {})
            own_name = data.get("episode_id") if isinstance(data, dict) else None
            if isinstance(data, dict):
                data = {name: value for name, value in data.items() if name not in _THEIR_FIELDS}
            if kind == "reset":
                return self._reset(data, own_name)
            if kind == "step":
                return self._step(data)
            if kind == "state":
                return {"type": "state", "data": {"episode_id": self._name, "step_count": self._turn}}
            if kind != "close":
                raise Refusal(400, "unknown_type", "A message's type must be reset, step, state or close.")
        except Refusal as refusal:
            return _error(refusal)
        return None

    def end(self) -> None:
        with suppress(Refusal):
            self._arena.delete(self._key or "")
        self._key, self._name, self._turn = None, None, 0

    def _reset(self, data: object, own_name: object) -> dict[str, Any]:
        request = checked({"env_id": self._usual_id, **data} if isinstance(data, dict) else data, START)
        self._arena.offer(request["env_id"])
        self.end()
        started = self._arena.start(request)
        self._key, self._name = started["id"], own_name if isinstance(own_name, str) else started["id"]
        return _observation(started)

    def _step(self, data: object) -> dict[str, Any]:
        if self._key is None:
            raise Refusal(404, "unknown_episode", "There is no episode yet. Send a reset first.")
        reply = self._arena.step(self._key, **checked(data, ACTION))
        self._turn = reply["info"]["turn"]
        return _observation(reply)


def _observation(reply: dict[str, Any]) -> dict[str, Any]:
    seen = {"text": reply["observation"], "truncated": reply.get("truncated", False), "info": reply["info"]}
    done = reply.get("terminated", False) or seen["truncated"]
    return {"type": "observation", "data": {"observation": seen, "reward": reply.get("reward"), "done": done}}


def _error(refusal: Refusal) -> dict[str, Any]:
    return {"type": "error", "data": {"message": str(refusal), "code": _CODES.get(refusal.code, "EXECUTION_ERROR")}}
