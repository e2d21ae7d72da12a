"""Turn the turns of played episodes into rows to train on.

A row is a prompt and the tokens after it that carry loss. In the chat layout, an episode's rows each begin with the one
before, so packing computes them as one sequence.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from random import Random

from torch import Tensor

from envrl_trl.algorithms.heads import DynamicsHead, InverseDynamicsHead, StatePredictionHead, Transition
from envrl_trl.algorithms.planning import StepIndex
from envrl_trl.batching.passes import Row
from envrl_trl.distributed.ranks import Ranks
from envrl_trl.inference.agent import SampledReply, sampled_replies
from envrl_trl.inference.encoding import Encoder
from gymverse_envs.rollout import PromptTooLongError, Reply, Trajectory


@dataclass(eq=False, kw_only=True)
class PolicyRow(Row):
    """A reply as it was sampled."""

    is_sampled = True
    advantage: float
    sampler_log_probs: tuple[float, ...] | None = None
    old_log_probs: Tensor | None = None
    """Under the weights that sampled it. None while those are still the current ones."""
    reference_log_probs: Tensor | None = None
    counted: Tensor | None = None
    """Which tokens carry the policy's loss, where only those of the highest entropy do."""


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
    trajectories: Sequence[Trajectory],
    encoder: Encoder,
    heads: Sequence[DynamicsHead],
    *,
    temperature: float,
    dynamics_fraction: float,
    masks_truncated: bool,
    seed: str,
    ranks: Ranks,
) -> RolloutRows:
    """If it `masks_truncated`, a reply that was cut off gives no policy row. All processes get all rows."""
    rows, replies = RolloutRows(), list(map(sampled_replies, trajectories))
    for index, trajectory in enumerate(trajectories):
        for turn, (reply, step) in enumerate(zip(replies[index], trajectory.episode.steps, strict=True)):
            assert step.advantage is not None
            ids, log_probs = reply.completion.ids, reply.completion.log_probs
            row = PolicyRow(reply.prompt, ids, temperature, advantage=step.advantage, sampler_log_probs=log_probs)
            rows.by_step[index, turn] = [] if masks_truncated and ids[-1] not in encoder.stop_ids else [row]

    steps = list(rows.by_step)
    feeding = Random(f"{seed}/fraction").sample(steps, round(dynamics_fraction * len(steps))) if heads else []
    made = [
        ((index, turn), found)
        for index, turn in ranks.own_part(feeding)
        for head in heads
        for found in head_rows(
            head, trajectories[index], replies[index], turn, encoder, Random(f"{seed}/{head.name}/{index}/{turn}")
        )
    ]
    for place, found in ranks.joined(made):
        rows.by_step[place] += [found] if found else []
        rows.skipped_examples += not found
    return rows


def shuffle_targets(rows: RolloutRows, context: int, rng: Random) -> None:
    """Deal each head's targets out anew among its rows. It then learns what they look like, but not which is right."""
    own = [row for step in rows.by_step.values() for row in step if isinstance(row, SupervisedRow)]
    for name in sorted({row.loss for row in own}):
        alike = [row for row in own if row.loss == name]
        for row, target in zip(alike, rng.sample([row.target for row in alike], len(alike)), strict=True):
            row.target = target[: context - len(row.prompt)]


def head_rows(
    head: DynamicsHead,
    trajectory: Trajectory,
    replies: Sequence[SampledReply],
    turn: int,
    encoder: Encoder,
    rng: Random,
) -> Iterator[SupervisedRow | None]:
    """What a head learns from a turn, if anything. None stands for an example that is too long."""
    if trajectory.opening:  # a task set has answers, and no dynamics to learn
        return
    transition, is_chat = _transition_at(trajectory, turn), encoder.prompt.layout == "chat"
    if is_chat and type(head).example is StatePredictionHead.example:  # its target is in the next prompt already
        for later in replies[turn + 1 : turn + 2]:
            span = encoder.observation_span(trajectory, turn + 1, later.prompt, later.dropped_turns)
            if target := later.prompt[span]:
                yield SupervisedRow(later.prompt[: span.start], target, loss=head.name)
        return
    if is_chat and isinstance(head, InverseDynamicsHead):  # a list of actions would be most of its branch
        transition = replace(transition, admissible_actions=())
    if example := head.example(transition, rng):
        reply = replies[turn]
        try:
            prompt = encoder.encode_request(trajectory, turn, reply.prompt, reply.dropped_turns, example.request)
        except PromptTooLongError:
            yield None
            return
        target = encoder.template.reply_ids(Reply(example.target), trajectory.tools)
        fits = len(prompt) <= encoder.max_prompt_tokens >= len(target) and len(prompt + target) <= encoder.context
        yield SupervisedRow(prompt, target, loss=head.name) if fits else None


def _transition_at(trajectory: Trajectory, turn: int) -> Transition:
    step = trajectory.episode.steps[turn]
    return Transition(
        situation=trajectory.situations[turn],
        action=step.action,
        next_observation=trajectory.situations[turn + 1].observation,
        valid=step.valid,
        reward=step.reward,
        admissible_actions=trajectory.admissible_actions[turn],
    )
