"""Import what a subject names."""

import base64
import pickle
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from gymverse_envs.core import load_reference
from gymverse_envs.rollout import factory_of, resolve
from gymverse_verifiers.subjects import Subject


def load_factory(subject: Subject) -> Callable[..., Any]:
    return partial(factory_of(load(subject.env, resolve)), **subject.env_args)


def load(target: Mapping[str, str], find: Callable[[str], Any] = load_reference) -> Any:
    return find(target["reference"]) if "reference" in target else pickle.loads(base64.b64decode(target["pickle"]))
