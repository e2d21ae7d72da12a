"""The server's episodes: each is played one step at a time, and ends, or expires when it has been left alone."""

import logging
import math
import secrets
import threading
import time
import traceback
from collections import OrderedDict
from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakValueDictionary

from gymverse_envs.agents.scripted import solver_for
from gymverse_envs.core.errors import UsageError, suggestion
from gymverse_envs.core.outcome import flag_in
from gymverse_envs.core.redaction import redacted
from gymverse_envs.serving.catalogue import Offer
from gymverse_envs.serving.protocol import INFO, Refusal, bad_request

_READERS: dict[str, Any] = {
    "string": str,
    "integer": int,
    "number": float,
    "boolean": bool,
    "array": lambda values: list(map(str, values)),
}
# Other keys of a foreign environment's info may hold its answer, so they stay on the server.
_SHOWN = {name: _READERS[field["type"]] for name, field in INFO["properties"].items()}
_log = logging.getLogger("gymverse.serve")


@dataclass(eq=False)
class _Episode:
    touched: float
    env: Any = None
    """None once the episode is over."""
    turn: int = 0
    last: tuple[int, dict[str, Any]] | None = None
    """The hash of the last action, and its reply."""
    instance: Hashable = None
    seal: str | None = None
    lock: threading.Lock = field(default_factory=threading.Lock)


class Arena:
    def __init__(self, offers: Mapping[str, Offer], max_episodes: int, idle_seconds: float) -> None:
        self.offers, self.idle_seconds, self._most = offers, idle_seconds, max_episodes
        # Both are in the order of their last use. A finished episode is kept only to answer a retry.
        self._live: OrderedDict[str, _Episode] = OrderedDict()
        self._finished: OrderedDict[str, _Episode] = OrderedDict()
        self._sealed: WeakValueDictionary[Hashable, _Episode] = WeakValueDictionary()
        """The latest sealed episode of each instance."""
        self._lock = threading.Lock()

    def count(self) -> int:
        self._expire()
        return len(self._live)

    def offer(self, env_id: str) -> Offer:
        if env_id not in self.offers:
            hint = suggestion(env_id[:100], self.offers) or suggestion(f"GymVerse/{env_id[:100]}", self.offers)
            raise Refusal(404, "unknown_env", f"{env_id[:100]!r} is not served.{hint} GET /v1/envs lists the ids.")
        return self.offers[env_id]

    def start(self, request: Mapping[str, Any]) -> dict[str, Any]:
        self.offer(request["env_id"])
        self._expire()
        key, episode = secrets.token_urlsafe(16), _Episode(time.monotonic())
        with self._lock:
            if len(self._live) >= self._most:
                message = f"The server is full, with {self._most} live episodes. Finish or delete some, or try later."
                raise Refusal(429, "full", message)
            self._live[key] = episode
        try:
            with episode.lock:
                episode.env, episode.instance, opening = self._open(request)
                if seal := request.get("seal"):
                    episode.seal, self._sealed[episode.instance] = seal, episode
                self._require_access(episode.instance, episode.seal)
        except Refusal:
            _close(episode.env)
            with self._lock:
                self._live.pop(key, None)
            raise
        return {"id": key, **opening}

    def step(self, key: str, action: str, turn: int | None = None) -> dict[str, Any]:
        episode = self._find(key)
        with episode.lock:
            if turn == episode.turn - 1 and episode.last and episode.last[0] == hash(action):
                return episode.last[1]
            if episode.env is None:
                raise Refusal(409, "finished", "The episode is over. Start another.")
            if turn not in (None, episode.turn):
                raise Refusal(409, "wrong_turn", f"The episode is at turn {episode.turn}, not {turn}.")
            self._require_access(episode.instance, episode.seal)
            try:
                reply = _step(episode.env, action, episode.turn + 1)
            except Refusal as refusal:
                if refusal.status == 500:
                    self._finish(key, episode)
                raise
            episode.turn += 1
            episode.last = hash(action), reply
            if reply["terminated"] or reply["truncated"]:
                self._finish(key, episode)
            return reply

    def delete(self, key: str) -> None:
        episode = self._find(key)
        with episode.lock:
            self._finish(key, episode)
        with self._lock:
            self._finished.pop(key, None)

    def demonstrate(self, request: Mapping[str, Any]) -> dict[str, Any]:
        """The solver's whole episode, played apart from all others."""
        offer = self.offer(request["env_id"])
        if not offer.description["has_solver"]:
            raise bad_request(f"{request['env_id']} has no solver.")
        env, instance, opening = self._open(request)
        steps: list[dict[str, Any]] = []
        try:
            self._require_access(instance, None)
            with _guarded():
                solver = solver_for(env, opening["info"].get("env_id", ""))
                while not (steps and (steps[-1]["terminated"] or steps[-1]["truncated"])):
                    steps.append(_step(env, solver((steps or [opening])[-1]["observation"]), len(steps) + 1))
        finally:
            _close(env)
        return {**opening, "steps": steps}

    def _require_access(self, instance: Hashable, seal: str | None) -> None:
        """A new seal beats an older one for good, so an evaluation that was killed does not block its own return."""
        holder = self._sealed.get(instance)
        if holder is not None and holder.seal != seal and (seal is not None or holder.env is not None):
            raise Refusal(409, "sealed", "An evaluation is playing this instance, so no one else may.")

    def _open(self, request: Mapping[str, Any]) -> tuple[Any, Hashable, dict[str, Any]]:
        """The environment, which instance it plays, and its opening."""
        offer = self.offer(request["env_id"])
        # Other people's environments may hand the seed to a generator that takes only 32 bits.
        seed = request.get("seed", secrets.randbits(31 if offer.description["group"] == "other" else 63))
        try:
            pool = offer.source_for(seed, request.get("complexity"))
        except UsageError as error:
            raise bad_request(str(error)) from None
        arguments = {name: request[name] for name in ("feedback", "reward") if name in request}
        options = {name: request[name] for name in ("complexity", "task") if name in request}
        if "complexity" in options and not offer.description["has_levels"]:
            raise bad_request(f"{request['env_id']} has no levels. Leave out complexity.")
        if "task" in options and options["task"] >= pool.num_tasks:
            raise bad_request(f"{request['env_id']} has {pool.num_tasks} tasks, counted from 0.")
        with _guarded():
            try:
                env = pool.factory(**pool.kwargs | arguments)
            except (TypeError, UsageError):
                if not arguments:
                    raise
                asked = " with ".join(f"{name} {value}" for name, value in arguments.items())
                raise bad_request(f"{request['env_id']} does not take {asked}.") from None
            observation, info = env.reset(seed=seed, **({"options": options} if options else {}))
            shown = _shown(info, 0)
            instance = pool.env_id, shown.get("task") if pool.num_tasks else (seed, shown.get("complexity"))
            return env, instance, {"observation": str(observation), "info": shown}

    def _find(self, key: str) -> _Episode:
        self._expire()
        with self._lock:
            for table in (self._live, self._finished):
                if episode := table.get(key):
                    table.move_to_end(key)
                    episode.touched = time.monotonic()
                    return episode
        message = f"There is no such episode. It was deleted, or expired after {self.idle_seconds:g} idle seconds."
        raise Refusal(404, "unknown_episode", message)

    def _finish(self, key: str, episode: _Episode) -> None:
        _close(episode.env)
        episode.env, episode.touched = None, time.monotonic()
        with self._lock:
            if self._live.pop(key, None):
                self._finished[key] = episode
            if len(self._finished) > self._most:
                self._finished.popitem(last=False)

    def _expire(self) -> None:
        expired, now = [], time.monotonic()
        with self._lock:
            for table in (self._live, self._finished):
                while table and now - (oldest := next(iter(table.values()))).touched > self.idle_seconds:
                    key, _ = table.popitem(last=False)
                    if oldest.lock.locked():  # a slow step is not idleness
                        table[key], oldest.touched = oldest, now
                    else:
                        expired.append(oldest)
        for episode in expired:
            _close(episode.env)


