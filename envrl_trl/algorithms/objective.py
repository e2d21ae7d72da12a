"""The loss of one update, as a sum over its tokens.

Every denominator is counted over the whole update beforehand, so the gradient is the same for any cut into passes.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from envrl_trl.batching.passes import Row, Scores
from envrl_trl.batching.rows import PolicyRow, SupervisedRow
from envrl_trl.config import EnvRLConfig
from envrl_trl.runs.metrics import Means

ENTROPY, ROUTER = "entropy bonus", "router loss"
"""Their weights stand among the heads', under these names."""


@dataclass
class EntropyControl:
    """The weight of the entropy bonus. With use_adaptive_entropy it moves after each update, as in TRL."""

    coef: float
    is_due: bool = False
    """Whether the last update's entropy was at or under the target."""

    def weight(self, args: EnvRLConfig) -> float:
        return self.coef if self.is_due or not args.use_adaptive_entropy else 0.0

    def record(self, entropy: float, args: EnvRLConfig) -> None:
        if args.use_adaptive_entropy and math.isfinite(entropy):
            self.is_due = entropy <= args.entropy_target
            moved = self.coef + args.entropy_coef_delta * (1 if self.is_due else -1)
            self.coef = min(max(moved, args.entropy_coef_min), args.entropy_coef_max)


class Objective:
    def __init__(
        self, rows: Sequence[Row], steps: int, coefs: Mapping[str, float], args: EnvRLConfig, means: Means
    ) -> None:
        """`steps` counts the update's turns, those without a policy row too. `coefs` weighs the other losses."""
        self._args, self._means, self._steps, self._coefs = args, means, steps, coefs
        self._tokens: Counter[str | None] = Counter()
        for row in rows:
            self._tokens[_loss_name(row)] += len(row.target)
        masks = [row.counted for row in rows if isinstance(row, PolicyRow) and row.counted is not None]
        self._counted_tokens = int(torch.cat(masks).sum()) if masks else self._tokens[None]

    def share(self, rows: Sequence[Row], scores: Scores, share_of_nodes: float = 1.0) -> Tensor:
        """The part of the loss that comes from a pass, which holds these rows and that share of the update's tokens."""
        places: dict[str | None, list[int]] = {name: [] for name in self._tokens}
        start, log_probs = 0, scores.log_probs
        for row in rows:
            places[_loss_name(row)] += range(start, start + len(row.target))
            start += len(row.target)
        loss = log_probs.new_zeros(())
        for name, chosen in places.items():
            if chosen and name is None:
                sampled = [row for row in rows if isinstance(row, PolicyRow)]
                masks = [row.counted for row in sampled if row.counted is not None]
                counted = torch.cat(masks) if masks else log_probs.new_ones(len(chosen), dtype=torch.bool)
                self._record("entropy", entropies := scores.entropies[chosen][counted])
                loss = loss + self._policy_loss(sampled, log_probs[chosen], counted)
                if bonus := self._coefs.get(ENTROPY):
                    loss = loss - bonus * entropies.sum() / self._counted_tokens
            elif chosen and name is not None:
                self._record(f"dynamics/{name}_loss", -log_probs[chosen])
                loss = loss - self._coefs[name] * log_probs[chosen].sum() / self._tokens[name]
        if scores.router_loss is not None:  # it is not a sum over tokens, so it alone depends on the cut into passes
            self._record("aux_loss", scores.router_loss.reshape(1))
            loss = loss + self._coefs[ROUTER] * share_of_nodes * scores.router_loss
        return loss

    def _policy_loss(self, rows: Sequence[PolicyRow], log_probs: Tensor, counted: Tensor) -> Tensor:
        args = self._args
        lengths = [len(row.target) for row in rows]
        owner = torch.repeat_interleave(torch.tensor(lengths, device=log_probs.device))
        current = log_probs.detach().split(lengths)
        old = torch.cat(
            [now if row.old_log_probs is None else row.old_log_probs for row, now in zip(rows, current, strict=True)]
        )
        ratio = (log_probs - old).exp()
        losses = -self._surrogate(ratio, log_probs, log_probs.new_tensor([row.advantage for row in rows])[owner])
        losses = losses * counted

        if sampled := [value for row in rows for value in row.sampler_log_probs or ()]:
            gap = (old - log_probs.new_tensor(sampled)).nan_to_num(0.0)
            if args.use_vllm or rows[0].old_log_probs is None:  # otherwise the old ones are the sampler's own
                self._record("sampling/sampling_logp_difference/mean", gap.abs())
            if args.use_vllm and args.vllm_importance_sampling_correction:
                losses = losses * self._sampler_correction(gap, owner)
        if references := [row.reference_log_probs for row in rows if row.reference_log_probs is not None]:
            distance = torch.cat(references) - log_probs
            kl = (distance.expm1() - distance) * (ratio if args.use_bias_correction_kl else 1)
            self._record("kl", kl)
            losses = losses + args.beta * kl

        if args.loss_type in ("grpo", "sapo"):
            return (losses / log_probs.new_tensor(lengths)[owner]).sum() / self._steps
        if args.loss_type == "dr_grpo":
            return losses.sum() / (self._steps * args.max_completion_length)
        return losses.sum() / self._tokens[None]

    def _surrogate(self, ratio: Tensor, log_probs: Tensor, advantages: Tensor) -> Tensor:
        args = self._args
        if args.loss_type == "cispo":
            return ratio.detach().clamp(max=args.epsilon_high) * advantages * log_probs
        if args.loss_type == "sapo":
            softness = torch.where(advantages > 0, args.sapo_temperature_pos, args.sapo_temperature_neg)
            return 4 / softness * torch.sigmoid(softness * (ratio - 1)) * advantages
        high = args.epsilon if args.epsilon_high is None else args.epsilon_high
        clipped = ratio.clamp(1 - args.epsilon, 1 + high) * advantages
        free = ratio.clamp(max=args.delta or math.inf) * advantages
        self._record("clip_ratio/region_mean", clipped < free)
        return torch.minimum(free, clipped)

    def _sampler_correction(self, gap: Tensor, owner: Tensor) -> Tensor:
        """Importance weights for the difference between vLLM's probabilities and the trainer's."""
        args = self._args
        level, treatment = args.vllm_importance_sampling_mode.split("_")
        if level == "sequence":
            gap = torch.zeros_like(gap).index_add(0, owner, gap)[owner]
        weights = gap.exp()
        bounded = weights.clamp(
            args.vllm_importance_sampling_clip_min or 0.0, args.vllm_importance_sampling_clip_max or math.inf
        )
        return bounded if treatment == "truncate" else torch.where(bounded == weights, weights, 0.0)

    def _record(self, name: str, values: Tensor) -> None:
        self._means.add(name, values.detach().sum().item(), len(values))


def _loss_name(row: Row) -> str | None:
    """None stands for the policy loss."""
    return row.loss if isinstance(row, SupervisedRow) else None
