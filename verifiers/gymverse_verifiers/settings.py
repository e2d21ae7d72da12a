"""How hard the gate looks, and on which seeds."""

import math
from dataclasses import dataclass
from random import Random

from gymverse_envs import UsageError
from gymverse_envs.core import check_count
from gymverse_envs.rollout import DEFAULT_MAX_TURNS, EVALUATION_SEEDS, TRAINING_SEEDS

GATE_VERSION = 2
"""Raise it when a check gets stricter, so that certificates go stale."""

QUICK_SEEDS = 20
QUICK_SEEDS_WITHOUT_LEVELS = 100
CERTIFICATE_SEEDS = 200
MAX_SEEDS = 10_000
DEFAULT_TIMEOUT = 10.0
MOST_TURNS = 10_000

_FAR_SEED_EVERY = 5
_SPARE_BLOCK = 1_000_000
LAST_FIRST_SEED = len(EVALUATION_SEEDS) - 2 * _SPARE_BLOCK


@dataclass(frozen=True, kw_only=True)
class Settings:
    seeds: int | None = None
    first_seed: int = 0
    strict: bool = False
    sandbox: bool = False
    timeout: float = DEFAULT_TIMEOUT
    untrusted: bool = False
    """Bound the time in all, as in a sandbox."""

    def __post_init__(self) -> None:
        check_count("seeds", 1 if self.seeds is None else self.seeds, most=MAX_SEEDS)
        check_count("first_seed", self.first_seed, least=0, most=LAST_FIRST_SEED)
        if not 0 < self.timeout <= 86_400:
            raise UsageError(f"timeout must be a number of seconds above 0 and up to a day, not {self.timeout!r}.")

    @property
    def total_seconds(self) -> float:
        """The time allowed for a whole run of the gate."""
        if not (self.sandbox or self.untrusted):
            return math.inf
        return self.timeout * (15 + (self.seeds or QUICK_SEEDS) / 2)


def turn_limit(reported: int) -> int:
    """Where a player that may never end an episode stops."""
    return min(reported or DEFAULT_MAX_TURNS, MOST_TURNS)


def plan_seeds(first_seed: int, level: int, count: int) -> list[int]:
    """Each level takes the next block of seeds. A fifth come from the range that training draws, where 32-bit
    arithmetic overflows and where a solver cannot find the instance by counting up from 0.
    """
    start, far = first_seed + max(level - 1, 0) * count, Random(f"far/{first_seed}/{level}")
    near = iter(range(start, start + count))
    return [far.choice(TRAINING_SEEDS) if (index + 1) % _FAR_SEED_EVERY == 0 else next(near) for index in range(count)]


def spare_seeds(first_seed: int, count: int) -> range:
    """Seeds that `plan_seeds` does not give, on which to measure what was chosen on those."""
    return range(first_seed + _SPARE_BLOCK, first_seed + _SPARE_BLOCK + count)


def practice_seeds(first_seed: int) -> int:
    """The first of the seeds on which an opponent learns. It is measured on none of them."""
    return first_seed + _SPARE_BLOCK + MAX_SEEDS
