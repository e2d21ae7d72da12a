"""Learn from one rollout: cut its rows into updates, and find the gradient of each."""

import math
from collections.abc import Callable, Sequence
from random import Random
from statistics import fmean

from tqdm.auto import tqdm

from envrl_trl.algorithms.advantages import groups_with_signal
from envrl_trl.algorithms.heads import DynamicsHead, limited, scheduled
from envrl_trl.algorithms.objective import ENTROPY, ROUTER, EntropyControl
from envrl_trl.algorithms.planning import plan_updates
from envrl_trl.algorithms.reference import Reference
from envrl_trl.batching.learner import Learner
from envrl_trl.batching.rows import PolicyRow, rollout_rows, shuffle_targets
from envrl_trl.config import EnvRLConfig
from envrl_trl.inference.encoding import Encoder
from gymverse_envs.rollout import Trajectory

_LOSS_OF_A_GUESS = 10.0
"""Among some ten thousand tokens. It stands for a head's loss until that has been measured."""


def learn(
    trajectories: Sequence[Trajectory],
    rollout: int,
    *,
    heads: Sequence[DynamicsHead],
    head_losses: dict[str, float],
    entropy: EntropyControl,
    router_coef: float,
    encoder: Encoder,
    learner: Learner,
    reference: Reference | None,
    step: Callable[[], None],
    rng: Callable[[str, int], Random],
    args: EnvRLConfig,
) -> tuple[float, dict[str, float]]:
    """The mean loss and the metrics. `step` applies each gradient but the last, which is left in the weights.

    `head_losses` holds each head's latest loss. It and `entropy` are kept up to date.
    """
    updates_per_iteration = args.updates_per_rollout
    useful = groups_with_signal([one.episode for one in trajectories])
    if args.require_signal:
        trajectories = [one for one in trajectories if one.episode.group in useful]
        # Adam takes a whole step however few episodes stand behind it, so the updates get fewer and not smaller.
        share = len(trajectories) / args.episodes_per_rollout
        updates_per_iteration = max(1, min(args.updates_per_rollout, round(share * args.updates_per_rollout)))
    coefs = {}
    for head in heads:
        coef = limited(head.coef, args.dynamics_limit, head_losses.get(head.name, _LOSS_OF_A_GUESS))
        coefs[head.name] = scheduled(coef, args.dynamics_schedule, rollout, args.num_rollouts)
    rows = rollout_rows(
        trajectories,
        encoder,
        [head for head in heads if coefs[head.name]],
        temperature=args.temperature,
        dynamics_fraction=args.dynamics_fraction,
        masks_truncated=args.mask_truncated_completions,
        seed=str(rng("heads", rollout).getrandbits(64)),
        ranks=learner.ranks,
    )
    if args.dynamics_placebo:
        shuffle_targets(rows, encoder.context, rng("placebo", rollout))
    episodes, order = [one.episode for one in trajectories], rng("updates", rollout)
    updates = [
        (len(steps), update)
        for _ in range(args.num_iterations)
        for steps in plan_updates(episodes, order, updates_per_iteration, args.steps_per_update)
        if (update := [row for place in steps for row in rows.by_step[place]])
    ]

    def policy_rows(start: int) -> list[PolicyRow]:
        return list(dict.fromkeys(row for _, some in updates[start:] for row in some if isinstance(row, PolicyRow)))

    learner.fix_old_log_probs(policy_rows(1))  # the first update still runs on the weights that sampled
    if reference is not None and updates:
        learner.fix_reference_log_probs(policy_rows(0), reference)
    losses: list[float] = []
    hidden = args.disable_tqdm or not learner.ranks.is_main
    for steps, update in tqdm(updates, desc="Update", unit="update", leave=False, disable=hidden, delay=2):
        if losses:
            step()
        losses.append(learner.backward(update, steps, coefs | {ENTROPY: entropy.weight(args), ROUTER: router_coef}))
        entropy.record(learner.entropy, args)
    metrics = learner.means.take() | {f"dynamics/{name}_coef": coef for name, coef in coefs.items()}
    head_losses |= {name: metrics[key] for name in coefs if (key := f"dynamics/{name}_loss") in metrics}
    metrics |= {"entropy_coef": entropy.coef} if entropy.coef or args.use_adaptive_entropy else {}
    metrics |= {
        "dynamics/skipped_examples": rows.skipped_examples,
        "groups/with_signal": len(useful),
        "updates": len(losses),
        "updates/skipped": learner.skipped_updates,
        "tokens/rows": learner.row_tokens,
        "tokens/computed": learner.computed_tokens,
    }
    return fmean([loss for loss in losses if math.isfinite(loss)] or [0.0]), metrics
