"""Advantages as functions of a rollout's episodes. docs/reference/training.md gives the formulas."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from statistics import fmean

from gymverse_envs import Episode, Step, UsageError
from gymverse_envs.core import without_reasoning

_TAGGED = re.compile(r"<(action|search|answer)>.*</\1>", re.DOTALL | re.IGNORECASE)
_THOUGHT = re.compile(r"<think>.*</think>", re.DOTALL)

AdvantageFunction = Callable[[list[Episode]], Sequence[Sequence[float]]]


@dataclass(frozen=True, kw_only=True)
class AdvantageRule:
    advantage: str | AdvantageFunction = "perpo"
    advantage_convention: str = "formula"
    gamma: float = 0.9
    step_advantage_weight: float = 1.0
    gigpo_similarity: float | None = None
    invalid_action_penalty: float = 0.1
    penalize: str = "refused"
    reasoning: bool = False
    reward_scale: float = 1.0
    scale_rewards: str = "group"
    require_signal: bool = True

    @property
    def reads_states(self) -> bool:
        return self.advantage not in ("grpo", "perpo")

    def assign(self, episodes: Sequence[Episode]) -> None:
        """Give every step its advantage, except in episodes that were lost to an error."""
        usable = [episode for episode in episodes if episode.steps and episode.error is None]
        for episode, advantages in zip(usable, self(usable), strict=True):
            for step, advantage in zip(episode.steps, advantages, strict=True):
                step.advantage = advantage

    def __call__(self, episodes: Sequence[Episode]) -> list[list[float]]:
        """One advantage for each step of each episode."""
        if not episodes:
            return []
        penalties = [
            self.invalid_action_penalty * (self._is_penalised(step) and (is_contested or not self.require_signal))
            for episode, is_contested in zip(episodes, _contested(episodes), strict=True)
            for step in episode.steps
        ]
        if callable(self.advantage):
            values = _minus(_checked(self.advantage(list(episodes)), episodes), penalties)
        elif self.advantage_convention == "verl-agent":
            values = self._estimate(episodes, penalties)
        else:
            values = _minus(self._estimate(episodes, [0.0] * len(penalties)), penalties)
        flat = iter(values)
        return [[next(flat) for _ in episode.steps] for episode in episodes]

    def _is_penalised(self, step: Step) -> bool:
        """verl-agent minds only the form: a move in tags, and before an action a thought, if one was asked for."""
        if self.penalize == "refused":
            return not step.valid
        if not (move := _TAGGED.search(without_reasoning(step.response))):
            return not (step.valid and step.response.endswith("}"))  # a tool call that was carried out
        return self.reasoning and move[1].lower() == "action" and not _THOUGHT.search(step.response)

    def _estimate(self, episodes: Sequence[Episode], penalties: list[float]) -> list[float]:
        """Advantages of all steps in a row, with `penalties` taken off before normalising."""
        returns = _minus((value for episode in episodes for value in self._returns(episode)), penalties)
        if self.advantage == "perpo":
            return self._normalised(returns, _per_step(episodes, [(item.name, item.env_id) for item in episodes]))
        totals = [self.reward_scale * episode.total_reward for episode in episodes]
        groups = [episode.group for episode in episodes]
        if self.advantage_convention == "verl-agent":
            values = self._normalised(_minus(_per_step(episodes, totals), penalties), _per_step(episodes, groups))
        else:
            values = _per_step(episodes, self._normalised(totals, groups))
        if self.advantage == "grpo":
            return values
        by_state = self._normalised(returns, _states(episodes, self.gigpo_similarity))
        return [value + self.step_advantage_weight * extra for value, extra in zip(values, by_state, strict=True)]

    def _returns(self, episode: Episode) -> list[float]:
        returns = [0.0]
        for step in reversed(episode.steps):
            returns.append(self.reward_scale * step.reward + self.gamma * returns[-1])
        return returns[:0:-1]

    def _normalised(self, values: Sequence[float], keys: Sequence[Hashable]) -> list[float]:
        """Each value against the others that have its key."""
        sets = defaultdict(list)
        for key, value in zip(keys, values, strict=True):
            sets[key].append(value)
        # The mean of equal values may be rounded, and its error would pass for a signal.
        means = {key: fmean(members) if len(set(members)) > 1 else members[0] for key, members in sets.items()}
        scales = dict.fromkeys(sets, 1.0)
        for key, members in sets.items():
            peers, middle = (values, fmean(values)) if self.scale_rewards == "batch" else (members, means[key])
            if self.scale_rewards != "none" and len(peers) > 1:
                spread = math.hypot(*(value - middle for value in peers))  # squares of large rewards overflow
                scales[key] = spread / math.sqrt(len(peers) - 1) + (
                    1e-4 if self.advantage_convention == "trl" else 1e-6
                )
        return [(value - means[key]) / scales[key] for key, value in zip(keys, values, strict=True)]


def groups_with_signal(episodes: Iterable[Episode]) -> set[int | None]:
    """Those in which some step has an advantage. The others would add nothing to the policy's gradient."""
    return {episode.group for episode in episodes if any(step.advantage for step in episode.steps)}


def _contested(episodes: Sequence[Episode]) -> list[bool]:
    """For each episode, whether its group has a win or unequal rewards. A group of one goes by its environment.

    Elsewhere a penalty would be the only signal, and the surest way to avoid it is to lose at once.
    """
    peers: dict[object, list[Episode]] = defaultdict(list)  # by a group's number, and by an environment's name
    for episode in episodes:
        peers[episode.group].append(episode)
        peers[episode.name].append(episode)
    found = {
        key: any(one.success for one in some) or len({one.total_reward for one in some}) > 1
        for key, some in peers.items()
    }
    return [found[one.group if len(peers[one.group]) > 1 else one.name] for one in episodes]


def _states(episodes: Sequence[Episode], similarity: float | None) -> list[Hashable]:
    """For each step, a key that it shares with its group's steps in the same state."""
    anchors: dict[int | None, list[str]] = defaultdict(list)
    keys: list[Hashable] = []
    for episode in episodes:
        for step in episode.steps:
            if step.state_key is not None:
                keys.append((episode.group, "state", step.state_key))
            elif similarity is None:
                keys.append((episode.group, "text", step.observation))
            else:
                keys.append((episode.group, "text", _anchor(step.observation, anchors[episode.group], similarity)))
    return keys


def _anchor(text: str, anchors: list[str], similarity: float) -> str:
    """The first anchor that is similar enough. A text that is like none becomes an anchor itself."""
    for anchor in anchors:
        matcher = SequenceMatcher(None, text, anchor)
        if text == anchor or (matcher.quick_ratio() >= similarity and matcher.ratio() >= similarity):
            return anchor
    anchors.append(text)
    return text


def _per_step(episodes: Sequence[Episode], values: Sequence) -> list:
    return [value for episode, value in zip(episodes, values, strict=True) for _ in episode.steps]


def _minus(values: Iterable[float], penalties: Sequence[float]) -> list[float]:
    return [value - penalty for value, penalty in zip(values, penalties, strict=True)]


def _checked(given: Sequence[Sequence[float]], episodes: Sequence[Episode]) -> list[float]:
    try:
        fits = [len(values) for values in given] == [len(episode.steps) for episode in episodes]
        flat = [float(value) for values in given for value in values]
    except (TypeError, ValueError):
        fits = False
    if not (fits and all(map(math.isfinite, flat))):
        raise UsageError("An advantage function must return a list for each episode, with a finite number per step.")
    return flat
