"""Sample replies from a Transformers model, from its whole distribution at the given temperature."""

from bisect import bisect_left
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any, NamedTuple

import torch
from torch import Tensor
from transformers import DynamicCache, GenerationConfig

from envrl_trl.attention import ancestors, mask_inputs, tree_attention
from envrl_trl.logits import forward_takes, inner_model, logits_at
from envrl_trl.packing import Tokens, Tree, pack, shared_length
from envrl_trl.passes import obstacle_to_packing

# Decoding keeps only keys and values, so it can hold the prompts of several training passes at once.
_PASSES_PER_BATCH = 8


@dataclass(frozen=True)
class Completion:
    ids: Tokens
    log_probs: tuple[float, ...] | None = None
    """As the sampler saw them, where it tells."""


class _Read(NamedTuple):
    """The keys and values of a turn's prompts. The next turn's prompts begin with much the same tokens."""

    prompts: list[Tokens]
    """In sorted order."""
    places: list[list[int]]
    """Of each prompt's tokens in the cache."""
    cache: Any


@dataclass(kw_only=True)
class ModelSampler:
    """Decodes all prompts in one prefix tree: shared openings are read once, and a finished reply leaves the batch.

    It remembers what it has read, so make a new one whenever the weights change.
    """

    model: Any
    stop_ids: Collection[int]
    max_tokens: int
    temperature: float
    tokens_per_pass: int
    _read: _Read | None = None

    @torch.no_grad()
    def __call__(self, prompts: Sequence[Tokens], seeds: Sequence[str]) -> list[Completion]:
        """Each reply draws on its own seed, so it does not depend on which others are sampled beside it."""
        completions: dict[int, Completion] = {}
        limit = _PASSES_PER_BATCH * self.tokens_per_pass
        if obstacle_to_packing(self.model) is None:
            earlier, self._read = self._read, None
            with tree_attention(self.model):
                for tree in pack(prompts, list(map(len, prompts)), limit):
                    logits, visible, read = self._read_tree(tree, [prompts[index] for index in tree.members], earlier)
                    self._read = self._read or read  # one tree's worth bounds the memory
                    generators = [Random(seeds[index]) for index in tree.members]
                    completions.update(zip(tree.members, self._decode(logits, visible, read, generators), strict=True))
        else:
            size = max(1, limit // max(map(len, prompts)))
            for start in range(0, len(prompts), size):
                completions.update(enumerate(self._decode_padded(prompts[start : start + size], seeds[start]), start))
        return [completions[index] for index in range(len(prompts))]

    def _read_tree(self, tree: Tree, prompts: list[Tokens], earlier: _Read | None) -> tuple[Tensor, Tensor, _Read]:
        """The logits after each prompt, and which of the cache's keys are its own."""
        device, cache = self.model.device, DynamicCache()
        known = _already_read(tree, prompts, earlier) if earlier else {}
        if earlier and known:
            kept = torch.tensor(list(known.values()), device=device)
            for number, layer in enumerate(earlier.cache.layers):
                cache.update(layer.keys[:, :, kept], layer.values[:, :, kept], number)
        in_cache_order = [*known, *(node for node in range(len(tree.tokens)) if node not in known)]
        tokens, positions, ends, order = (
            torch.tensor(part, device=device) for part in (tree.tokens, tree.positions, tree.ends, in_cache_order)
        )
        place_of = order.argsort()
        leaves = torch.tensor([path[-1] for path in tree.tails], device=device)  # in rising order
        last_places, pieces = place_of[leaves], []
        for start in range(len(known), len(order), self.tokens_per_pass):
            end = start + self.tokens_per_pass
            nodes, wanted = order[start:end], last_places[(start <= last_places) & (last_places < end)] - start
            visible = ancestors(ends, nodes)[:, order[:end]]
            pieces.append(self._extend(cache, tokens[nodes], positions[nodes], visible, wanted))
        places = place_of.tolist()
        read = _Read(prompts, [[places[node] for node in path] for path in tree.tails], cache)
        return torch.cat(pieces), ancestors(ends, leaves)[:, order], read

    def _decode(self, logits: Tensor, visible: Tensor, read: _Read, generators: list[Random]) -> list[Completion]:
        device = self.model.device
        positions = torch.tensor([len(prompt) - 1 for prompt in read.prompts], device=device)
        drawn: list[list[tuple[int, float]]] = [[] for _ in generators]
        live = list(range(len(drawn)))
        while True:
            ids, log_probs = self._draw(logits, [generators[member].random() for member in live])
            for member, token, log_prob in zip(live, ids.tolist(), log_probs.tolist(), strict=True):
                drawn[member].append((token, log_prob))
            going_on = [place for place, member in enumerate(live) if drawn[member][-1][0] not in self.stop_ids]
            if not going_on or len(drawn[live[0]]) == self.max_tokens:
                return [Completion(*zip(*pairs, strict=True)) for pairs in drawn]
            live = [live[place] for place in going_on]
            positions = positions[going_on] + 1
            visible = torch.cat([visible[going_on], torch.eye(len(live), dtype=torch.bool, device=device)], dim=1)
            logits = self._extend(read.cache, ids[going_on], positions, visible, torch.arange(len(live), device=device))

    def _extend(self, cache: Any, tokens: Tensor, positions: Tensor, visible: Tensor, wanted: Tensor) -> Tensor:
        inputs = {"input_ids": tokens[None], "position_ids": positions[None], **mask_inputs(self.model, visible)}
        inputs["cache" if forward_takes(self.model, "cache") else "past_key_values"] = cache  # renamed within 5.x
        return logits_at(self.model, self.model, wanted, use_cache=True, **inputs).float()

    def _draw(self, logits: Tensor, shares: list[float]) -> tuple[Tensor, Tensor]:
        log_probs = (logits / (self.temperature or 1)).log_softmax(-1)
        if self.temperature:
            sums = log_probs.exp().cumsum(-1, dtype=torch.float64)
            ids = torch.searchsorted(sums, sums.new_tensor(shares)[:, None] * sums[:, -1:], right=True)
            ids = ids.clamp(max=logits.shape[-1] - 1)
        else:
            ids = log_probs.argmax(-1, keepdim=True)
        return ids[:, 0], log_probs.gather(-1, ids)[:, 0]

    def _decode_padded(self, prompts: Sequence[Tokens], seed: str) -> list[Completion]:
        """The model's own `generate`, for architectures that no tree mask can drive."""
        device, width, pad = self.model.device, max(map(len, prompts)), min(self.stop_ids)
        sampling = {"temperature": self.temperature, "top_k": 0, "top_p": 1.0} if self.temperature else {}
        settings = GenerationConfig(
            do_sample=bool(self.temperature),
            max_new_tokens=self.max_tokens,
            eos_token_id=sorted(self.stop_ids),
            pad_token_id=pad,
            use_cache=True,
            disable_compile=True,
            **sampling,
        )
        # Settings left unset are taken from the model's own, which often filter or penalise tokens.
        base = inner_model(self.model)
        own_settings, base.generation_config = base.generation_config, settings
        try:
            with torch.random.fork_rng([] if device.type == "cpu" else [device], device_type=device.type):
                torch.manual_seed(Random(seed).getrandbits(62))
                output = base.generate(
                    input_ids=torch.tensor([(pad,) * (width - len(ids)) + ids for ids in prompts], device=device),
                    attention_mask=torch.tensor([[0] * (width - len(ids)) + [1] * len(ids) for ids in prompts]).to(
                        device
                    ),
                    generation_config=settings,
                    synced_gpus=False,
                )
        finally:
            base.generation_config = own_settings
        completions = []
        for ids in output[:, width:].tolist():
            length = next((place + 1 for place, token in enumerate(ids) if token in self.stop_ids), len(ids))
            completions.append(Completion(tuple(ids[:length])))
        return completions


def _already_read(tree: Tree, prompts: Sequence[Tokens], earlier: _Read) -> dict[int, int]:
    """Nodes of the tree with their places in the earlier cache. A prompt's last is left out, for its logits."""
    known: dict[int, int] = {}
    for prompt, path in zip(prompts, tree.tails, strict=True):
        after = bisect_left(earlier.prompts, prompt)
        for other in range(max(0, after - 1), min(after + 1, len(earlier.prompts))):
            known.update(
                zip(path[: shared_length(prompt, earlier.prompts[other])], earlier.places[other], strict=False)
            )
    for path in tree.tails:
        known.pop(path[-1], None)
    return known
