"""Log-probabilities of target tokens, with the logits of only a chunk of places in memory. It needs only torch."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.utils.checkpoint import checkpoint

CHUNK = 512


class Targets(NamedTuple):
    """A place is a node at a temperature. Several target tokens may share one."""

    nodes: Tensor
    temperatures: Tensor
    places: Tensor
    tokens: Tensor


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
        return forward(**inputs, logits_to_keep=nodes).logits[0]
    return forward(**inputs).logits[0, nodes]


@torch.no_grad()
def has_plain_head(model: Any) -> bool:
    """Whether the output layer's result is the logits. Some models scale or cap it afterwards."""
    head = model.get_output_embeddings()
    if head is None or not forward_takes(model, "logits_to_keep"):
        return False
    marks = torch.tensor([[[-512.0, 1.0, 512.0]]], device=model.device)
    with _replacing_forward(head, lambda hidden: marks.clone()):
        found = model(input_ids=torch.zeros((1, 1), dtype=torch.long, device=model.device), use_cache=False).logits
    return torch.equal(found.float(), marks)


def score(model: Any, forward: Callable[..., Any], targets: Targets, in_chunks: bool, **inputs: Any) -> Tensor:
    """Two rows: each target token's log-probability, and the entropy at its place. Chunks need a plain head."""
    if not in_chunks:
        return _score_places(lambda logits: logits, logits_at(model, forward, targets.nodes, **inputs), targets)
    head, scores = model.get_output_embeddings(), []
    project = head.forward

    # The work is done inside the model's own call, where FSDP2 has gathered the layer's weights.
    def score_instead(hidden: Tensor) -> Tensor:
        scores.append(_score_places(project, hidden[0], targets))
        return scores[0][None]

    with _replacing_forward(head, score_instead):
        returned = logits_at(model, forward, targets.nodes, **inputs)
    # What comes back may have been rounded. It still has to be used, since the wrappers' backward hooks hang on it.
    return scores[0] + 0 * returned.float()


def _score_places(project: Callable[[Tensor], Tensor], inputs: Tensor, targets: Targets) -> Tensor:
    # Where there are several chunks, the backward pass computes each one's logits again.
    run = partial(checkpoint, _score_chunk, use_reentrant=False) if len(inputs) > CHUNK else _score_chunk
    order = targets.places.argsort(stable=True)
    sizes = (targets.places // CHUNK).bincount().tolist()
    chunks = zip(inputs.split(CHUNK), targets.temperatures.split(CHUNK), order.split(sizes), strict=True)
    scores = [run(project, part, heat, targets.places[own] % CHUNK, targets.tokens[own]) for part, heat, own in chunks]
    return torch.cat(scores, 1)[:, order.argsort()]


def _score_chunk(
    project: Callable[[Tensor], Tensor], inputs: Tensor, heat: Tensor, places: Tensor, tokens: Tensor
) -> Tensor:
    log_probs = (project(inputs).float() / heat[:, None]).log_softmax(-1)
    with torch.no_grad():
        entropies = -log_probs.exp().mul_(log_probs).nansum(-1)
    return torch.stack([log_probs[places, tokens], entropies[places]])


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
