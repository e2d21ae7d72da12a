"""What tells an agent, a prompt or an environment from another of the same name."""

import os
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import gymnasium as gym
from gymnasium.envs.registration import load_env_creator

from gymverse_envs.agents.chat import AgentFunction
from gymverse_envs.agents.lookup import model_files
from gymverse_envs.core.fingerprints import digest, file_digest, source_digest, value_digest
from gymverse_envs.core.packs import installed
from gymverse_envs.core.redaction import redacted
from gymverse_envs.rollout.pools import EnvPool
from gymverse_envs.rollout.prompt import Prompt


def stored_parts(agent: str | AgentFunction, base_url: str | None, pools: Sequence[EnvPool]) -> dict[str, str]:
    """A digest of the files behind each part of an evaluation, by what a message calls that part."""
    address = (base_url or os.environ.get("OPENAI_BASE_URL", "")) if str(agent).startswith("openai:") else ""
    found = {"the agent": digest([redacted(address.rstrip("/")), *map(file_digest, model_files(agent))])}
    return found | {pool.name: env_digest(pool) for pool in pools}


def fingerprints(
    stored: dict[str, str], agent: str | AgentFunction, prompt: Prompt, pools: Sequence[EnvPool]
) -> dict[str, str]:
    """Those, with the code and values in memory. These may change in play, as when an agent counts its calls."""
    values: dict[str, object] = {"the agent": agent, "the prompt": type(prompt)}
    values |= {pool.name: _in_memory(pool) for pool in pools}
    return {name: digest([stored.get(name), value_digest(value)]) for name, value in values.items()}


def env_digest(pool: EnvPool) -> str:
    """Of an environment's source files, and of the data files that a benchmark's arguments name."""
    if tasks := pool.task_set:
        return digest([tasks.digest, source_digest(*(one.function for one in tasks.rewards), *tasks.tools.values())])
    data = map(partial(file_digest, samples=True), _data_files(pool)) if pool.num_tasks else ()
    return digest([source_digest(*_makers(pool)), *data])


def _in_memory(pool: EnvPool) -> object:
    if tasks := pool.task_set:
        return [(one.function, one.weight) for one in tasks.rewards], tasks.tools, tasks.chat, tasks.max_turns
    return pool.factory, pool.kwargs


def _makers(pool: EnvPool) -> list[object]:
    factory = pool.factory
    if not (isinstance(factory, partial) and factory.args):
        return [factory]
    if factory.func is not gym.make:
        return [factory.func, *filter(callable, factory.args)]
    (env_id,) = factory.args
    if env_id in installed():
        return [installed()[env_id].load()]
    maker = gym.spec(env_id).entry_point
    return [load_env_creator(maker) if isinstance(maker, str) else maker]


def _data_files(pool: EnvPool) -> Iterator[Path]:
    for name in ("data_dir", "questions", "corpus", "games"):
        given = pool.kwargs.get(name) or []
        for path in (Path(one).expanduser() for one in (given if isinstance(given, list | tuple) else [given])):
            inside = (file for file in sorted(path.rglob("*")) if file.suffix in (".tw-pddl", ".z8") or _is_data(file))
            yield from [path] if path.is_file() else inside


def _is_data(file: Path) -> bool:
    """An evaluation's own folder may lie among the data."""
    return file.name.startswith("items_") or (file.suffix == ".jsonl" and file.name != "episodes.jsonl")
