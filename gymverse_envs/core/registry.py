"""The ids that `gym.make` knows: each pack's environments, our mixtures and the benchmarks."""

from collections.abc import Sequence
from random import Random
from typing import Any, TypeVar

import gymnasium as gym

from gymverse_envs.core.env import GeneratedEnv, TaskEnv
from gymverse_envs.core.errors import UsageError, check_choice, suggestion
from gymverse_envs.core.levels import BASE_LEVELS, check_level_of
from gymverse_envs.core.packs import DOMAINS, SPLITS, installed
from gymverse_envs.core.task import Task, top_of

_Member = TypeVar("_Member")

MIXTURES: dict[str, dict[str, Any]] = {
    **{f"GymVerse/{domain.title()}-v0": {"domain": domain, "split": "train"} for domain in DOMAINS},
    "GymVerse/ID-v0": {"domain": None, "split": "train"},
    "GymVerse/OOD-v0": {"domain": None, "split": "test"},
}
BENCHMARKS = {
    f"GymVerse/{name}-v0": f"gymverse_envs.benchmarks.{name.lower()}.env:{name}Env"
    for name in ("ALFWorld", "WebShop", "SearchQA", "TextWorld")
}


def list_envs(domain: str | None = None, split: str | None = None, *, namespace: str | None = "GymVerse") -> list[str]:
    """The ids of the environments, mixtures aside. With `namespace=None`, those of every installed pack."""
    check_choice("domain", domain, (*DOMAINS, None))
    check_choice("split", split, (*SPLITS, "all", None))
    return [
        item.env_id
        for item in installed().values()
        if domain in (None, item.domain) and split in (None, "all", item.split) and namespace in (None, item.namespace)
    ]


def draw_member(members: Sequence[_Member], seed: int) -> _Member:
    return Random(f"member/{seed}").choice(members)


class MixtureEnv(GeneratedEnv):
    """Each reset draws, by the seed, a member that has the level. The episode is the one that it gives for the seed."""

    def __init__(self, members: Sequence[str], **arguments: Any) -> None:
        self.members = tuple(members)
        super().__init__(**arguments)

    def members_at(self, level: int) -> Sequence[str]:
        """No member is imported for a level that all of them have."""
        return self.members if level <= BASE_LEVELS else [one for one in self.members if _top(one) >= level]

    def _checked(self, level: object) -> int:
        if type(level) is int and 1 <= level <= BASE_LEVELS:
            return level
        return check_level_of("this mixture", max(map(_top, self.members)), level)

    def _choose(self, seed: int, level: int) -> tuple[str, type[Task]]:
        env_id = draw_member(self.members_at(level), seed)
        return env_id, installed()[env_id].load()


def _top(env_id: str) -> int:
    return top_of(installed()[env_id].load())


def make_listed(env_id: str, **arguments: Any) -> TaskEnv:
    return TaskEnv(installed()[env_id].load(), env_id, **arguments)


def make_mixture(env_id: str, split: str | None = None, **arguments: Any) -> MixtureEnv:
    domain, usual_split = MIXTURES[env_id]["domain"], MIXTURES[env_id]["split"]
    split = split or usual_split
    check_choice(f"The split of {env_id}", split, (*SPLITS, "all") if domain else (usual_split,))
    return MixtureEnv(list_envs(domain, split), **arguments)


def register_all() -> None:
    for env_ids, maker in ((installed(), "make_listed"), (MIXTURES, "make_mixture")):
        for env_id in env_ids:
            gym.register(env_id, f"{__name__}:{maker}", kwargs={"env_id": env_id})
    for env_id, entry_point in BENCHMARKS.items():
        gym.register(env_id, entry_point)


def unknown_id(env_id: str) -> UsageError:
    # A bare name such as "mastermind" is nearer to its id once it is written like one.
    spelled = env_id if "/" in env_id else f"GymVerse/{env_id}"
    hint = suggestion(env_id, (known for known in gym.registry if known.lower() == env_id.lower()))
    hint = hint or suggestion(spelled, gym.registry)
    return UsageError(f"Unknown environment {env_id!r}.{hint} `gymverse list` shows the ids.")
