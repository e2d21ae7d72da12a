"""Imitate the solvers before RL, for models too small to stumble on a win."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from itertools import islice
from random import Random

from torch.optim import Optimizer
from tqdm.auto import tqdm

from envrl_trl.algorithms.heads import DynamicsHead
from envrl_trl.algorithms.planning import GroupScheduler, RolloutError
from envrl_trl.batching.learner import Learner
from envrl_trl.batching.rows import SupervisedRow, head_rows
from envrl_trl.config import EnvRLConfig
from envrl_trl.inference.agent import Completion, SampledReply
from envrl_trl.inference.encoding import Encoder
from envrl_trl.runs.state import RunState, WarmStartProgress
from gymverse_envs import UsageError
from gymverse_envs.agents import ErringAgent, as_demonstration, has_solver
from gymverse_envs.rollout import EnvPool, PromptTooLongError, Trajectory, play_episodes

_LOSS = "warm_start"


def teachers(pools: Sequence[EnvPool]) -> list[EnvPool]:
    found = [pool for pool in pools if has_solver(pool)]
    if not found:
        raise UsageError("A warm start imitates solvers, and none of envs has one. Set warm_start_episodes to 0.")
    return found


def demonstrations(state: RunState, encoder: Encoder, rng: Random, args: EnvRLConfig) -> Iterator[list[Trajectory]]:
    """The won episodes of each batch that is left. They are played as they are needed, and so take no memory."""
    weights = state.follow_pool()
    scheduler = GroupScheduler({env.name: weights[env.name] for env in teachers(list(map(state.pool.env, weights)))})
    names = scheduler.deal(args.warm_start_episodes, len(weights))
    rng.shuffle(names)
    done = state.warm_start.batches * args.warm_start_batch_size
    waiting = (Trajectory(spec, encoder.prompt) for spec in state.specs(names, rng)[done:])
    any_won = done > 0
    with closing(
        play_episodes(waiting, ErringAgent(args.warm_start_mistakes), step_timeout=args.step_timeout)
    ) as played:
        while batch := list(islice(played, args.warm_start_batch_size)):
            last, won = batch[-1].episode, [one for one in batch if one.episode.success]
            any_won |= bool(won)
            state.see([one.episode for one in won])
            yield [as_demonstration(one, encoder.prompt) for one in won]
    if not any_won:
        cause = last.error or "It ran out of turns or lost."
        raise RolloutError(f"The solver won no episode of the warm start. In {last.name}: {cause}")


def batch_count(args: EnvRLConfig) -> int:
    return math.ceil(args.warm_start_episodes / args.warm_start_batch_size)


def imitate(
    batches: Iterator[Sequence[Trajectory]],
    progress: WarmStartProgress,
    heads: Sequence[DynamicsHead],
    encoder: Encoder,
    learner: Learner,
    optimizer: Optimizer,
    step: Callable[[], None],
    args: EnvRLConfig,
) -> Iterator[None]:
    """Yields after each batch, when a checkpoint may be made. The run's optimiser is left as it was found."""
    total, coefs = batch_count(args), {_LOSS: 1.0} | {head.name: head.coef for head in heads}
    own_rates = [group["lr"] for group in optimizer.param_groups]
    hidden = args.disable_tqdm or args.process_index > 0
    for batch in (bar := tqdm(batches, "Warm start", total, initial=progress.batches, unit="batch", disable=hidden)):
        rng = Random(f"{args.seed}/{progress.batches}")
        if rows := [row for trajectory in batch for row in demonstration_rows(trajectory, heads, encoder, rng)]:
            for group in optimizer.param_groups:
                group["lr"] = args.warm_start_learning_rate * (1 - progress.batches / total)
            progress.losses = [*progress.losses[:1], loss := learner.backward(rows, len(rows), coefs)]
            step()
            bar.set_postfix(loss=f"{loss:.3f}", refresh=False)
            for group, rate in zip(optimizer.param_groups, own_rates, strict=True):
                group["lr"] = rate
        progress.batches += 1
        yield
    optimizer.state.clear()
    if not progress.losses:
        raise UsageError(
            f"No prompt of the warm start fits in {encoder.max_prompt_tokens} tokens. Raise max_prompt_tokens."
        )


def demonstration_rows(
    trajectory: Trajectory, heads: Sequence[DynamicsHead], encoder: Encoder, rng: Random
) -> Iterator[SupervisedRow]:
    """The rows that the episode would have had, had the model sampled its replies. Mistakes are only read."""
    replies: list[SampledReply] = []
    context = None
    with suppress(PromptTooLongError):  # in play, the episode would end there
        for reply in trajectory.replies:
            context = encoder.encode(trajectory, [earlier.completion.ids for earlier in replies], context)
            completion = Completion(encoder.template.reply_ids(reply, trajectory.tools))
            replies.append(SampledReply("", dropped_turns=context.dropped, prompt=context.ids, completion=completion))
    for turn, reply in enumerate(replies):
        fits = len(reply.prompt) + len(reply.completion.ids) <= encoder.context
        if fits and not trajectory.replies[turn].is_mistake:
            yield SupervisedRow(reply.prompt, reply.completion.ids, loss=_LOSS)
        for head in heads:
            yield from filter(None, head_rows(head, trajectory, replies, turn, encoder, rng))
