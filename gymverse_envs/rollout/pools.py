"""Turn what a user names as environments (ids, references, factories, dicts) into things that make them."""

import inspect
import json
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from os.path import expanduser, isdir
from typing import Any, Literal, cast

import gymnasium as gym
from gymnasium.envs.registration import load_env_creator

from gymverse_envs.adapters.data_files import is_data_file
from gymverse_envs.adapters.lookup import foreign_factory, make_adapted
from gymverse_envs.adapters.pack_folders import members_of, not_a_pack, package_in
from gymverse_envs.adapters.task_set import TaskSet
from gymverse_envs.core.deadlines import DEFAULT_STEP_TIMEOUT, HangError, Watchdog, untimed
from gymverse_envs.core.env import TaskEnv
from gymverse_envs.core.errors import UsageError, describe, suggestion
from gymverse_envs.core.levels import check_level_of, top_in
from gymverse_envs.core.outcome import revision_in
from gymverse_envs.core.packs import installed
from gymverse_envs.core.redaction import hidden
from gymverse_envs.core.references import load_module, load_reference
from gymverse_envs.core.registry import BENCHMARKS, MIXTURES, make_mixture, unknown_id
from gymverse_envs.core.task import Task

Entry = str | Callable[..., Any] | Mapping[str, Any]

_ENTRY_KEYS = ("id", "name", "weight", "kwargs", "raw_replies")
_REMOTE = re.compile(r"(https?://[^/]+)/?(.*)", re.IGNORECASE)
_PROBE_SEEDS = range(8)


@dataclass(eq=False)
class EnvPool:
    """One environment of a run. It lends out instances, and keeps them for the next episode."""

    name: str
    factory: Callable[..., Any]
    kwargs: dict[str, Any]
    weight: float = 1.0
    raw_replies: bool = False
    complexity: int = 0
    """The level that it reports when left alone; 0 if it has no levels."""
    top: int = 0
    """Its highest level; 0 if it has no levels."""
    revision: int = 1
    env_id: str = ""
    num_tasks: int = 0
    """0 unless it is a benchmark or a task set."""
    waits_on_io: bool = False
    is_served: bool = False
    seal: str | None = None
    """Keeps other clients of the server from the instances that this one is playing."""
    protocol: dict[str, str] = field(default_factory=dict)
    """The split and the scoring, as a report names them."""
    _idle: list[Any] = field(default_factory=list, repr=False)

    @cached_property
    def env_args(self) -> dict[str, Any]:
        """The arguments as they can be stored."""
        return hidden(json.loads(json.dumps(self.kwargs, default=_stand_in, skipkeys=True)))

    @property
    def task_set(self) -> TaskSet | None:
        return self.factory if isinstance(self.factory, TaskSet) else None

    @property
    def is_benchmark(self) -> bool:
        return bool(self.num_tasks) and not self.task_set

    def borrow(self) -> Any:
        env = None
        with suppress(IndexError):
            env = self._idle.pop()
        if env is None:
            with untimed():  # making one may build an index
                env = make_adapted(self.factory, self.kwargs)
        if self.seal:
            getattr(env, "unwrapped", env).seal = self.seal
        return env

    def give_back(self, env: Any) -> None:
        self._idle.append(env)

    def tasks_at(self, complexity: int) -> Sequence[int]:
        """A benchmark's tasks at a level; all of them at 0."""
        self.give_back(env := self.borrow())
        return env.unwrapped.tasks_at(complexity) if complexity else range(self.num_tasks)

    def close(self) -> None:
        while self._idle:
            getattr(self._idle.pop(), "close", lambda: None)()


def load_entries(
    entries: Entry | Iterable[Entry],
    env_args: Mapping[str, Any] | None = None,
    raw_replies: bool = False,
    step_timeout: float = DEFAULT_STEP_TIMEOUT,
    purpose: Literal["play", "evaluation", "validation"] = "play",
) -> list[list[EnvPool]]:
    """The pools of each entry: one, or a mixture's members. Each has been made and reset once.

    In an evaluation, a benchmark is held out and scored as published unless its arguments say otherwise. A validation
    takes entries that were given for training, so there a training split gives way too.
    """
    if not (listed := as_entries(entries)):
        raise UsageError("Name at least one environment, such as GymVerse/Logic-v0.")
    loaded = [_load_entry(entry, env_args or {}, raw_replies, purpose) for entry in listed]
    known: dict[str, EnvPool] = {}
    for pools in loaded:
        for index, pool in enumerate(pools):
            first = pools[index] = known.setdefault(pool.name, pool)
            if first is pool:
                with Watchdog(step_timeout) as watchdog:
                    _probe(pool, watchdog)
            elif is_same(first, pool):
                first.weight += pool.weight
            else:
                raise UsageError(
                    f'Two different entries are called {pool.name}. Give each a name: {{"id": ..., "name": ...}}.'
                )
    return loaded


