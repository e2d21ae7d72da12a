"""A Task's instances are seeded by its class's name. Under one name, a copy deals its original's instances."""

import base64
import pickle
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from gymverse_envs.rollout import factory_of, resolve
from gymverse_verifiers.hosts.loading import load
from gymverse_verifiers.subjects import Subject


def under_one_name(subject: Subject) -> Subject:
    renamed = pickle.dumps(_Renamed(dict(subject.env), dict(subject.env_args)))
    return replace(subject, env={"pickle": base64.b64encode(renamed).decode()})


@dataclass
class _Renamed:
    """A worker that unpickles it gets what the subject named, so the code is imported there alone."""

    target: Mapping[str, str]
    env_args: Mapping[str, Any]

    def __reduce__(self) -> tuple[Any, ...]:
        return _load_and_rename, (self.target, self.env_args)


def _load_and_rename(target: Mapping[str, str], env_args: Mapping[str, Any]) -> Any:
    loaded = load(target, resolve)
    env = factory_of(loaded)(**env_args)
    if task := getattr(getattr(env, "unwrapped", env), "_task_class", None):
        task.__name__ = "Task"
    return loaded
