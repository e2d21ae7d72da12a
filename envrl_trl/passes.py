"""Run a model over a prefix tree, and take log-probabilities only where there is a target."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import torch
from torch import Tensor

from envrl_trl.packing import Tokens, Tree, pack

_ENTROPY_CHUNK = 256


@dataclass(eq=False)
class Row:
    """A prompt, and the tokens after it that carry loss."""

    prompt: Tokens
    target: Tokens
    temperature: float = 1.0


def obstacle_to_packing(model: Any) -> str | None:
    """Why a tree mask with the rows' own position ids would not give this model's usual results, if so."""
    config = model.config.get_text_config()
    layer_types = set(getattr(config, "layer_types", None) or ())
    rope = str((getattr(config, "rope_parameters", None) or {}).get("rope_type"))
    if getattr(model, "_is_stateful", False) or layer_types - {"full_attention"}:
        return "not all of its layers are full attention"
    if not layer_types and getattr(config, "sliding_window", None):
        return "it attends through a sliding window"
    if "dynamic" in rope or rope == "longrope":
        return "its position encoding depends on the longest row"
    if not model.is_backend_compatible() or config._attn_implementation not in ("sdpa", "eager"):
        return "its attention takes no custom mask"
    return None


def ancestors(ends: Tensor, nodes: Tensor) -> Tensor:
    """For each of `nodes`, which nodes of the tree it may see."""
    every = torch.arange(len(ends), device=ends.device)
    return (every <= nodes[:, None]) & (nodes[:, None] < ends)


def attention_mask(model: Any, visible: Tensor) -> Tensor:
    if model.config.get_text_config()._attn_implementation == "eager":  # it adds the mask to its scores
        blocked = torch.full(visible.shape, torch.finfo(model.dtype).min, dtype=model.dtype, device=visible.device)
        return blocked.masked_fill(visible, 0)[None, None]
    return visible[None, None]


def inner_model(model: Any) -> Any:
    """The Transformers model inside a PEFT wrapper. Its layers still hold the adapters."""
    return model.get_base_model() if hasattr(model, "get_base_model") else model


def forward_takes(model: Any, name: str) -> bool:
    return name in _forward_parameters(inner_model(model).__class__)


@cache  # the sampler asks at every token
def _forward_parameters(model_class: Any) -> frozenset[str]:
    return frozenset(inspect.signature(model_class.forward).parameters)


def logits_at(model: Any, forward: Callable[..., Any], nodes: Tensor, **inputs: Any) -> Tensor:
    if forward_takes(model, "logits_to_keep"):
        return forward(**inputs, logits_to_keep=nodes).logits[0].float()
    return forward(**inputs).logits[0, nodes].float()


class Pass:
    """One forward pass over some rows. Its results run over the rows' targets, end to end."""

    def __init__(self, rows: Sequence[Row], tree: Tree) -> None:
        self.rows = [rows[index] for index in tree.members]
        self.tree = tree

    def run(self, model: Any, forward: Callable[..., Any], entropy: bool = False) -> tuple[Tensor, Tensor | None]:
        """Each target token's log-probability and, if asked for, the entropy at its place.

        `model` is the plain model; `forward` calls it, through whatever wraps it.
        """
        tree, device = self.tree, model.device
        inputs = {"input_ids": torch.tensor([tree.tokens], device=device)}
        if not tree.is_chain:
            ends = torch.tensor(tree.ends, device=device)
            inputs["attention_mask"] = attention_mask(model, ancestors(ends, torch.arange(len(ends), device=device)))
            inputs["position_ids"] = torch.tensor([tree.positions], device=device)
        # Rows that part ways at a node share its distribution.
        places: dict[tuple[int, float], int] = {}
        slots = [
            places.setdefault((node, row.temperature), len(places))
            for row, tail in zip(self.rows, tree.tails, strict=True)
            for node in tail
        ]
        nodes, temperatures = (torch.tensor(column, device=device) for column in zip(*places, strict=True))
        logits = logits_at(model, forward, nodes, **inputs, use_cache=False)
        if any(row.temperature != 1 for row in self.rows):
            logits = logits / temperatures[:, None]
        log_probs = logits.log_softmax(-1)
        slot = torch.tensor(slots, device=device)
        chosen = log_probs[slot, torch.tensor([token for row in self.rows for token in row.target], device=device)]
        if not entropy:
            return chosen, None
        entropies = [torch.special.entr(part.exp()).sum(-1) for part in log_probs.detach().split(_ENTROPY_CHUNK)]
        return chosen, torch.cat(entropies)[slot]


def plan_passes(rows: Sequence[Row], limit: int) -> list[Pass]:
    """Passes of at most `limit` tokens; with 0, a pass for each row. A row's last token predicts nothing."""
    trees = pack([row.prompt + row.target[:-1] for row in rows], [len(row.target) for row in rows], limit)
    return [Pass(rows, tree) for tree in trees]