def as_entries(given: Entry | Iterable[Entry]) -> list[Entry]:
    return [given] if isinstance(given, str | Mapping) or not isinstance(given, Iterable) else list(given)


def with_rewards(entries: Iterable[Entry], **arguments: Any) -> list[Entry]:
    """Give each data file these arguments of `TaskSet`, where it has none of its own."""
    given = {name: value for name, value in arguments.items() if value}
    specs = ((entry, spec_of(entry)) for entry in entries)
    return [
        spec | {"kwargs": given | (spec.get("kwargs") or {})} if given and is_data_file(spec.get("id")) else entry
        for entry, spec in specs
    ]


def distinct(entries: Iterable[Iterable[EnvPool]]) -> list[EnvPool]:
    return list(dict.fromkeys(pool for pools in entries for pool in pools))


def at_level(pools: Sequence[EnvPool], level: int | None, name: str = "complexity") -> Sequence[EnvPool]:
    """Those of an entry's pools that can play a level. One that has no levels plays whichever is asked for."""
    if level and (top := max(pool.top for pool in pools)):
        check_level_of(pools[0].name if len(pools) == 1 else "the mixture", top, level, name)
        return [pool for pool in pools if level <= pool.top]
    return pools


def task_sets_of(pools: Iterable[EnvPool]) -> list[TaskSet]:
    return [pool.task_set for pool in pools if pool.task_set]


def is_same(one: EnvPool, other: EnvPool) -> bool:
    return _recipe(one) == _recipe(other)


def _recipe(pool: EnvPool) -> object:
    factory = pool.factory
    if pool.task_set:
        return pool.task_set.digest, [(one.function, one.weight) for one in pool.task_set.rewards], pool.task_set.tools
    return (factory.func, factory.args) if isinstance(factory, partial) else factory, pool.kwargs, pool.raw_replies


def spec_of(entry: Any) -> dict[str, Any]:
    return {str(key).lower(): value for key, value in entry.items()} if isinstance(entry, Mapping) else {"id": entry}


def _load_entry(entry: Any, env_args: Mapping[str, Any], raw_replies: bool, purpose: str) -> list[EnvPool]:
    spec = spec_of(entry)
    for key in spec.keys() - set(_ENTRY_KEYS):
        hint = suggestion(str(key), _ENTRY_KEYS) or ' The environment\'s own arguments go under "kwargs".'
        raise UsageError(f"An environment entry takes {', '.join(_ENTRY_KEYS)}, not {key!r}.{hint}")
    target, name, weight, kwargs = spec.get("id"), spec.get("name"), spec.get("weight", 1), spec.get("kwargs") or {}
    if isinstance(weight, bool) or not isinstance(weight, int | float) or not 0 < weight < math.inf:
        raise UsageError(f"The weight of {target} must be a number above 0, not {weight!r}.")
    if not isinstance(kwargs, Mapping):
        raise UsageError(f"The kwargs of {target} must map names to values, not be {kwargs!r}.")
    kwargs = {**env_args, **kwargs}
    raw_replies = bool(spec.get("raw_replies", raw_replies))
    hidden([target, kwargs])  # from here on, no message shows a secret among them
    if is_data_file(target):
        known = list(inspect.signature(TaskSet).parameters)[1:]
        for key in kwargs.keys() - known:
            raise UsageError(f"A data file takes {', '.join(known)}, not {key!r}.{suggestion(key, known)}")
        target, kwargs = TaskSet(str(target).strip(), **kwargs), {}
    is_pack = package_in(target) is not None
    found = str(target) if is_pack else resolve(target)
    if purpose != "play" and isinstance(found, str) and found in BENCHMARKS:
        kwargs = _for_evaluation(found, kwargs, purpose == "validation")
    named: dict[str, str | Callable[..., Any]]
    if is_pack:
        packed = members_of(str(target), kwargs.pop("split", None))
        named = {f"{name}/{one}" if name and len(packed) > 1 else name or one: made for one, made in packed.items()}
    elif isinstance(found, str) and found in MIXTURES:
        level = kwargs.get("complexity", 1)
        members = make_mixture(found, kwargs.pop("split", None), complexity=level).members_at(level)
        named = {f"{name}/{member}" if name else member: member for member in members}
    else:
        usual = found if isinstance(found, str) else target if isinstance(target, str) else _name_of(found)
        named = {hidden(str(name or usual)): found}
    return [EnvPool(name, factory_of(made), kwargs, weight / len(named), raw_replies) for name, made in named.items()]


