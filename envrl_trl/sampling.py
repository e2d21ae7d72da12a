"""Sample replies from a Transformers model, from its whole distribution at the given temperature."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from transformers import DynamicCache, GenerationConfig

from envrl_trl.packing import Tokens, Tree, pack
from envrl_trl.passes import ancestors, attention_mask, forward_takes, inner_model, logits_at, obstacle_to_packing

# Decoding keeps only keys and values, so it can hold the prompts of several training passes at once.
_PASSES_PER_BATCH = 8


@dataclass(frozen=True)
class Completion:
    ids: Tokens
    log_probs: tuple[float, ...] | None = None
    """As the sampler saw them, where it tells."""


@dataclass(kw_only=True)
class ModelSampler:
    """Decodes all prompts in one prefix tree: shared openings are read once, and a finished reply leaves the batch."""

    model: Any
    stop_ids: Collection[int]
    max_tokens: int
    temperature: float
    tokens_per_pass: int
    seed: int

    def __post_init__(self) -> None:
        self._generator = torch.Generator(self.model.device).manual_seed(self.seed)

    @torch.no_grad()
    def __call__(self, prompts: Sequence[Tokens]) -> list[Completion]:
        completions: dict[int, Completion] = {}
        limit = _PASSES_PER_BATCH * self.tokens_per_pass
        if obstacle_to_packing(self.model) is None:
            for tree in pack(prompts, [1] * len(prompts), limit):
                completions.update(zip(tree.members, self._decode_tree(tree), strict=True))
        else:
            size = max(1, limit // max(map(len, prompts)))
            for start in range(0, len(prompts), size):
                completions.update(enumerate(self._decode_padded(prompts[start : start + size]), start))
        return [completions[index] for index in range(len(prompts))]

    def _decode_tree(self, tree: Tree) -> list[Completion]:
        device, cache = self.model.device, DynamicCache()
        tokens, positions, ends = (
            torch.tensor(part, device=device) for part in (tree.tokens, tree.positions, tree.ends)
        )
        leaves = torch.tensor([tail[0] for tail in tree.tails], device=device)  # in rising order
        pieces = []
        for nodes in torch.arange(len(tokens), device=device).split(self.tokens_per_pass):
            wanted = leaves[(nodes[0] <= leaves) & (leaves <= nodes[-1])] - nodes[0]
            visible = ancestors(ends[: int(nodes[-1]) + 1], nodes)
            pieces.append(self._extend(cache, tokens[nodes], positions[nodes], visible, wanted))
        logits, visible, positions = torch.cat(pieces), ancestors(ends, leaves), positions[leaves]

        drawn: list[list[tuple[int, float]]] = [[] for _ in tree.members]
        live = list(range(len(drawn)))
        while True:
            ids, log_probs = self._draw(logits)
            for member, token, log_prob in zip(live, ids.tolist(), log_probs.tolist(), strict=True):
                drawn[member].append((token, log_prob))
            going_on = [place for place, member in enumerate(live) if drawn[member][-1][0] not in self.stop_ids]
            if not going_on or len(drawn[live[0]]) == self.max_tokens:
                return [Completion(*zip(*pairs, strict=True)) for pairs in drawn]
            live = [live[place] for place in going_on]
            positions = positions[going_on] + 1
            visible = torch.cat([visible[going_on], torch.eye(len(live), dtype=torch.bool, device=device)], dim=1)
            logits = self._extend(cache, ids[going_on], positions, visible, torch.arange(len(live), device=device))

    def _extend(self, cache: Any, tokens: Tensor, positions: Tensor, visible: Tensor, wanted: Tensor) -> Tensor:
        return logits_at(
            self.model,
            self.model,
            wanted,
            input_ids=tokens[None],
            position_ids=positions[None],
            attention_mask=attention_mask(self.model, visible),
            use_cache=True,
            **{"cache" if forward_takes(self.model, "cache") else "past_key_values": cache},  # renamed within 5.x
        )

    def _draw(self, logits: Tensor) -> tuple[Tensor, Tensor]:
        log_probs = (logits / (self.temperature or 1)).log_softmax(-1)
        if self.temperature:
            ids = torch.multinomial(log_probs.exp(), 1, generator=self._generator)
        else:
            ids = log_probs.argmax(-1, keepdim=True)
        return ids[:, 0], log_probs.gather(-1, ids)[:, 0]

    def _decode_padded(self, prompts: Sequence[Tokens]) -> list[Completion]:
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
                torch.manual_seed(int(torch.randint(2**62, (), generator=self._generator, device=device)))
                output = base.generate(
                    input_ids=torch.tensor([(pad,) * (width - len(ids)) + ids for ids in prompts], device=device),
                    attention_mask=torch.tensor([[0] * (width - len(ids)) + [1] * len(ids) for ids in prompts]).to(
                        device
                    ),
                    generation_config=settings,
                )
        finally:
            base.generation_config = own_settings
        completions = []
        for ids in output[:, width:].tolist():
            length = next((place + 1 for place, token in enumerate(ids) if token in self.stop_ids), len(ids))
            completions.append(Completion(tuple(ids[:length])))
        return completions
