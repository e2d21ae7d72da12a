"""Run a model over a prefix tree, and take log-probabilities only where there is a target."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, NamedTuple

import torch
from torch import Tensor
from transformers import PreTrainedModel

from envrl_trl.batching.attention import tree_attention, without_cudnn
from envrl_trl.batching.logits import Scoring, Targets, score
from envrl_trl.batching.packing import Tokens, Tree, pack, share_out


@dataclass(eq=False)
class Row:
    """A prompt, and the tokens after it that carry loss."""

    prompt: Tokens
    target: Tokens
    temperature: float = 1.0
    is_sampled: ClassVar[bool] = False
    """If so, its tokens are scored among those that sampling's filters keep."""


class Scores(NamedTuple):
    """The first two run over the rows' targets, end to end."""

    log_probs: Tensor
    entropies: Tensor
    router_loss: Tensor | None = None


class Pass:
    """One forward pass over some rows."""

    def __init__(self, rows: Sequence[Row], tree: Tree) -> None:
        self.rows = [rows[index] for index in tree.members]
        self.tree = tree

    @contextmanager
    def run(self, model: PreTrainedModel, forward: Callable[..., Any], scoring: Scoring) -> Iterator[Scores]:
        """`model` is the plain model; `forward` calls it, through whatever wraps it. Call `backward` inside."""
        tree, tensor = self.tree, partial(torch.tensor, device=model.device)
        # Rows that part ways at a node share its distribution.
        places: dict[tuple[int, float], int] = {}
        slots = [
            places.setdefault((node, row.temperature), len(places))
            for row, tail in zip(self.rows, tree.tails, strict=True)
            for node in tail
        ]
        tokens = [(token, row.is_sampled) for row in self.rows for token in row.target]
        targets = Targets(*map(tensor, (*zip(*places, strict=True), slots, *zip(*tokens, strict=True))))
        with ExitStack() as attending:
            attending.enter_context(without_cudnn())
            inputs = {"input_ids": tensor([tree.tokens]), "use_cache": False}
            if not tree.is_chain:
                inputs |= attending.enter_context(tree_attention(model, tensor(tree.ends), tensor(tree.positions)))
            found, router_loss = score(model, forward, targets, scoring, **inputs)
            yield Scores(found[0], found[1], router_loss)


def plan_passes(rows: Sequence[Row], limit: int, processes: int = 1, merges: bool = True) -> list[list[Pass]]:
    """For each process, passes of at most `limit` tokens; with 0, a pass for each chain. See `pack`."""
    sequences = [row.prompt + row.target[:-1] for row in rows]  # a row's last token predicts nothing
    plans = []
    for share in share_out(sequences, processes, limit > 0, merges):
        own = [rows[index] for index in share]
        trees = pack([sequences[index] for index in share], [len(row.target) for row in own], limit, merges)
        plans.append([Pass(own, tree) for tree in trees])
    return plans
