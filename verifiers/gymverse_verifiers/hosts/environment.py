"""Hosts an environment: makes it, steps it, and reports what it said."""

import copy
import hashlib
import inspect
import math
import pickle
import random
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.utils.env_checker import check_env
from gymnasium.wrappers import OrderEnforcing, PassiveEnvChecker

from gymverse_envs import Task, TaskEnv
from gymverse_envs.agents import solve_of
from gymverse_envs.core import Referee, flag_in, top_in
from gymverse_verifiers.hosts.loading import load_factory
from gymverse_verifiers.hosts.openings import Openings
from gymverse_verifiers.hosts.unit_tests import run_unit_tests
from gymverse_verifiers.settings import turn_limit
from gymverse_verifiers.subjects import Subject, shortcuts_of, unit_tests_of

_PORTRAIT_TURNS = 20
_BOX = "\\boxed{"


class ContractError(Exception):
    """What came back has the wrong shape."""


class EnvironmentHost:
    """Keeps one object for each slot. `native` is a plain `TaskEnv`, of which our conventions may be demanded."""

    def __init__(self, subject: Subject) -> None:
        self._factory = load_factory(subject)
        self._objects: dict[str, Any] = {}
        self._live: dict[str, Any] = {}
        self._openings = Openings()
        self._asks_for_a_box = False
        env = self._factory()
        while isinstance(env, OrderEnforcing | PassiveEnvChecker):
            env = env.env
        self._native = type(env) is TaskEnv
        inner = getattr(env, "unwrapped", env)
        self._kind = getattr(inner, "_task_class", type(inner))
        # In GEM's style, a level is an argument of the constructor and no option of reset.
        self._is_made_for_a_level = "complexity" in _parameters(
            self._factory
        ).keys() - subject.env_args.keys() and "options" not in _parameters(env.reset)
        self._source: Path | None = None
        with suppress(OSError, TypeError):
            self._source = Path(inspect.getfile(self._kind))
        kept = self._source and shortcuts_of(self._source)
        self.facts = {
            "shortcuts": kept.read_text(encoding="utf-8-sig") if kept and kept.is_file() else "",
            "native": self._native,
            "has_solver": solve_of(env, "") is not None,
            "class_name": self._kind.__name__,
            "source": str(self._source or ""),
            "rules": self._kind._rules if self._native else "",
            "takes_reward": self._native and self._takes(reward="dense"),
        }

    def begin(
        self, slot: str, level: int, seed: int, env_args: dict[str, Any], actions: list[str], how: dict[str, Any]
    ) -> Iterator[dict[str, Any]]:
        """Reset, then step through `actions` until the episode ends. `how` is described at `EpisodeRunner.play`."""
        if self._is_made_for_a_level:
            env_args, level = env_args | {"complexity": level or 1}, 0
        key = f"{slot}/{env_args}"
        opening = level, seed, str(env_args)
        start = None if how.get("anew") or how.get("fresh") else self._openings.restore(opening)
        if start is None:
            if how.get("fresh") or key not in self._objects:
                self._objects[key] = self._factory(**env_args)
            # Out of the store while it resets, since an object that has raised may be in any state.
            env = self._objects.pop(key)
            start = env, _reset(env, level, seed)
            self._objects[key] = env
            if self._native and not how.get("fresh"):
                self._openings.keep(opening, *start)
        env, (observation, info) = start
        self._live[slot] = env, key, random.Random(f"draws/{seed}")
        self._asks_for_a_box = _BOX in str(observation)
        reported = env_args["complexity"] if self._is_made_for_a_level else info.get("complexity")
        first = {"complexity": int(reported or 0), "max_turns": int(info.get("max_turns") or 0)}
        first["top"] = top_in({**info, "complexity": reported})
        turn = self._report(slot, observation, info, how)
        yield turn | first
        for index in range(turn_limit(first["max_turns"]) if how.get("wander") else len(actions)):
            if how.get("wander") and not turn["samples"]:
                break
            turn = self.step(slot, turn["samples"][0] if how.get("wander") else actions[index], how)
            yield turn
            if turn["terminated"] or turn["truncated"] or (how.get("until_refused") and turn["valid"] is False):
                break

    def step(self, slot: str, action: str, how: dict[str, Any]) -> dict[str, Any]:
        env, key, _ = self._live[slot]
        try:
            result = env.step(action)
        except BaseException:
            self._objects.pop(key, None)
            raise
        if not (isinstance(result, tuple | list) and len(result) == 5):
            raise ContractError("did not return five values from step: observation, reward, two flags and info")
        observation, reward, terminated, truncated, info = result
        if not (hasattr(reward, "__float__") and math.isfinite(reward)):
            raise ContractError(f"gave the reward {reward!r:.50}, which is not a finite number")
        observation = "" if observation is None and (terminated or truncated) else observation
        ends = {"reward": float(reward), "terminated": bool(terminated), "truncated": bool(truncated)}
        return (
            self._report(slot, observation, info or {}, how | ({"draws": 0} if terminated or truncated else {})) | ends
        )

    def duplicate(self, slot: str, into: str, way: str) -> None:
        env, _, draws = self._live[slot]
        self._live[into] = copy.deepcopy(env) if way == "deepcopy" else pickle.loads(pickle.dumps(env)), "", draws

    def generators(self) -> dict[str, str]:
        """A digest of each global generator's state."""
        states = {"random": random.getstate(), "numpy.random": np.random.get_state()}
        if "torch" in sys.modules:
            states["torch"] = sys.modules["torch"].get_rng_state().tolist()
        return {name: hashlib.sha256(pickle.dumps(state)).hexdigest() for name, state in states.items()}

    def check_env(self) -> None:
        env = self._factory().unwrapped
        env.spec = env.spec or EnvSpec("Examined-v0")  # without one, the checker does not compare two resets
        with warnings.catch_warnings(action="ignore"):
            check_env(env, skip_render_check=True, skip_close_check=True)

    def unit_tests(self) -> int | None:
        if self._source is None or not (file := unit_tests_of(self._source)).is_file():
            return 0
        return run_unit_tests(self._kind.__module__, file)

    def portrait(self, level: int, seed: int) -> str:
        """A digest of a task's state and random play, made from the same draws whatever the level."""
        task, rng = self._kind(level), random.Random(seed)
        task.generate(rng)
        referee = Referee(task)
        bare = copy.copy(task)
        del bare.level
        seen = [referee.first_observation(), Task.state_key(bare)]
        for _ in range(_PORTRAIT_TURNS):
            outcome = referee.play(referee.sample_action(rng))[1]
            seen.append(outcome.text)
            if outcome.kind in ("won", "lost"):
                break
        return _digest(seen)

    def _takes(self, **arguments: Any) -> bool:
        with suppress(TypeError):
            return self._factory(**arguments) is not None
        return False

    def _report(self, slot: str, observation: object, info: Any, how: dict[str, Any]) -> dict[str, Any]:
        if not isinstance(observation, str):
            raise ContractError(f"gave an observation of type {type(observation).__name__}, not str")
        if not isinstance(info, Mapping):
            raise ContractError(f"gave an info of type {type(info).__name__}, not dict")
        env, _, draws = self._live[slot]
        inner = getattr(env, "unwrapped", env)
        offered = info.get("admissible_actions")
        turn = {
            "observation": observation,
            "suffix": str(info.get("suffix", "")),
            "admissible": [] if offered is None or how.get("brief") else list(map(str, offered)),
            "success": flag_in(info, "success"),
            "valid": flag_in(info, "valid"),
            "action": str(info.get("action", ""))[:200],
        }
        if how.get("watch"):
            turn["state"] = _digest(inner.state_key())
        if how.get("draws"):
            turn["samples"] = self._samples(inner, turn["admissible"], draws, how["draws"])
        return turn

    def _samples(self, env: Any, admissible: Any, draws: random.Random, number: int) -> list[str]:
        if self._native:
            return [env.sample_action() for _ in range(number)]
        sampler = getattr(env, "sample_action", None)
        if sampler is None and admissible:
            return draws.choices(sorted(admissible), k=number)
        sampler = sampler or getattr(env, "sample_random_action", None)
        if sampler is None:
            return []
        # The sampler may share the global generators with the game. It gets its own stream, or it would both
        # change the episode and repeat the draws that made the answer.
        states = random.getstate(), np.random.get_state()
        random.seed(draws.getrandbits(32))
        np.random.seed(draws.getrandbits(32))
        try:
            drawn = [str(sampler()) for _ in range(number)]
            # Some of GEM's samplers leave out the box, without which their own game ends at once.
            return [f"{_BOX}{one}}}" if self._asks_for_a_box and _BOX not in one else one for one in drawn]
        except Exception:  # a convenience that training never calls
            return []
        finally:
            random.setstate(states[0])
            np.random.set_state(states[1])


def _parameters(function: Callable[..., Any]) -> Mapping[str, object]:
    with suppress(ValueError):  # a built-in one
        return inspect.signature(function).parameters
    return {}


def _reset(env: Any, level: int, seed: int) -> tuple[object, Any]:
    start = env.reset(seed=seed, **({"options": {"complexity": level}} if level else {}))
    if not (isinstance(start, tuple | list) and len(start) == 2 and isinstance(start[1] or {}, Mapping)):
        raise ContractError("did not return two values from reset: observation and info")
    return start[0], start[1] or {}


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()