def _step(env: Any, action: str, turn: int) -> dict[str, Any]:
    with _guarded():
        observation, reward, terminated, truncated, info = env.step(action)
        if not math.isfinite(reward):
            raise ValueError(f"the reward is {reward}")
        observation = "" if observation is None else observation
        flags = {"terminated": bool(terminated), "truncated": bool(truncated)}
        return {"observation": str(observation), "reward": float(reward), **flags, "info": _shown(info, turn)}


def _shown(info: Mapping[str, Any] | None, turn: int) -> dict[str, Any]:
    shown = {name: _SHOWN[name](value) for name, value in (info or {}).items() if name in _SHOWN and value is not None}
    flags = {name: flag_in(info or {}, name) for name in ("success", "valid") if name in shown}
    return shown | flags | {"turn": turn}


def _close(env: Any) -> None:
    with suppress(Exception):
        env.close()


@contextmanager
def _guarded() -> Iterator[None]:
    """What an environment raises may name the operator's files or its own answer, so it goes only to the log."""
    try:
        yield
    except Refusal:
        raise
    except ConnectionError as error:
        _log.warning("%s", redacted(str(error)))
        raise Refusal(503, "unavailable", "A service that the environment needs is down. Try again.") from None
    except Exception:
        _log.error("An environment failed.\n%s", redacted(traceback.format_exc()))
        raise Refusal(500, "env_failed", "The environment failed. The server's log has the cause.") from None
