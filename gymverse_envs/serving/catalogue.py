"""The environments that the operator chose to serve. A client picks among their names, and nothing else."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from gymverse_envs.agents.scripted import has_solver
from gymverse_envs.core.errors import UsageError
from gymverse_envs.core.packs import installed
from gymverse_envs.core.registry import draw_member
from gymverse_envs.core.task import summary_of
from gymverse_envs.core.tools import own_tools
from gymverse_envs.rollout.pools import Entry, EnvPool, at_level, distinct, load_entries


@dataclass(frozen=True)
class Offer:
    """One environment, or a mixture's members."""

    pools: list[EnvPool]
    description: dict[str, Any]

    def source_for(self, seed: int, level: int | None) -> EnvPool:
        return draw_member(at_level(self.pools, level), seed)


def offers_of(entries: Iterable[Entry], env_args: Mapping[str, Any] | None = None) -> dict[str, Offer]:
    """By name, in the order given. A mixture's members are offered under their own names too."""
    entries = list(entries)
    loaded = load_entries(entries, env_args)
    singles = {pool.name: Offer([pool], _describe(pool)) for pool in distinct(loaded)}
    offers: dict[str, Offer] = {}
    for entry, pools in zip(entries, loaded, strict=True):
        if len(pools) == 1:
            offers[pools[0].name] = singles[pools[0].name]
            continue
        name = str(entry.get("name") or entry["id"] if isinstance(entry, Mapping) else entry).strip()
        if name in offers and offers[name].pools != pools:
            raise UsageError(f'Two different entries are called {name}. Give each a name: {{"id": ..., "name": ...}}.')
        mixed = {"id": name, "group": "mixture", "summary": f"One of {len(pools)} environments, drawn by the seed."}
        own = {"tools": None, "max_complexity": max(pool.top for pool in pools)}
        offers[name] = Offer(pools, singles[pools[0].name].description | mixed | own)
    for pool in distinct(loaded):
        pool.close()
    return offers | singles


def _describe(pool: EnvPool) -> dict[str, Any]:
    pool.give_back(env := pool.borrow())
    inner, metadata = getattr(env, "unwrapped", env), getattr(env, "metadata", {})
    listing = installed().get(pool.env_id)
    return {
        "id": pool.name,
        "group": listing.domain if listing else "benchmark" if pool.num_tasks else "other",
        "summary": getattr(inner, "_summary", "") or summary_of(getattr(inner, "_task_class", type(inner))),
        "has_levels": bool(pool.complexity or pool.num_tasks),
        "max_complexity": pool.top,
        "num_tasks": pool.num_tasks,
        "protocol": pool.protocol,
        "has_solver": has_solver(pool),
        "raw_replies": bool(pool.raw_replies or metadata.get("raw_replies", False)),
        "list_actions": bool(metadata.get("list_actions", True)),
        "tools": own_tools(env),
    }
