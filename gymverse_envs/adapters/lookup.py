"""Which adapter a name or an object needs."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from gymverse_envs.adapters.gem import GemEnv, is_gems, make_gem
from gymverse_envs.adapters.reasoning_gym import ReasoningGymEnv
from gymverse_envs.adapters.textarena import TextArenaEnv

_MAKERS: dict[str, Any] = {"gem": make_gem, "textarena": TextArenaEnv, "reasoning-gym": ReasoningGymEnv}


def foreign_factory(name: str) -> Callable[..., Any] | None:
    """A name such as gem:make is no id, but a module's function."""
    library, _, own_id = (part.strip() for part in name.partition(":"))
    if library.lower() not in _MAKERS or (library.isidentifier() and own_id.replace(".", "_").isidentifier()):
        return None
    return partial(_MAKERS[library.lower()], own_id)


def make_adapted(factory: Callable[..., Any], arguments: Mapping[str, Any]) -> Any:
    env = factory(**arguments)
    return GemEnv(env, partial(factory, **arguments)) if is_gems(env) else env
