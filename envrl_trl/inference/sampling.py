"""Sample replies from a Transformers model, at the given temperature and under the given filters alone."""

from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from random import Random
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from transformers import GenerationConfig, LogitsProcessorList, PreTrainedModel

from envrl_trl.batching.attention import without_cudnn
from envrl_trl.batching.exactness import obstacle_to_packing, takes_our_attention
from envrl_trl.batching.logits import Filters, inner_model
from envrl_trl.batching.packing import Tokens, shared_length
from envrl_trl.inference.agent import Completion, Request
from envrl_trl.inference.cache import KeyValueCache, Spans, tokens_that_fit

# The model's own `generate` keeps only keys and values, so it can hold the prompts of several training passes at once.
_PASSES_PER_BATCH = 8


class _Cached(NamedTuple):
    """What has been read of an episode."""

    tokens: Tokens = ()
    slots: np.ndarray = np.arange(0)


@dataclass(kw_only=True)
class TransformersSampler:
    """Reads each token once: an episode's keys and values are kept from turn to turn, and like openings are shared.

    It remembers what it has read, so make a new one whenever the weights change.
    """

    model: PreTrainedModel
    stop_ids: Collection[int]
    max_tokens: int
    temperature: float
    tokens_per_pass: int
    filters: Filters = field(default_factory=Filters)

    def __post_init__(self) -> None:
        can_cache = obstacle_to_packing(self.model) is None and takes_our_attention(self.model)
        self._cache = KeyValueCache(self.model) if can_cache else None
        self._episodes: dict[Hashable, _Cached] = {}

    @torch.no_grad()
    def sample(self, requests: Sequence[Request]) -> list[Completion]:
        completions: dict[int, Completion] = {}
        if self._cache is not None:
            for batch in self._batches(requests):
                completions.update(zip(batch, self._sample(self._cache, [requests[n] for n in batch]), strict=True))
        else:
            longest = max(len(request.prompt) for request in requests) + self.max_tokens
            size = max(1, _PASSES_PER_BATCH * self.tokens_per_pass // longest)
            for start in range(0, len(requests), size):
                completions.update(enumerate(self._decode_padded(requests[start : start + size]), start))
        return [completions[index] for index in range(len(requests))]

    def release(self, episode: Hashable) -> None:
        self._episodes.pop(episode, None)

    def _batches(self, requests: Sequence[Request]) -> Iterator[list[int]]:
        """In the order of their prompts, as many requests at a time as fit the cache. Other episodes make way."""
        room, batches, size = tokens_that_fit(self.model), [list[int]()], 0
        for index in sorted(range(len(requests)), key=lambda index: requests[index].prompt):
            size += (own := len(requests[index].prompt) + self.max_tokens)
            if size > room and batches[-1]:
                batches, size = [*batches, []], own
            batches[-1].append(index)
        for batch in batches:
            playing = {requests[index].episode for index in batch}
            others = [episode for episode in self._episodes if episode not in playing]
            excess = sum(len(requests[index].prompt) + self.max_tokens for index in batch) - room
            excess += sum(len(self._episodes[episode].tokens) for episode in others)
            while excess > 0 and others:
                excess -= len(self._episodes.pop(others.pop()).tokens)
            yield batch

    def _sample(self, cache: KeyValueCache, requests: Sequence[Request]) -> list[Completion]:
        cache.keep_only(cached.slots for cached in self._episodes.values())
        table, logits = self._read_prompts(cache, requests)
        generators = [Random(request.seed) for request in requests]
        drawn: list[list[tuple[int, float]]] = [[] for _ in requests]
        live, ends = np.arange(len(requests)), np.array([len(request.prompt) for request in requests])
        while True:
            ids, log_probs = self._draw(logits, [generators[row].random() for row in live])
            for row, token, log_prob in zip(live, ids.tolist(), log_probs.tolist(), strict=True):
                drawn[row].append((token, log_prob))
            live = live[[drawn[row][-1][0] not in self.stop_ids for row in live]]
            if not len(live) or len(drawn[live[0]]) == self.max_tokens:
                break
            table[live, ends[live]] = cache.allocate(len(live))
            spans = Spans(live, ends[live], np.ones_like(live))
            logits = cache.read([drawn[row][-1][0] for row in live], table, spans, np.arange(len(live)))
            ends[live] += 1
        completions = [Completion(*zip(*pairs, strict=True)) for pairs in drawn]
        for request, completion, slots, end in zip(requests, completions, table, ends, strict=True):
            self._episodes[request.episode] = _Cached(request.prompt + completion.ids[:-1], slots[:end].copy())
        return completions

    def _read_prompts(self, cache: KeyValueCache, requests: Sequence[Request]) -> tuple[np.ndarray, Tensor]:
        """The slot of each prompt's every position, and the logits after each prompt."""
        table = np.zeros((len(requests), max(len(request.prompt) for request in requests) + self.max_tokens), int)
        passes: list[list[tuple[int, int, int]]] = [[]]
        neighbour, room, is_new = _Cached(), self.tokens_per_pass, []
        for row, (prompt, _, episode) in enumerate(requests):
            is_new.append(prompt != neighbour.tokens)
            known = max(
                (
                    other.slots[: shared_length(prompt, other.tokens)]
                    for other in (neighbour, self._episodes.get(episode, _Cached()))
                ),
                key=len,
            )[: len(prompt) - is_new[-1]]  # the last token is read again, for its logits
            table[row, : len(prompt)] = np.concatenate([known, cache.allocate(len(prompt) - len(known))])
            neighbour, start = _Cached(prompt, table[row]), len(known)
            while start < len(prompt):
                if not room:
                    passes, room = [*passes, []], self.tokens_per_pass
                passes[-1].append((row, start, length := min(room, len(prompt) - start)))
                start, room = start + length, room - length
        logits = []
        for spans in passes:
            tokens = [token for row, start, length in spans for token in requests[row].prompt[start : start + length]]
            ends_prompt = np.array([start + length == len(requests[row].prompt) for row, start, length in spans])
            logits.append(cache.read(tokens, table, Spans(*np.array(spans).T), ends_prompt))
        return table, torch.cat(logits)[np.cumsum(is_new) - 1]

    def _draw(self, logits: Tensor, shares: list[float]) -> tuple[Tensor, Tensor]:
        log_probs = self.filters.applied((logits / (self.temperature or 1)).log_softmax(-1))
        if self.temperature:
            sums = log_probs.exp().cumsum(-1, dtype=torch.float64)
            ids = torch.searchsorted(sums, sums.new_tensor(shares)[:, None] * sums[:, -1:], right=True)
            ids = ids.clamp(max=logits.shape[-1] - 1)
        else:
            ids = log_probs.argmax(-1, keepdim=True)
        return ids[:, 0], log_probs.gather(-1, ids)[:, 0]

    def _decode_padded(self, requests: Sequence[Request]) -> list[Completion]:
        """The model's own `generate`, for architectures that no tree mask can drive. The draws are still ours."""
        prompts, generators = [request.prompt for request in requests], [Random(request.seed) for request in requests]
        tensor, width, pad = partial(torch.tensor, device=self.model.device), max(map(len, prompts)), min(self.stop_ids)

        def only_the_drawn(_: Tensor, logits: Tensor) -> Tensor:
            ids, _ = self._draw(logits, [generator.random() for generator in generators])
            return torch.zeros_like(logits).scatter(1, ids[:, None], 1.0)

        ends = {"max_new_tokens": self.max_tokens, "eos_token_id": sorted(self.stop_ids), "pad_token_id": pad}
        settings = GenerationConfig(do_sample=False, use_cache=True, disable_compile=True, **ends)
        # Settings left unset are taken from the model's own, which often filter or penalise tokens.
        base = inner_model(self.model)
        own_settings, base.generation_config = base.generation_config, settings
        try:
            with without_cudnn():
                output = base.generate(
                    input_ids=tensor([(pad,) * (width - len(ids)) + ids for ids in prompts]),
                    attention_mask=tensor([[0] * (width - len(ids)) + [1] * len(ids) for ids in prompts]),
                    generation_config=settings,
                    logits_processor=LogitsProcessorList([only_the_drawn]),
                    synced_gpus=False,
                )
        finally:
            base.generation_config = own_settings
        completions = []
        for ids in output[:, width:].tolist():
            length = next((place + 1 for place, token in enumerate(ids) if token in self.stop_ids), len(ids))
            completions.append(Completion(tuple(ids[:length])))
        return completions
