"""One client's episode, in the terms of OpenEnv."""

import json
import threading
import time
from collections import OrderedDict
from contextlib import suppress
from typing import Any

from gymverse_envs.serving.arena import Arena
from gymverse_envs.serving.protocol import INFO, START, Refusal, bad_request, checked, parse

SHOWN_INFO = INFO | {"properties": {name: kind for name, kind in INFO["properties"].items() if name != "instructions"}}

_CODES = {
    "bad_json": "INVALID_JSON",
    "unknown_type": "UNKNOWN_TYPE",
    "bad_request": "VALIDATION_ERROR",
    "unknown_env": "VALIDATION_ERROR",
    "full": "CAPACITY_REACHED",
    "unknown_episode": "SESSION_ERROR",
}
_THEIR_FIELDS = ("episode_id", "metadata")
_MOST_FINISHED = 10_000


class Session:
    def __init__(self, arena: Arena, usual_id: str) -> None:
        self._arena, self._usual_id = arena, usual_id
        self._key: str | None = None
        self.name: str | None = None
        self._turn = 0
        self.is_done = False

    def answer(self, text: str | bytes) -> dict[str, Any] | None:
        """The answer to a WebSocket's message. None once the client has said goodbye."""
        try:
            message = parse(text)
            kind, data = (message.get("type"), message.get("data") or {}) if isinstance(message, dict) else (None, {})
            if kind in ("reset", "step"):
                return {"type": "observation", "data": self.reset(data) if kind == "reset" else self.step(data)}
            if kind == "state":
                return {"type": "state", "data": self.state()}
            if kind != "close":
                raise Refusal(400, "unknown_type", "A message's type must be reset, step, state or close.")
        except Refusal as refusal:
            return error_message(refusal)
        return None

    def reset(self, data: object) -> dict[str, Any]:
        if not isinstance(data, dict):
            raise bad_request("A reset's arguments must be a JSON object.")
        wanted = checked({"env_id": self._usual_id, **_ours(data)}, START)
        self._arena.offer(wanted["env_id"])
        self.end()
        started, own_name = self._arena.start(wanted), data.get("episode_id")
        self._key, self.name = started["id"], own_name if isinstance(own_name, str) else started["id"]
        rules, text = started["info"].get("instructions", ""), started["observation"]
        return _observation(started | {"observation": text if rules in text else f"{rules}\n\n{text}"})

    def step(self, action: object) -> dict[str, Any]:
        if self._key is None:
            raise Refusal(404, "unknown_episode", "There is no episode yet. Send a reset first.")
        reply = self._arena.step(self._key, _reply_in(action))
        observation = _observation(reply)
        self._turn, self.is_done = reply["info"]["turn"], observation["done"]
        return observation

    def state(self) -> dict[str, Any]:
        return {"episode_id": self.name, "step_count": self._turn}

    def end(self) -> None:
        with suppress(Refusal):
            self._arena.delete(self._key or "")
        self._key, self.name, self._turn, self.is_done = None, None, 0, False


class NamedSessions:
    """The episodes that are played over HTTP, by name. Each is forgotten when it has been left alone."""

    def __init__(self, idle_seconds: float) -> None:
        self._idle_seconds, self._lock = idle_seconds, threading.Lock()
        self._sessions: OrderedDict[str | None, tuple[Session, float]] = OrderedDict()

    def add(self, session: Session) -> None:
        with self._lock:
            while self._sessions and self._is_stale(*next(iter(self._sessions.values()))):
                self._sessions.popitem(last=False)
            namesake = self._sessions.pop(session.name, None)
            self._sessions[session.name] = session, time.monotonic()
        if namesake:
            namesake[0].end()

    def find(self, name: str) -> Session:
        with self._lock:
            if name not in self._sessions:
                raise Refusal(404, "unknown_episode", "There is no such episode, or it has expired. Send a reset.")
            session, _ = self._sessions.pop(name)
            self._sessions[name] = session, time.monotonic()
        return session

    def _is_stale(self, session: Session, touched: float) -> bool:
        is_surplus = session.is_done and len(self._sessions) > _MOST_FINISHED
        return is_surplus or time.monotonic() - touched > self._idle_seconds


def _ours(data: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in data.items() if name not in _THEIR_FIELDS}


def _reply_in(action: object) -> str:
    """verifiers reads a reply as JSON where it can. That is undone, so a tool call is played and junk costs a turn."""
    if not isinstance(action, dict):
        raise bad_request('An action must be a JSON object, such as {"action": "look"}.')
    fields = _ours(action)
    reply = fields["action"] if fields.keys() == {"action"} else fields
    return reply if isinstance(reply, str) else json.dumps(reply, ensure_ascii=False)


def _observation(reply: dict[str, Any]) -> dict[str, Any]:
    """A harness shows the model all of this, so the rules are in the first text and nowhere else."""
    info = {name: value for name, value in reply["info"].items() if name in SHOWN_INFO["properties"]}
    seen = {"text": reply["observation"], "truncated": reply.get("truncated", False), "info": info}
    done = reply.get("terminated", False) or seen["truncated"]
    return {"observation": seen, "reward": reply.get("reward"), "done": done}


def error_message(refusal: Refusal) -> dict[str, Any]:
    return {"type": "error", "data": {"message": str(refusal), "code": _CODES.get(refusal.code, "EXECUTION_ERROR")}}
