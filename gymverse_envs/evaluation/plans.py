"""Which episodes an evaluation plays."""

import math
from collections.abc import Callable, Iterable, Sequence
from random import Random

from gymverse_envs.core.errors import UsageError
from gymverse_envs.core.levels import check_level
from gymverse_envs.rollout.loop import EVALUATION_SEEDS
from gymverse_envs.rollout.pools import EnvPool, at_level
from gymverse_envs.rollout.trajectory import EpisodeSpec

MAX_EPISODES = 1_000_000
USUAL_EPISODES = 20


def check_levels(complexity: int | Iterable[int] | None, name: str = "complexity") -> list[int] | None:
    if complexity is None:
        return None
    given = complexity if isinstance(complexity, Iterable) and not isinstance(complexity, str) else [complexity]
    levels = sorted({check_level(level, name) for level in given})
    if not levels:
        raise UsageError(f"{name} must name at least one level.")
    return levels


def plan_evaluation(
    entries: Sequence[Sequence[EnvPool]],
    episodes: int | None,
    levels: Sequence[int] | None,
    seed: int,
    usual_level: Callable[[EnvPool], int] = lambda pool: pool.complexity,
) -> list[EpisodeSpec]:
    """The same seeds serve every environment and level. They are never among those that training draws."""
    first = Random(f"evaluation/{seed}").randrange(len(EVALUATION_SEEDS) - MAX_EPISODES)
    specs = []
    for entry in entries:
        for level in levels or [0]:
            pools = at_level(entry, level)
            if pools[0].num_tasks:
                chosen = 0 if pools[0].task_set else level or usual_level(pools[0])
                for index, task in enumerate(_some_tasks(pools[0], chosen, episodes, seed)):
                    specs.append(EpisodeSpec(pools[0], EVALUATION_SEEDS[first + index], chosen, task))
                continue
            for index in range(episodes or math.ceil(USUAL_EPISODES / len(pools)) * len(pools)):
                pool = pools[index % len(pools)]
                chosen = (level or usual_level(pool)) if pool.complexity else 0
                specs.append(EpisodeSpec(pool, EVALUATION_SEEDS[first + index], chosen))
    return list(dict.fromkeys(specs))


def _some_tasks(pool: EnvPool, level: int, episodes: int | None, seed: int) -> list[int]:
    """A sample and not the first few, since tasks may be sorted by their type."""
    tasks = pool.tasks_at(level)
    if episodes is None and len(tasks) > MAX_EPISODES:
        raise UsageError(f"{pool.name} has {len(tasks):,} tasks. Choose a smaller split, or a number of episodes.")
    places = Random(f"tasks/{seed}").sample(range(len(tasks)), min(len(tasks), episodes or len(tasks)))
    return sorted(int(tasks[place]) for place in places)
