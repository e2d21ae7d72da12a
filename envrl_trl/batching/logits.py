"""Log-probabilities of target tokens, with the logits of only a chunk of places in memory."""

import inspect
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import Any, NamedTuple, Self

import torch
from torch import Tensor
from torch.utils.checkpoint import checkpoint
from transformers import PreTrainedModel

from envrl_trl.config import EnvRLConfig

CHUNK = 512
_LEAST_LOG_PROB = -1e4


class Targets(NamedTuple):
    """A place is a node at a temperature. Several target tokens may share one."""

    nodes: Tensor
    temperatures: Tensor
    places: Tensor
    tokens: Tensor
    are_sampled: Tensor


class Filters(NamedTuple):
    """Which tokens sampling keeps. As in vLLM, each filter sees what the one before has left."""

    min_p: float = 0.0
    top_k: int = 0
    top_p: float = 1.0

    @classmethod
    def of(cls, args: EnvRLConfig) -> Self:
        return cls(args.min_p or 0.0, max(0, args.top_k or 0), args.top_p)

    @torch.no_grad()
    def dropped(self, log_probs: Tensor) -> Tensor:
        floor = log_probs.amax(-1, keepdim=True) + (math.log(self.min_p) if self.min_p else -math.inf)
        if self.top_k or self.top_p < 1:
            best = log_probs.topk(min(self.top_k or log_probs.shape[-1], log_probs.shape[-1])).values
            shares = best.masked_fill(best < floor, -math.inf).softmax(-1)
            kept = (shares.cumsum(-1) - shares < self.top_p).sum(-1, keepdim=True) if self.top_p < 1 else None
            floor = torch.maximum(floor, best[:, -1:] if kept is None else best.gather(-1, kept - 1))
        return log_probs < floor

    def applied(self, log_probs: Tensor) -> Tensor:
        if self == Filters():
            return log_probs
        return log_probs.masked_fill(self.dropped(log_probs), -math.inf).log_softmax(-1)


class Scoring(NamedTuple):
    in_chunks: bool = False
    """It needs a plain head."""
    filters: Filters = Filters()
    trains_entropy: bool = False
    trains_router: bool = False


def inner_model(model: PreTrainedModel) -> PreTrainedModel:
    """The Transformers model inside a PEFT wrapper. Its layers still hold the adapters."""
    return model.get_base_model() if hasattr(model, "get_base_model") else model


def forward_takes(model: PreTrainedModel, name: str) -> bool:
    return name in _forward_parameters(inner_model(model).__class__)


@cache  # the sampler asks at every token
def _forward_parameters(model_class: Any) -> frozenset[str]:
    return frozenset(inspect.signature(model_class.forward).parameters)


def logits_at(
    model: PreTrainedModel, forward: Callable[..., Any], nodes: Tensor, **inputs: Any
) -> tuple[Tensor, Tensor | None]:
    """The logits, and a mixture of experts' router loss if `inputs` ask for it."""
    keeps = forward_takes(model, "logits_to_keep")
    output = forward(**inputs, **{"logits_to_keep": nodes} if keeps else {})
    router_loss = output.aux_loss if inputs.get("output_router_logits") else None
    return output.logits[0] if keeps else output.logits[0, nodes], router_loss


@torch.no_grad()
def has_plain_head(model: PreTrainedModel) -> bool:
    """Whether the output layer's result is the logits. Some models scale or cap it afterwards."""
    head = model.get_output_embeddings()
    if head is None or not forward_takes(model, "logits_to_keep"):
        return False
    marks = torch.tensor([[[-512.0, 1.0, 512.0]]], device=model.device)
    with _replacing_forward(head, lambda hidden: marks.clone()):
        found = model(input_ids=torch.zeros((1, 1), dtype=torch.long, device=model.device), use_cache=False).logits
    return torch.equal(found.float(), marks)


def score(
    model: PreTrainedModel, forward: Callable[..., Any], targets: Targets, scoring: Scoring, **inputs: Any
) -> tuple[Tensor, Tensor | None]:
    """Two rows, of each target token's log-probability and the entropy at its place; and the router loss."""
    inputs |= {"output_router_logits": True} if scoring.trains_router else {}
    if not scoring.in_chunks:
        logits, router_loss = logits_at(model, forward, targets.nodes, **inputs)
        return _score_places(lambda logits: logits, logits, targets, scoring), router_loss
    head, scores = model.get_output_embeddings(), []
    project = head.forward

    # The work is done inside the model's own call, where FSDP2 has gathered the layer's weights.
    def score_instead(hidden: Tensor) -> Tensor:
        scores.append(_score_places(project, hidden[0], targets, scoring))
        return scores[0][None]

    with _replacing_forward(head, score_instead):
        returned, router_loss = logits_at(model, forward, targets.nodes, **inputs)
    # What comes back may have been rounded. It still has to be used, since the wrappers' backward hooks hang on it.
    return scores[0] + 0 * returned.float(), router_loss


def _score_places(project: Callable[[Tensor], Tensor], inputs: Tensor, targets: Targets, scoring: Scoring) -> Tensor:
    # Where there are several chunks, the backward pass computes each one's logits again.
    run = partial(checkpoint, _score_chunk, use_reentrant=False) if len(inputs) > CHUNK else _score_chunk
    order = targets.places.argsort(stable=True)
    sizes = (targets.places // CHUNK).bincount().tolist()
    chunks = zip(inputs.split(CHUNK), targets.temperatures.split(CHUNK), order.split(sizes), strict=True)
    scores = [
        run(project, part, heat, targets.places[own] % CHUNK, targets.tokens[own], targets.are_sampled[own], scoring)
        for part, heat, own in chunks
    ]
    return torch.cat(scores, 1)[:, order.argsort()]


def _score_chunk(
    project: Callable[[Tensor], Tensor],
    inputs: Tensor,
    heat: Tensor,
    places: Tensor,
    tokens: Tensor,
    are_sampled: Tensor,
    scoring: Scoring,
) -> Tensor:
    log_probs = (project(inputs).float() / heat[:, None]).log_softmax(-1)
    with torch.set_grad_enabled(scoring.trains_entropy and torch.is_grad_enabled()):
        entropies = -(log_probs.exp() * log_probs.clamp(min=_LEAST_LOG_PROB)).sum(-1)
    found = log_probs[places, tokens]
    if scoring.filters != Filters():
        # The policy is the filtered one. A token that it has dropped since sampling stays among the kept.
        dropped = scoring.filters.dropped(log_probs)
        kept = log_probs.masked_fill(dropped, -math.inf).logsumexp(-1)[places]
        found = found - are_sampled * torch.where(dropped[places, tokens], torch.logaddexp(kept, found), kept)
    return torch.stack([found, entropies[places]])


@contextmanager
def _replacing_forward(module: Any, forward: Callable[[Tensor], Tensor]) -> Iterator[None]:
    own = vars(module).get("forward")
    module.forward = forward
    try:
        yield
    finally:
        del module.forward
        if own:
            module.forward = own
