"""Who plays in a rollout, and which of its steps form each update. Both are functions of plain data and a seed."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise
from random import Random

from envrl_trl.algorithms.advantages import groups_with_signal
from gymverse_envs import Episode
from gymverse_envs.rollout import TRAINING_SEEDS

StepIndex = tuple[int, int]
"""An episode's place in its rollout, and a step's place in that episode."""


class RolloutError(RuntimeError):
    """Every episode of a rollout failed."""


class GroupScheduler:
    """Shares out groups by weight. What an environment is owed carries over, so the shares even out in turn."""

    def __init__(self, weights: Mapping[str, float]) -> None:
        self.owed: dict[str, float] = {}
        self.reweigh(weights)

    def reweigh(self, weights: Mapping[str, float]) -> None:
        """Environments may have come and gone."""
        total = sum(weights.values())
        self._shares = {name: weight / total for name, weight in weights.items()}
        self.owed = {name: self.owed.get(name, 0.0) for name in weights}

    def deal(self, groups: int, most_envs: int) -> list[str]:
        """The environment of each group of the next rollout."""
        for name, share in self._shares.items():
            self.owed[name] += groups * share
        playing = sorted(self._shares, key=self._claim, reverse=True)[:most_envs]
        dealt = []
        for _ in range(groups):
            dealt.append(max(playing, key=self._claim))
            self.owed[dealt[-1]] -= 1
        return sorted(dealt, key=list(self._shares).index)

    def _claim(self, name: str) -> float:
        return round(self.owed[name], 9)


class RowOrder:
    """Deals out each task set's rows in epochs: every row once, before any comes again."""

    def __init__(self, seed: int, shuffles: bool) -> None:
        self.dealt: dict[str, int] = {}
        self._seed, self._shuffles = seed, shuffles
        self._orders: dict[str, tuple[int, list[int]]] = {}

    def next(self, name: str, rows: int) -> int:
        epoch, place = divmod(dealt := self.dealt.get(name, 0), rows)
        self.dealt[name] = dealt + 1
        if self._shuffles and self._orders.get(name, (-1,))[0] != epoch:
            self._orders[name] = epoch, Random(f"{self._seed}/{name}/{epoch}").sample(range(rows), rows)
        return self._orders[name][1][place] if self._shuffles else place


def training_seeds(rng: Random, number: int) -> list[int]:
    return rng.sample(TRAINING_SEEDS, number)


def groups_to_replace(episodes: Sequence[Episode]) -> list[str]:
    """The environment of each group to play in the place of one without signal.

    That pays where some of an environment's groups have signal but most do not. Where none has, more would hardly.
    """
    useful, by_env = groups_with_signal(episodes), defaultdict(set)
    for episode in episodes:
        by_env[episode.name].add(episode.group)
    return [
        name for name, groups in by_env.items() if 0 < 2 * len(groups & useful) < len(groups) for _ in groups - useful
    ]


def plan_updates(
    episodes: Sequence[Episode], rng: Random, updates: int, steps_per_update: int | None = None
) -> list[list[StepIndex]]:
    """Cut a rollout into updates of about equal size, each with its share of every environment."""
    order = _interleaved(episodes, rng)
    steps = [(index, turn) for index in order for turn in range(len(episodes[index].steps))]
    if not steps:
        return []
    count = min(updates, len(steps)) if steps_per_update is None else math.ceil(len(steps) / steps_per_update)
    cuts = [len(steps) * part // count for part in range(count + 1)]
    if steps_per_update is None and len(order) >= count:
        ends = [0, *accumulate(len(episodes[index].steps) for index in order)]
        taken = 0
        for part in range(1, count):
            leaving_enough = range(taken + 1, len(order) - (count - part) + 1)
            _, taken = min((abs(ends[whole] - cuts[part]), whole) for whole in leaving_enough)
            cuts[part] = ends[taken]
    return [steps[start:end] for start, end in pairwise(cuts)]


def _interleaved(episodes: Sequence[Episode], rng: Random) -> list[int]:
    """Each environment's episodes, group by group, spread evenly over the whole order."""
    group_order = {group: rng.random() for group in dict.fromkeys(episode.group for episode in episodes)}
    by_env = defaultdict(list)
    for index in sorted(range(len(episodes)), key=lambda index: (group_order[episodes[index].group], rng.random())):
        if episodes[index].steps:
            by_env[episodes[index].name].append(index)
    places = {}
    for indices in by_env.values():
        lengths = [len(episodes[index].steps) for index in indices]
        ends = list(accumulate(lengths))
        for index, length, end in zip(indices, lengths, ends, strict=True):
            places[index] = (end - length / 2) / ends[-1]
    return sorted(places, key=places.__getitem__)
