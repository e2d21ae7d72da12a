"""Muon, with which a small model that starts from nothing learns from far fewer episodes than with AdamW.

torch has one too, but it takes only matrices, and works in bfloat16, which most CPUs run many times slower.
"""

from typing import Any

import torch
from torch import Tensor
from transformers import PreTrainedModel

_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
_ITERATIONS = 5
_ADAM_STEP_SIZE = 0.2


class Muon(torch.optim.Optimizer):
    """The layers' matrices step along their orthogonalised momentum. Embeddings and vectors step as under AdamW.

    Both kinds of step are of like size, so one learning rate serves.
    """

    def __init__(
        self, model: PreTrainedModel, lr: float, betas: tuple[float, float], eps: float, weight_decay: float
    ) -> None:
        tables = {id(module.weight) for module in model.modules() if isinstance(module, torch.nn.Embedding)}
        tables |= set(map(id, model.get_output_embeddings().parameters()))
        weights = [weight for weight in model.parameters() if weight.requires_grad]
        kinds = [(weight.ndim == 2 and id(weight) not in tables, weight.ndim > 1) for weight in weights]
        groups = [
            {
                "params": [weight for weight, own in zip(weights, kinds, strict=True) if own == (is_hidden, decays)],
                "is_hidden": is_hidden,
                "weight_decay": weight_decay * decays,
            }
            for is_hidden, decays in dict.fromkeys(kinds)
        ]
        super().__init__(groups, {"lr": lr, "betas": betas, "eps": eps})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for weight in (weight for weight in group["params"] if weight.grad is not None):
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.sub_(self._direction(weight.grad, self.state[weight], group), alpha=group["lr"])

    def _direction(self, gradient: Tensor, state: dict[str, Any], group: dict[str, Any]) -> Tensor:
        first, second = group["betas"]
        mean = state.setdefault("exp_avg", torch.zeros_like(gradient)).lerp_(gradient, 1 - first)
        if group["is_hidden"]:
            return orthogonalised(gradient.lerp(mean, first)) * (_ADAM_STEP_SIZE * max(gradient.shape) ** 0.5)
        square = state.setdefault("exp_avg_sq", torch.zeros_like(gradient)).lerp_(gradient.square(), 1 - second)
        state["step"] = steps = state.get("step", 0) + 1
        return mean / (1 - first**steps) / ((square / (1 - second**steps)).sqrt() + group["eps"])


def orthogonalised(matrix: Tensor) -> Tensor:
    """With the same singular vectors, and all singular values near 1."""
    if len(matrix) > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    linear, cubic, quintic = _NEWTON_SCHULZ
    matrix = matrix / matrix.norm().clamp(min=1e-12)
    for _ in range(_ITERATIONS):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic), matrix, beta=linear)
    return matrix
