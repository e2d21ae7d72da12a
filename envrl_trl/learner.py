"""Gradients and log-probabilities for rows, pass by pass."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from typing import Any

import torch
from torch import Tensor
from torch.func import functional_call

from envrl_trl.metrics import Means
from envrl_trl.objective import Objective
from envrl_trl.passes import Pass, Row, obstacle_to_packing, plan_passes
from envrl_trl.rows import PolicyRow


class Learner:
    """`model` is the plain model, and `wrapped` the one that Accelerate has prepared."""

    def __init__(self, model: Any, wrapped: Any, accelerator: Any, args: Any) -> None:
        self._model, self._wrapped, self._accelerator, self._args = model, wrapped, accelerator, args
        self._limit = args.max_tokens_per_pass if args.pack_prefixes and not obstacle_to_packing(model) else 0
        self.means = Means()
        self.row_tokens = 0
        self.computed_tokens = 0

    def backward(self, rows: Sequence[Row], steps: int, coefs: Mapping[str, float]) -> float:
        """Add the gradient of one update to the weights' `grad`, and return its loss."""
        objective = Objective(rows, steps, coefs, self._args, self.means)
        passes = plan_passes(rows, self._limit)
        total = 0.0
        for one in passes:
            with nullcontext() if one is passes[-1] else self._accelerator.no_sync(self._wrapped):
                total += self._backward_pass(one, objective)
        self.row_tokens += sum(len(row.prompt) + len(row.target) - 1 for row in rows)
        self.computed_tokens += sum(len(one.tree.tokens) for one in passes)
        return total

    def _backward_pass(self, one: Pass, objective: Objective) -> float:
        log_probs, entropies = one.run(self._model, self._wrapped, entropy=True)
        assert entropies is not None
        loss = objective.share(one.rows, log_probs, entropies)
        self._accelerator.backward(loss)
        return loss.item()

    def fix_old_log_probs(self, rows: Sequence[PolicyRow]) -> None:
        found = self._log_probs(rows, self._wrapped)
        for row in rows:
            row.old_log_probs = found[row]

    def fix_reference_log_probs(self, rows: Sequence[PolicyRow], weights: dict[str, Tensor]) -> None:
        found = self._log_probs(rows, lambda **inputs: functional_call(self._model, weights, (), inputs))
        for row in rows:
            row.reference_log_probs = found[row]

    @torch.no_grad()
    def _log_probs(self, rows: Sequence[Row], forward: Callable[..., Any]) -> dict[Row, Tensor]:
        found: dict[Row, Tensor] = {}
        for one in plan_passes(rows, self._limit):
            log_probs, _ = one.run(self._model, forward)
            found.update(zip(one.rows, log_probs.split([len(row.target) for row in one.rows]), strict=True))
        return found


def trainable_weights(model: Any) -> dict[str, Tensor]:
    """A copy of all that training can change. With the frozen weights it makes the KL term's reference policy."""
    return {name: weight.detach().clone() for name, weight in model.named_parameters() if weight.requires_grad}
