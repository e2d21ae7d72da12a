"""An environment for the `environment_factory` of TRL's own `GRPOTrainer`, which turns public methods into tools."""

import inspect
import re
import warnings
from collections.abc import Callable, Mapping
from random import SystemRandom
from typing import Any, Literal

from gymverse_envs.rollout.loop import TRAINING_SEEDS
from gymverse_envs.rollout.pools import Entry, load_entries
from gymverse_envs.serving.tool_play import ToolPlay

_RESERVED = ("reset", "get_reward")
_TYPES = {"integer": int, "number": float, "boolean": bool, "string": str, "object": dict}


def as_trl_environment(env: Entry, **env_args: Any) -> type:
    """A class whose methods are the environment's commands, and whose reward is the episode's.

    Give the data set a column `seed`, so that the rollouts of a group play one instance. It may have `complexity` too.
    """
    (pools,) = load_entries(env, env_args)

    class Environment:
        def __init__(self) -> None:
            self._play = ToolPlay(pools, _RESERVED)

        def reset(self, seed: int | None = None, complexity: int | None = None, **row: Any) -> str:
            if seed is None:
                warnings.warn("The data set has no column seed, so a group compares different instances.", stacklevel=1)
            return self._play.start(SystemRandom().choice(TRAINING_SEEDS) if seed is None else seed, complexity)

        def get_reward(self) -> float | None:
            """TRL leaves out a rollout whose reward is None, so an error is no defeat."""
            episode = self._play.episode
            return None if episode is None or episode.error else float(episode.total_reward)

    methods = {tool["name"]: _method(tool) for tool in Environment()._play.tools}
    name = re.sub(r"\W", "_", pools[0].name.rpartition("/")[2]) if len(pools) == 1 else "GymVerse"
    return type(name, (Environment,), methods)


def _method(tool: Mapping[str, Any]) -> Callable[..., str]:
    """Transformers reads a tool's schema from its annotations and its docstring."""
    types = {name: _annotation(schema) for name, schema in tool["parameters"]["properties"].items()}

    def method(self: Any, /, *values: Any, **named: Any) -> str:
        return self._play.call(tool["name"], dict(zip(types, values, strict=False)) | named)

    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    required = tool["parameters"]["required"]
    parameters = [inspect.Parameter(name, kind, annotation=types[name]) for name in required]
    parameters += [
        inspect.Parameter(name, kind, annotation=types[name], default=None) for name in types if name not in required
    ]
    method.__dict__["__signature__"] = inspect.Signature([inspect.Parameter("self", kind), *parameters])
    method.__name__ = method.__qualname__ = tool["name"]
    method.__annotations__ = types
    arguments = "".join(f"\n    {name}: The {name.replace('_', ' ')}." for name in types)
    method.__doc__ = tool["description"] + (f"\n\nArgs:{arguments}" if arguments else "")
    return method


def _annotation(schema: Mapping[str, Any]) -> Any:
    if "anyOf" in schema:
        return _annotation(schema["anyOf"][0]) | None
    if schema["type"] == "array":
        return list[_annotation(schema["items"])]  # type: ignore[misc]
    return Literal[tuple(schema["enum"])] if "enum" in schema else _TYPES[schema["type"]]
