"""Turn the turns of played games into rows to train on."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from random import Random

from torch import Tensor

from envrl_trl.encoding import Encoder
from envrl_trl.heads import DynamicsHead, Transition
from envrl_trl.model_player import SampledReply
from envrl_trl.passes import Row
from envrl_trl.planning import StepIndex
from envrl_trl.team import Team
from gymverse_envs import Situation
from gymverse_envs.agents.game import Game, PromptTooLongError


@dataclass(eq=False, kw_only=True)
class PolicyRow(Row):
    """A reply as it was sampled."""

    advantage: float
    sampler_log_probs: tuple[float, ...] | None = None
    old_log_probs: Tensor | None = None
    """Under the weights that sampled it. None while those are still the current ones."""
    reference_log_probs: Tensor | None = None


@dataclass(eq=False, kw_only=True)
class SupervisedRow(Row):
    loss: str
    """The name of the loss that it belongs to."""


@dataclass
class RolloutRows:
    by_step: dict[StepIndex, list[Row]] = field(default_factory=dict)
    skipped_examples: int = 0
    """Head examples that were too long."""


def rollout_rows(
    games: Sequence[Game],
    encoder: Encoder,
    heads: Sequence[DynamicsHead],
    *,
    temperature: float,
    dynamics_fraction: float,
    stop_ids: frozenset[int] | None,
    seed: str,
    team: Team,
) -> RolloutRows:
    """With `stop_ids`, a reply that does not end in one of them gives no policy row. All processes get all rows."""
    rows = RolloutRows()
    for index, game in enumerate(games):
        for turn, (reply, step) in enumerate(zip(game.replies, game.episode.steps, strict=True)):
            assert isinstance(reply, SampledReply)
            assert step.advantage is not None
            ids, log_probs = reply.completion.ids, reply.completion.log_probs
            row = PolicyRow(reply.prompt, ids, temperature, advantage=step.advantage, sampler_log_probs=log_probs)
            rows.by_step[index, turn] = [row] if stop_ids is None or ids[-1] in stop_ids else []

    steps = list(rows.by_step)
    feeding = Random(f"{seed}/fraction").sample(steps, round(dynamics_fraction * len(steps))) if heads else []
    made = []
    for index, turn in team.own_part(feeding):
        transition = transition_at(games[index], turn)
        for head in heads:
            if example := head.example(transition, Random(f"{seed}/{head.name}/{index}/{turn}")):
                encoded = supervised_row(encoder, head.name, transition.situation, example.request, example.target)
                made.append(((index, turn), encoded))
    for place, encoded in team.joined(made):
        rows.by_step[place] += [encoded] if encoded else []
        rows.skipped_examples += not encoded
    return rows


def supervised_row(
    encoder: Encoder, loss: str, situation: Situation, request: str | None, target: str
) -> SupervisedRow | None:
    """None if the prompt or the target is over the prompt limit, or both together are over the model's context."""
    try:
        prompt, _ = encoder.encode_prompt(situation, request)
    except PromptTooLongError:
        return None
    ids = encoder.encode_target(target)
    fits = len(ids) <= min(encoder.max_prompt_tokens, encoder.context - len(prompt))
    return SupervisedRow(prompt, ids, loss=loss) if fits else None


def transition_at(game: Game, turn: int) -> Transition:
    step = game.episode.steps[turn]
    return Transition(
        situation=game.situations[turn],
        action=step.action,
        next_observation=game.situations[turn + 1].observation,
        valid=step.valid,
        reward=step.reward,
        admissible_actions=game.admissible_actions[turn],
    )
