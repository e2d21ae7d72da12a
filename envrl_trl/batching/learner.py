"""Gradients and log-probabilities for rows, pass by pass. Every process is given all rows, and works on its share."""

import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from typing import Any

import torch
from accelerate import Accelerator
from torch import Tensor
from torch.nn import Module
from transformers import PreTrainedModel

from envrl_trl.algorithms.objective import ENTROPY, ROUTER, Objective
from envrl_trl.algorithms.reference import Reference
from envrl_trl.batching.exactness import depends_on_length, obstacle_to_packing
from envrl_trl.batching.logits import Filters, Scoring, has_plain_head
from envrl_trl.batching.passes import Pass, Row, plan_passes
from envrl_trl.batching.rows import PolicyRow
from envrl_trl.config import EnvRLConfig
from envrl_trl.distributed import sharding
from envrl_trl.distributed.ranks import Ranks
from envrl_trl.runs.metrics import Means

((_IDLE,),) = plan_passes([Row((0,), (0,))], 0)
"""What a process runs when it has no rows, but the others need it to take part."""


class Learner:
    """`model` is the plain model, and `wrapped` the one that Accelerate has prepared."""

    def __init__(
        self, model: PreTrainedModel, wrapped: Module, accelerator: Accelerator, args: EnvRLConfig, ranks: Ranks
    ) -> None:
        self._model, self._wrapped, self._accelerator, self._args, self.ranks = model, wrapped, accelerator, args, ranks
        self._limit = args.max_tokens_per_pass if args.pack_prefixes and not obstacle_to_packing(model) else 0
        self._merges = args.pack_prefixes and not depends_on_length(model)
        self._is_sharded = sharding.is_sharded(model)
        self._scoring = Scoring(has_plain_head(model), Filters.of(args))
        self.entropy = math.nan
        """The policy's mean entropy in the last update."""
        self.means = Means()
        self.row_tokens = self.computed_tokens = self.skipped_updates = 0

    def backward(self, rows: Sequence[Row], steps: int, coefs: Mapping[str, float]) -> float:
        """Leave the gradient of one update in the weights' `grad`, and return its loss.

        If either is not finite, the weights are left without a gradient, so the optimiser passes over them.
        """
        self._choose_tokens([row for row in rows if isinstance(row, PolicyRow)])
        plans = plan_passes(rows, self._limit, self.ranks.size, self._merges)
        nodes = sum(len(one.tree.tokens) for plan in plans for one in plan)
        objective = Objective(rows, steps, coefs, self._args, means := Means())
        scoring = self._scoring._replace(trains_entropy=bool(coefs.get(ENTROPY)), trains_router=bool(coefs.get(ROUTER)))
        passes, total = self._own(plans) or [_IDLE], 0.0
        for number, one in enumerate(passes, 1):
            # Sharded gradients are added up after every pass, or each process would have to hold them whole.
            syncs = self._is_sharded or number == len(passes)
            with nullcontext() if syncs else self._accelerator.no_sync(self._wrapped):
                total += self._backward_pass(one, objective, scoring, len(one.tree.tokens) / nodes)
        self.row_tokens += sum(len(row.prompt) + len(row.target) - 1 for row in rows)
        self.computed_tokens += nodes
        shares = self.ranks.gather((total, self._gradient_is_finite(), means))
        loss = sum(share for share, _, _ in shares)
        if not (math.isfinite(loss) and all(is_finite for _, is_finite, _ in shares)):
            self._skip(loss)
            return math.nan
        own = Means()
        for _, _, part in shares:
            self.means.merge(part)
            own.merge(part)
        self.entropy = own.take().get("entropy", math.nan)
        return loss

    def fix_old_log_probs(self, rows: Sequence[PolicyRow]) -> None:
        """Those that the trainer's own model gave in sampling serve. vLLM's differ, and are corrected for apart."""
        if self._args.use_vllm or not all(row.sampler_log_probs for row in rows):
            found = self._scores(rows)
        else:
            found = [torch.tensor(row.sampler_log_probs, device=self._model.device) for row in rows]
        for row, values in zip(rows, found, strict=True):
            row.old_log_probs = values

    def fix_reference_log_probs(self, rows: Sequence[PolicyRow], reference: Reference) -> None:
        with reference.in_place():
            for row, values in zip(rows, self._scores(rows), strict=True):
                row.reference_log_probs = values

    def _own(self, plans: list[list[Pass]]) -> list[Pass]:
        own = plans[self.ranks.rank]
        return own + [_IDLE] * (max(map(len, plans)) - len(own)) if self._is_sharded else own

    def _choose_tokens(self, rows: Sequence[PolicyRow]) -> None:
        """The quantile is taken over the whole update, so that it does not depend on the passes."""
        if rows and self._args.top_entropy_quantile < 1:
            entropies = self._scores(rows, "entropies")
            floor = torch.cat(entropies).quantile(1 - self._args.top_entropy_quantile)
            for row, own in zip(rows, entropies, strict=True):
                row.counted = own >= floor

    def _backward_pass(self, one: Pass, objective: Objective, scoring: Scoring, share_of_nodes: float) -> float:
        with one.run(self._model, self._autocast(self._wrapped), scoring) as scores:
            loss = 0 * scores.log_probs.sum() if one is _IDLE else objective.share(one.rows, scores, share_of_nodes)
            self._accelerator.backward(loss * self.ranks.size)  # the processes' gradients are averaged
        return loss.item()

    @torch.no_grad()
    def _scores(self, rows: Sequence[Row], kind: str = "log_probs") -> list[Tensor]:
        numbers: dict[Row, int] = {row: number for number, row in enumerate(rows)}
        found = []
        for one in self._own(plan_passes(rows, self._limit, self.ranks.size, self._merges)):
            with one.run(self._model, self._autocast(self._model), self._scoring) as scores:
                parts = getattr(scores, kind).split([len(row.target) for row in one.rows])
            found += [
                (numbers[row], part.tolist()) for row, part in zip(one.rows, parts, strict=True) if row in numbers
            ]
        return [torch.tensor(values, device=self._model.device) for _, values in sorted(self.ranks.joined(found))]

    def _autocast(self, model: PreTrainedModel) -> Callable[..., Any]:
        return self._accelerator.autocast()(model)

    def _gradient_is_finite(self) -> bool:
        if self._accelerator.scaler is not None:  # in float16, the scaler looks for overflow and needs to see it
            return True
        gradients = [sharding.local(weight.grad) for weight in self._model.parameters() if weight.grad is not None]
        return bool(torch.nn.utils.get_total_norm(gradients).isfinite())

    def _skip(self, loss: float) -> None:
        self.skipped_updates += 1
        if self._accelerator.scaler is None:
            self._model.zero_grad()
        if self.ranks.is_main:
            warnings.warn(
                f"An update was skipped, since its {'gradient' if math.isfinite(loss) else 'loss'} is not finite. The "
                "metric updates/skipped counts them. If it goes on, lower learning_rate or resume from a checkpoint.",
                stacklevel=2,
            )
