"""Keys and values of many sequences in one store, where a token that several of them share has one slot."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from transformers import PreTrainedConfig, PreTrainedModel

from envrl_trl.batching.attention import attend_grouped, custom_attention
from envrl_trl.batching.logits import logits_at

_KEYS_AT_ONCE = 2**18


class Spans(NamedTuple):
    """Runs of tokens to be read. Each lies in one row of a table that has the slot of every position."""

    rows: np.ndarray
    starts: np.ndarray
    lengths: np.ndarray


class _Block(NamedTuple):
    """Spans that attend as one padded batch."""

    queries: Tensor
    slots: Tensor
    visible: Tensor


class KeyValueCache:
    def __init__(self, model: PreTrainedModel) -> None:
        self._model = model
        self._layers: dict[Any, list[Tensor]] = {}
        self._capacity = 0
        self._free = np.arange(0)

    def keep_only(self, paths: Iterable[np.ndarray]) -> None:
        """Free all slots but these."""
        is_free = np.ones(self._capacity, bool)
        for slots in paths:
            is_free[slots] = False
        self._free = np.flatnonzero(is_free)

    def allocate(self, number: int) -> np.ndarray:
        if number > len(self._free):
            more = max(number - len(self._free), self._capacity // 4)
            self._free = np.concatenate([self._free, np.arange(self._capacity, self._capacity + more)])
            self._capacity += more
        taken, self._free = self._free[:number], self._free[number:]
        return taken

    def read(self, tokens: list[int], table: np.ndarray, spans: Spans, wanted: np.ndarray) -> Tensor:
        """Run the spans' tokens, which stand end to end. Returns the logits after the spans that `wanted` picks."""
        offsets = spans.lengths.cumsum() - spans.lengths
        owners = np.arange(len(offsets)).repeat(spans.lengths)
        positions = np.arange(len(tokens)) - offsets[owners] + spans.starts[owners]
        self._written = self._tensor(table[spans.rows[owners], positions])
        self._blocks, places, size = [], np.empty(len(tokens), int), 0
        for members in _alike(spans):
            lengths = spans.lengths[members, None]
            queries = offsets[members, None] + np.minimum(np.arange(lengths.max()), lengths - 1)  # the last one pads
            reach = positions[queries]
            slots = self._tensor(table[spans.rows[members], : reach.max() + 1])
            visible = torch.arange(slots.shape[1], device=slots.device) <= self._tensor(reach)[:, None, :, None]
            self._blocks.append(_Block(self._tensor(queries), slots, visible))
            places[queries.ravel()] = size + np.arange(queries.size)
            size += queries.size
        self._places = self._tensor(places)
        inputs = {"input_ids": self._tensor([tokens]), "position_ids": self._tensor(positions)[None]}
        last = self._tensor((offsets + spans.lengths - 1)[wanted])
        with custom_attention(self._model, self._attend):
            return logits_at(self._model, self._model, last, use_cache=False, **inputs)[0].float()

    def _attend(
        self, module: Any, query: Tensor, key: Tensor, value: Tensor, window: int | None, **options: Any
    ) -> Tensor:
        """A layer's keys are stored before any is looked at, so a span may build on another of the same pass."""
        new = [part[0].transpose(0, 1).to(value.dtype) for part in (key, value)]
        stores = self._layers.setdefault(module, [part[:0] for part in new])
        for number, part in enumerate(new):
            if lacking := self._capacity - len(stores[number]):
                stores[number] = torch.cat([stores[number], part.new_zeros(lacking, *part.shape[1:])])
            stores[number].index_copy_(0, self._written, part)
        by_token, results = query[0].transpose(0, 1), []
        for queries, slots, visible in self._blocks:
            keys, values = (_picked(store, slots) for store in stores)
            if window:  # of the keys that a query could see, the last ones
                visible = visible & (visible.cumsum(-1) > visible.sum(-1, keepdim=True) - window)
            seen = attend_grouped(_picked(by_token, queries), keys, values, visible, **options)
            results.append(seen.transpose(1, 2).flatten(0, 1))
        return torch.cat(results).index_select(0, self._places)[None]

    def _tensor(self, values: Any) -> Tensor:
        return torch.as_tensor(values, device=self._model.device)


def tokens_that_fit(model: PreTrainedModel) -> int:
    """In a quarter of a GPU's memory, or on a CPU in 4 GiB."""
    config, device = model.config.get_text_config(), model.device
    room = torch.cuda.get_device_properties(device).total_memory // 4 if device.type == "cuda" else 2**32
    size = 2 if torch.is_autocast_enabled(device.type) else model.dtype.itemsize
    return room // (cached_per_token(config) * size)


def cached_per_token(config: PreTrainedConfig) -> int:
    """How many numbers a token's keys and values are, over all layers."""
    heads = getattr(config, "num_key_value_heads", None) or config.num_attention_heads
    width = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
    return 2 * config.num_hidden_layers * heads * width


def _alike(spans: Spans) -> Iterator[np.ndarray]:
    """Sets of spans of about the same length, so that little is padded, and few enough to bound memory."""
    kinds, ends = np.log2(spans.lengths).astype(int), spans.starts + spans.lengths
    for kind in np.unique(kinds):
        members = np.flatnonzero(kinds == kind)
        members = members[ends[members].argsort(kind="stable")]
        size = max(1, _KEYS_AT_ONCE // ends[members[-1]])
        yield from (members[start : start + size] for start in range(0, len(members), size))


def _picked(by_token: Tensor, indices: Tensor) -> Tensor:
    """From (tokens, heads, width) to (spans, heads, tokens, width)."""
    return by_token.index_select(0, indices.flatten()).unflatten(0, indices.shape).transpose(1, 2)
