"""Run a model over a prefix tree, and take log-probabilities only where there is a target. It needs only torch."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from envrl_trl.batching.attention import ancestors, mask_inputs, tree_attention, without_cudnn
from envrl_trl.batching.logits import Targets, score
from envrl_trl.batching.packing import Tokens, Tree, pack, share_out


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
    if getattr(model, "_is_stateful", False) or layer_types - {"full_attention"}:
        return "not all of its layers are full attention"
    if not layer_types and getattr(config, "sliding_window", None):
        return "it attends through a sliding window"
    if depends_on_length(model):
        return "its position encoding depends on the longest row"
    if not model.is_backend_compatible() or config._attn_implementation not in ("sdpa", "eager", "flex_attention"):
        return "its attention takes no custom mask"
    return None


def depends_on_length(model: Any) -> bool:
    """Whether later tokens change the results of earlier ones, so that not even a conversation's turns can merge."""
    rope = str(getattr(model.config.get_text_config(), "rope_parameters", None))
    return "dynamic" in rope or "longrope" in rope


class Pass:
    """One forward pass over some rows. Its results run over the rows' targets, end to end."""

    def __init__(self, rows: Sequence[Row], tree: Tree) -> None:
        self.rows = [rows[index] for index in tree.members]
        self.tree = tree

    @contextmanager
    def run(self, model: Any, forward: Callable[..., Any], in_chunks: bool) -> Iterator[Tensor]:
        """Gives two rows: each target token's log-probability, and the entropy at its place.

        `model` is the plain model; `forward` calls it, through whatever wraps it. Call `backward` inside the block.
        """
        tree, device = self.tree, model.device
        # Rows that part ways at a node share its distribution.
        places: dict[tuple[int, float], int] = {}
        slots = [
            places.setdefault((node, row.temperature), len(places))
            for row, tail in zip(self.rows, tree.tails, strict=True)
            for node in tail
        ]
        columns = *zip(*places, strict=True), slots, [token for row in self.rows for token in row.target]
        targets = Targets(*(torch.tensor(column, device=device) for column in columns))
        inputs = {"input_ids": torch.tensor([tree.tokens], device=device), "use_cache": False}
        with without_cudnn() if tree.is_chain else tree_attention(model):
            if not tree.is_chain:
                ends = torch.tensor(tree.ends, device=device)
                inputs |= mask_inputs(model, ancestors(ends, torch.arange(len(ends), device=device)))
                inputs["position_ids"] = torch.tensor([tree.positions], device=device)
            yield score(model, forward, targets, in_chunks, **inputs)


def plan_passes(rows: Sequence[Row], limit: int, processes: int = 1, merges: bool = True) -> list[list[Pass]]:
    """For each process, passes of at most `limit` tokens; with 0, a pass for each chain. See `pack`."""
    sequences = [row.prompt + row.target[:-1] for row in rows]  # a row's last token predicts nothing
    plans = []
    for share in share_out(sequences, processes, limit > 0, merges):
        own = [rows[index] for index in share]
        trees = pack([sequences[index] for index in share], [len(row.target) for row in own], limit, merges)
        plans.append([Pass(own, tree) for tree in trees])
    return plans
