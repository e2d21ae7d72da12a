"""The environments that the operator chose to serve. A client picks among their names, and nothing else."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from gymverse_envs.agents.players import has_solver
from gymverse_envs.agents.sources import Entry, Source, distinct, load_entries
from gymverse_envs.core.errors import UsageError
from gymverse_envs.core.packs import installed
from gymverse_envs.core.registry import draw_member
from gymverse_envs.core.task import summary_of
from gymverse_envs.core.tools import own_tools


@dataclass(frozen=True)
class Offer:
    """One environment, or a mixture's members."""

    sources: list[Source]
    description: dict[str, Any]

    def source_for(self, seed: int) -> Source:
        return draw_member(self.sources, seed)


def offers_of(entries: Iterable[Entry], env_args: Mapping[str, Any] | None = None) -> dict[str, Offer]:
    """By name, in the order given. A mixture's members are offered under their own names too."""
    entries = list(entries)
    loaded = load_entries(entries, env_args)
    singles = {source.name: Offer([source], _describe(source)) for source in distinct(loaded)}
    offers: dict[str, Offer] = {}
    for entry, sources in zip(entries, loaded, strict=True):
        if len(sources) == 1:
            offers[sources[0].name] = singles[sources[0].name]
            continue
        name = str(entry.get("name") or entry["id"] if isinstance(entry, Mapping) else entry).strip()
        if name in offers and offers[name].sources != sources:
            raise UsageError(f'Two different entries are called {name}. Give each a name: {{"id": ..., "name": ...}}.')
        mixed = {"id": name, "group": "mixture", "summary": f"One of {len(sources)} environments, drawn by the seed."}
        offers[name] = Offer(sources, singles[sources[0].name].description | mixed | {"tools": None})
    for source in distinct(loaded):
        source.close()
    return offers | singles


def _describe(source: Source) -> dict[str, Any]:
    source.give_back(env := source.borrow())
    inner, metadata = getattr(env, "unwrapped", env), getattr(env, "metadata", {})
    listing = installed().get(source.env_id)
    return {
        "id": source.name,
        "group": listing.domain if listing else "benchmark" if source.num_tasks else "other",
        "summary": summary_of(getattr(inner, "_task_class", type(inner))),
        "has_levels": bool(source.complexity or source.num_tasks),
        "num_tasks": source.num_tasks,
        "has_solver": has_solver(source),
        "raw_replies": bool(source.raw_replies or metadata.get("raw_replies", False)),
        "list_actions": bool(metadata.get("list_actions", True)),
        "tools": own_tools(env),
    }