def _for_evaluation(env_id: str, kwargs: dict[str, Any], leaves_training: bool) -> dict[str, Any]:
    usual = cast(Any, load_env_creator(BENCHMARKS[env_id])).for_evaluation(kwargs)
    if leaves_training:
        held_out = {"train": usual.get("split"), "disjoint_train": "disjoint_test"}.get(kwargs.get("split", ""))
        kwargs = {name: value for name, value in kwargs.items() if name != "remix"}
        kwargs |= {"split": held_out} if held_out else {}
    return usual | kwargs


def _stand_in(value: object) -> str:
    return f"<{type(value).__name__}>"


def resolve(target: Any) -> str | Callable[..., Any]:
    """A registered id, or something to call."""
    if isinstance(target, str):
        target = target.strip()
        if target in gym.registry:
            return target
        if remote := _REMOTE.fullmatch(target):
            return partial(load_reference("gymverse_envs:RemoteEnv"), *remote.groups())
        if foreign := foreign_factory(target):
            return foreign
        location, _, name = target.rpartition(":")
        if not location:
            if alike := [known for known in gym.registry if known.lower() == target.lower()]:
                return alike[0]
            raise not_a_pack(target) if isdir(expanduser(target)) else unknown_id(target)
        load_module(location)
        if name in gym.registry or not name.replace(".", "_").isidentifier():
            return resolve(name)
        target = load_reference(target)
    if not callable(target):
        raise UsageError(
            f"An environment is given as an id, or as a function or class that makes a new one; not as {target!r}."
        )
    return target


def _name_of(factory: Any) -> str:
    return getattr(getattr(factory, "func", factory), "__name__", type(factory).__name__).strip("<>")


def factory_of(found: str | Callable[..., Any]) -> Callable[..., Any]:
    if isinstance(found, str):
        # The checker holds observations to the declared space, and Gymnasium's Text space rejects ordinary text.
        return partial(gym.make, found, disable_env_checker=True)
    return partial(TaskEnv, found) if inspect.isclass(found) and issubclass(found, Task) else found


def _probe(pool: EnvPool, watchdog: Watchdog) -> None:
    """Learn whether the environment has levels. A reset that fails for only some seeds costs only their episodes."""
    try:
        env = pool.borrow()
    except UsageError:
        raise
    except Exception as error:
        cause = describe(error).split(" was raised from the environment creator")[0]
        raise UsageError(f"{pool.name} cannot be made with the arguments {pool.env_args}. {cause}") from error
    pool.give_back(env)
    pool.waits_on_io = bool(getattr(env, "metadata", {}).get("waits_on_io"))
    for seed in _PROBE_SEEDS:
        try:
            with watchdog.calling(pool.name):
                start = env.reset(seed=seed)
            break
        except Exception as error:
            if isinstance(error, HangError) and not pool.waits_on_io:
                raise
            if seed == _PROBE_SEEDS[-1]:
                raise UsageError(f"{pool.name} fails at every reset(seed=...). {describe(error)}") from error
    if not (isinstance(start, tuple) and len(start) == 2 and isinstance(start[0], str)):
        raise UsageError(f"{pool.name} is not a text environment: reset must return a str and an info dict.")
    info = start[1] or {}
    pool.complexity = int(info.get("complexity") or 0)
    pool.env_id = str(info.get("env_id", pool.name))
    inner = getattr(env, "unwrapped", env)
    pool.num_tasks = inner.num_tasks if hasattr(inner, "tasks_at") else 0
    pool.top, pool.revision = top_in(info), revision_in(info) or 1
    pool.is_served = bool(getattr(env, "metadata", {}).get("served"))
    listing = installed().get(pool.env_id)
    split = f"{listing.split} environment, on evaluation seeds" if listing else "evaluation seeds"
    usual = {"split": split, "scoring": "the environment's own verdict"}
    pool.protocol = (pool.num_tasks and getattr(inner, "protocol", None)) or usual
