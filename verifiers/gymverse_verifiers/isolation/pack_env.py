"""The environments of a pack's folder, played in the sandbox. None of the pack's code is imported here."""

from collections.abc import Callable
from dataclasses import asdict
from functools import cache, partial
from pathlib import Path
from typing import Any

import gymnasium as gym
from gymnasium.error import ResetNeeded

from gymverse_envs import UsageError
from gymverse_envs.core import MAX_REPLY_CHARACTERS, AnyText, GeneratedEnv, Listing, ToolCall, check_count, file_digest
from gymverse_verifiers.isolation.sandbox import require_sandbox
from gymverse_verifiers.isolation.shared import Request, SharedSandbox
from gymverse_verifiers.isolation.worker import Fault
from gymverse_verifiers.subjects import Subject

_MOST_UNWON_REWARD = 0.5
_USAGE_ERROR = "raised UsageError: "


class PackError(RuntimeError):
    """An environment in the sandbox hung, crashed or broke the rules of reward. Its episode is lost."""


def factory_for(package: Path, listing: Listing) -> Callable[..., "SandboxedEnv"]:
    """The digest of the source tells an evaluation's folder that the environment has been edited."""
    require_sandbox("To run a pack that you trust outside the sandbox, install it with pip and name its ids.")
    source = package.parent.joinpath(*listing.module.split(".")).with_suffix(".py")
    if not source.is_file():
        raise UsageError(f"{package / 'pack.json'} lists {listing.name}, but there is no file {source}.")
    return partial(SandboxedEnv, str(package), asdict(listing), file_digest(source))


@cache
def _sandbox(package: str, role: str) -> SharedSandbox:
    """Solvers have another sandbox than episodes, so that they know only the observations."""
    return SharedSandbox(Subject(role, {}, import_path=(str(Path(package).parent),), files=(package,)))


class _Inside:
    """An object in a sandbox, and the requests that would build it again. A copy of this is independent."""

    def __init__(self, package: str, role: str, name: str) -> None:
        self.history: list[Request] = []
        self._place, self._name = (package, role), name
        self._key: int | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_key": None}

    def ask(self, method: str, *arguments: Any, changes: bool = True) -> Any:
        sandbox = _sandbox(*self._place)
        self._key = sandbox.new_key(self) if self._key is None else self._key
        try:
            answer = sandbox.ask(self._key, self.history, (method, list(arguments)))
        except Fault as fault:
            if str(fault).startswith(_USAGE_ERROR):
                raise UsageError(str(fault).removeprefix(_USAGE_ERROR)) from None
            raise PackError(f"In the sandbox, {self._name} {fault}.") from None
        self.history += [(method, list(arguments))] * changes
        return answer


class SandboxedEnv(gym.Env[str, str]):
    """It takes the arguments that `gym.make` does for our ids, and plays the episodes of the installed pack."""

    metadata = GeneratedEnv.metadata | {"render_modes": []}

    def __init__(self, package: str, listing: dict[str, str], digest: str, /, **arguments: Any) -> None:
        self.observation_space, self.action_space = AnyText(), AnyText()
        self._package, self._listing, self._env_id = package, listing, listing["env_id"]
        self._inside = _Inside(package, "episodes", self._env_id)
        made = self._inside.ask("make", listing, arguments)
        self._served_tools, self._summary, self.has_solver = made["tools"], made["summary"], bool(made["has_solver"])
        self._most_unwon = _MOST_UNWON_REWARD * (arguments.get("reward") == "dense")
        self._level: dict[str, Any] = {}
        self._paid: float | None = None
        """By the episode in play; None while there is none."""

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[str, dict[str, Any]]:
        seed = None if seed is None else check_count("seed", seed, least=0)
        super().reset(seed=seed)
        options = self._level | {name: check_count(name, value) for name, value in (options or {}).items()}
        observation, info = self._inside.ask(
            "reset", int(self.np_random.integers(2**63)) if seed is None else seed, options
        )
        del self._inside.history[1:-1]
        self._level, self._paid = options, 0.0
        return observation, _info(info)

    def step(self, action: str) -> tuple[str, float, bool, bool, dict[str, Any]]:
        if self._paid is None:
            raise ResetNeeded("No episode is going on. Call reset() to start one.")
        if not isinstance(action, str) or len(action) > MAX_REPLY_CHARACTERS:
            action = " " * (MAX_REPLY_CHARACTERS + 1)  # it is refused unread
        observation, reward, terminated, truncated, info = self._inside.ask("step", action)
        paid, self._paid = self._paid + reward, None
        is_won = info["success"] is True and terminated
        if not (reward >= 0 and paid <= (1 if is_won else self._most_unwon)):
            raise PackError(f"In the sandbox, {self._env_id} paid {paid:g} {'for' if is_won else 'without'} a win.")
        self._paid = None if terminated or truncated else paid
        return observation, reward, terminated, truncated, _info(info)

    def sample_action(self) -> str:
        return str(self._inside.ask("sample_action"))

    def state_key(self) -> str:
        return str(self._inside.ask("state_key", changes=False))

    def call_for(self, command: str) -> ToolCall | None:
        call = self._inside.ask("call_for", command, changes=False)
        return ToolCall(**call) if call else None

    def solver(self) -> Callable[[str], str]:
        inside = _Inside(self._package, "solvers", f"the solver of {self._env_id}")
        inside.ask("make_solver", self._listing)
        return partial(inside.ask, "solve")


def _info(info: dict[str, Any]) -> dict[str, Any]:
    return info | {"admissible_actions": tuple(info["admissible_actions"])}
