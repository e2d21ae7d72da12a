"""Dynamics heads: supervised examples made from each transition of a rollout.

A head has no weights. It asks the policy's own model a different question after the same opening.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from random import Random

from gymverse_envs import Situation, UsageError

SCHEDULES = {
    "cosine": lambda progress: (1 + math.cos(math.pi * progress)) / 2,
    "linear": lambda progress: 1 - progress,
    "constant": lambda progress: 1.0,
}


@dataclass(frozen=True, kw_only=True)
class Transition:
    situation: Situation
    action: str
    """The command alone, without reasoning; "" if the reply held none."""
    next_observation: str
    valid: bool = True
    reward: float = 0.0
    admissible_actions: tuple[str, ...] = ()


@dataclass(frozen=True)
class HeadExample:
    request: str
    """Follows the situation in the prompt, where the policy is asked for its action."""
    target: str
    """The reply to learn."""


class DynamicsHead(ABC):
    name: str
    """The head's loss and weight are logged as dynamics/<name>_loss and dynamics/<name>_coef."""

    def __init__(self, coef: float = 0.2) -> None:
        if not 0 <= coef < math.inf:
            raise UsageError(f"The coef of a head must be 0 or more, not {coef!r}.")
        self.coef = coef

    @abstractmethod
    def example(self, transition: Transition, rng: Random) -> HeadExample | None:
        """What to learn from a transition, if anything. Draw on `rng` alone, so that runs repeat."""


class StatePredictionHead(DynamicsHead):
    """From a situation and an action, the next observation."""

    name = "sp"

    def example(self, transition: Transition, rng: Random) -> HeadExample:
        return HeadExample(
            f"Action: {transition.action or '(none)'}\nPredict what follows, in <observation></observation> tags.",
            f"<observation>{transition.next_observation}</observation>",
        )


class InverseDynamicsHead(DynamicsHead):
    """From a situation and the next observation, the action in between."""

    name = "id"

    def example(self, transition: Transition, rng: Random) -> HeadExample | None:
        if not transition.action:
            return None
        lines = [f"Next observation: {transition.next_observation}"]
        if transition.admissible_actions:
            choices = sorted({*transition.admissible_actions, transition.action})
            lines.append(f"Possible actions: {'; '.join(rng.sample(choices, len(choices)))}")
        lines.append("Name the action that led there, in <action></action> tags.")
        return HeadExample("\n".join(lines), f"<action>{transition.action}</action>")


def scheduled(coef: float, schedule: str, finished: int, total: int) -> float:
    """A head's weight once `finished` of `total` rollouts are done."""
    return coef * SCHEDULES[schedule](finished / total)


def limited(coef: float, limit: float, loss: float) -> float:
    """The weight with which a head adds at most `limit` to the loss, given its latest `loss`.

    A head that the model has not met has a large loss, whose gradient points the same way at every update. RL's is
    mostly noise, so at full weight the head would overwrite the policy.
    """
    return limit / loss if limit and coef * loss > limit else coef
