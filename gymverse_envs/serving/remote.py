"""An environment of `gymverse serve`, as a Gymnasium environment."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from copy import copy
from typing import Any
from urllib.parse import urlencode

import gymnasium as gym
from gymnasium.error import ResetNeeded

from gymverse_envs.core.errors import UsageError, check_choice, check_count, describe
from gymverse_envs.core.levels import check_level
from gymverse_envs.core.redaction import hidden, origin_of, split_credentials
from gymverse_envs.core.replies import MAX_REPLY_CHARACTERS
from gymverse_envs.core.spaces import AnyText

_PASSING_TROUBLE = (429, 502, 503, 504)
_CHANGING = ("_actions", "_observations", "_usual")
_NO_TOKEN = " Pass token=, or set $GYMVERSE_TOKEN, and $GYMVERSE_URL to this address."


class _Forgotten(UsageError):
    """The server no longer has the episode, since it was restarted or the episode expired."""


class RemoteEnv(gym.Env[str, str]):
    """Plays `env_id` on the server at `url`. $GYMVERSE_TOKEN is sent only to the server in $GYMVERSE_URL.

    A request that fails is sent again up to `retries` times, and a step is never played twice. After that it raises
    `ConnectionError`, and the same step may still be tried again.
    """

    def __init__(
        self,
        url: str,
        env_id: str,
        *,
        complexity: int | None = None,
        feedback: str | None = None,
        reward: str | None = None,
        token: str | None = None,
        timeout: float = 60.0,
        retries: int = 5,
    ) -> None:
        if not (isinstance(url, str) and url.lower().startswith(("http://", "https://"))):
            raise UsageError(f"The server's address must start with http:// or https://, not be {hidden(url)!r}.")
        self._url, self._credentials = split_credentials(url.rstrip("/"))
        self._timeout, self._retries = timeout, check_count("retries", retries, least=0)
        if origin_of(os.environ.get("GYMVERSE_URL", "")) == origin_of(url):
            token = token or os.environ.get("GYMVERSE_TOKEN")
        if token:
            self._credentials = {"Authorization": f"Bearer {token}"}
            hidden(self._credentials)
        self.seal: str | None = None
        level = None if complexity is None else check_level(complexity)
        self._usual = {"env_id": env_id, "complexity": level, "feedback": feedback, "reward": reward}
        self._pool: Any = None
        self._key: str | None = None
        self._start: dict[str, Any] | None = None
        """The request that started the episode, while it goes on."""
        self._actions: list[str] = []
        self._observations: list[str] = []
        self.observation_space = AnyText()
        self.action_space = AnyText()
        (served,) = self._ask("GET", f"/v1/envs?{urlencode({'env_id': env_id})}")["envs"]
        self.metadata = {"render_modes": [], "waits_on_io": True, "served": True}
        self.metadata |= {name: served[name] for name in ("raw_replies", "list_actions")}
        self.num_tasks: int = 0 if level else served["num_tasks"]
        self.protocol = served.get("protocol")
        self._served_tools = served["tools"]

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[str, dict[str, Any]]:
        seed = None if seed is None else check_count("seed", seed, least=0)
        for name in options or ():
            check_choice("A reset option", name, ("complexity", "task"))
        chosen = {name: check_count(name, value, least=0) for name, value in (options or {}).items()}
        super().reset(seed=seed)
        self._let_go()
        start = {**self._usual, **chosen, "seed": int(self.np_random.integers(2**63)) if seed is None else seed}
        start |= {"seal": self.seal} if self.seal else {}
        started = self._ask("POST", "/v1/episodes", start)
        self._key, self._start, self._actions, self._observations = started["id"], start, [], [started["observation"]]
        self._usual["complexity"] = start["complexity"]
        self._env_id = started["info"].get("env_id", "")
        return started["observation"], _info(started)

    def step(self, action: str) -> tuple[str, float, bool, bool, dict[str, Any]]:
        if self._start is None:
            raise ResetNeeded("No episode is going on. Call reset() to start one.")
        if not isinstance(action, str) or len(action) > MAX_REPLY_CHARACTERS:
            action = " " * (MAX_REPLY_CHARACTERS + 1)  # it is refused unread, so its content need not travel
        try:
            reply = self._send(self._key or self._replay(), action, len(self._actions))  # a copy has no key yet
        except _Forgotten:
            reply = self._send(self._replay(), action, len(self._actions))
        self._actions.append(action)
        self._observations.append(reply["observation"])
        if reply["terminated"] or reply["truncated"]:
            self._key = self._start = None
        return reply["observation"], reply["reward"], reply["terminated"], reply["truncated"], _info(reply)

    def tasks_at(self, complexity: int) -> Sequence[int]:
        raise UsageError("The server does not list a level's tasks. Give the RemoteEnv itself a complexity.")

    def close(self) -> None:
        self._let_go()
        if self._pool is not None:
            self._pool.clear()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_pool": None, "_key": None, **{name: copy(vars(self)[name]) for name in _CHANGING}}

    def _replay(self) -> str:
        """Bring a new episode on the server to where this one is."""
        self._key, started = None, self._ask("POST", "/v1/episodes", self._start)
        replies = [started, *(self._send(started["id"], action, turn) for turn, action in enumerate(self._actions))]
        if [reply["observation"] for reply in replies] != self._observations:
            raise ConnectionError(f"{self._url} has lost the episode, and plays it differently now.")
        self._key = started["id"]
        return started["id"]

    def _let_go(self) -> None:
        if self._key is not None:
            with suppress(UsageError, ConnectionError):  # it expires by itself
                self._ask("DELETE", f"/v1/episodes/{self._key}", retries=1)
        self._key = self._start = None

    def _send(self, key: str, action: str, turn: int) -> Any:
        return self._ask("POST", f"/v1/episodes/{key}/step", {"action": action, "turn": turn})

    def _ask(self, method: str, path: str, body: object = None, retries: int | None = None) -> Any:
        import urllib3

        self._pool = self._pool or urllib3.PoolManager()
        headers = {"Content-Type": "application/json", **self._credentials}
        data = None if body is None else json.dumps(body, ensure_ascii=False).encode(errors="backslashreplace")
        patience = urllib3.Retry(
            self._retries if retries is None else retries,
            allowed_methods=None,
            status_forcelist=_PASSING_TROUBLE,
            backoff_factor=0.2,
            raise_on_status=False,
        )
        try:
            answer = self._pool.request(
                method,
                self._url + path,
                body=data,
                headers=headers,
                timeout=self._timeout,
                retries=patience,
                redirect=False,
            )
            if answer.status < 300:
                return answer.json() if answer.data else None
            code, said = (answer.json()["error"][name] for name in ("code", "message"))
            message = f"{self._url}: {said}{_NO_TOKEN if code == 'no_token' and not self._credentials else ''}"
        except urllib3.exceptions.HTTPError as error:
            raise ConnectionError(f"{self._url} did not answer. {describe(getattr(error, 'reason', error))}") from None
        except (ValueError, LookupError, TypeError):
            raise ConnectionError(f"{self._url} does not answer as `gymverse serve` does.") from None
        if code == "unknown_episode":
            raise _Forgotten(message)
        raise ConnectionError(message) if answer.status in (*_PASSING_TROUBLE, 500) else UsageError(message)


def _info(reply: dict[str, Any]) -> dict[str, Any]:
    return {name: tuple(value) if isinstance(value, list) else value for name, value in reply["info"].items()}
