"""Attention over a prefix tree.

A token sees its ancestors, which are few beside the whole tree. So the queries are cut into blocks, and each block
attends only to the keys that one of its queries can see. The cost then follows the rows' length, not the tree's size.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention
from transformers import PreTrainedModel
from transformers.masking_utils import AttentionMaskInterface
from transformers.modeling_utils import ALL_ATTENTION_FUNCTIONS

Attention = Callable[..., Tensor]
"""Takes a layer, its queries, keys and values, its window or None, and the options of PyTorch's own attention."""

_NAME, _NAME_WITH_WINDOWS = "gymverse", "gymverse_windows"
_CPU_BLOCK, _GPU_BLOCK = 256, 1024
# cuDNN is left out. It builds a graph for each new shape, and ours hardly ever repeat.
_BACKENDS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


class OwnAttentionError(Exception):
    """A layer attends in a way of its own, which ours would leave out."""


class Block(NamedTuple):
    keys: Tensor | None
    """None if it looks at most of them, when picking them out would cost more than it saves."""
    visible: Tensor


class _Window(NamedTuple):
    """What a model gets for a sliding mask. It hands that to just those layers that slide."""

    size: int


AttentionMaskInterface.register(_NAME_WITH_WINDOWS, lambda *, local_size=None, **_: local_size and _Window(local_size))


def window_of(model: PreTrainedModel) -> int | None:
    """How many tokens a sliding layer sees, if the model has any."""
    config = model.config.get_text_config()
    slides = "sliding_attention" in (getattr(config, "layer_types", None) or ["sliding_attention"])
    return getattr(config, "sliding_window", None) if slides else None


def ancestors(ends: Tensor, nodes: Tensor) -> Tensor:
    """For each of `nodes`, which nodes of the tree it may see."""
    every = torch.arange(len(ends), device=ends.device)
    return (every <= nodes[:, None]) & (nodes[:, None] < ends)


def without_cudnn() -> AbstractContextManager[None]:
    return sdpa_kernel(_BACKENDS)


@contextmanager
def custom_attention(model: PreTrainedModel, attention: Attention) -> Iterator[None]:
    """The model's layers call `attention`. A backward pass may run layers again, so do it inside."""

    def in_transformers_terms(
        layer: Any, query: Tensor, key: Tensor, value: Tensor, attention_mask: Any, **given: Any
    ) -> Any:
        window = attention_mask.size if isinstance(attention_mask, _Window) else None
        has_own_terms = any(given.get(name) is not None for name in ("s_aux", "position_bias"))
        if has_own_terms or not isinstance(attention_mask, _Window | None):
            raise OwnAttentionError
        options = {"scale": given.get("scaling"), "dropout_p": given.get("dropout", 0.0)}
        return attention(layer, query, key, value, window, **options), None

    config, name = model.config.get_text_config(), _NAME_WITH_WINDOWS if window_of(model) else _NAME
    usual, config._attn_implementation = config._attn_implementation, name
    ALL_ATTENTION_FUNCTIONS[name] = in_transformers_terms
    try:
        with without_cudnn():
            yield
    finally:
        config._attn_implementation = usual
        del ALL_ATTENTION_FUNCTIONS[name]


@contextmanager
def tree_attention(model: PreTrainedModel, ends: Tensor, positions: Tensor) -> Iterator[dict[str, Any]]:
    """Gives the inputs with which each of a tree's tokens sees only its ancestors."""
    config, visible = model.config.get_text_config(), ancestors(ends, torch.arange(len(ends), device=ends.device))

    def within(window: int | None) -> Tensor:
        return visible & (positions > positions[:, None] - window) if window else visible

    blocks = cache(lambda window: _blocks(within(window)))

    def attention(layer: Any, query: Tensor, key: Tensor, value: Tensor, window: int | None, **options: Any) -> Tensor:
        return attend(query, key, value, blocks(window), **options).transpose(1, 2).contiguous()

    if config._attn_implementation == "sdpa":
        with custom_attention(model, attention):
            yield {"position_ids": positions[None]}
        return
    mask: Any = _mask(model, within(window_of(model)))
    if window_of(model) and "full_attention" in (getattr(config, "layer_types", None) or ()):
        mask = {"full_attention": _mask(model, visible), "sliding_attention": mask}
    yield {"position_ids": positions[None], "attention_mask": mask}


def _mask(model: PreTrainedModel, visible: Tensor) -> Any:
    if model.config.get_text_config()._attn_implementation == "flex_attention":
        from torch.nn.attention.flex_attention import create_block_mask

        queries, keys = visible.shape

        def sees(batch: Tensor, head: Tensor, query: Tensor, key: Tensor) -> Tensor:
            return visible[query.clamp(max=queries - 1), key.clamp(max=keys - 1)]  # a kernel asks past the ends

        return create_block_mask(sees, None, None, queries, keys, visible.device)
    blocked = torch.full(visible.shape, torch.finfo(model.dtype).min, dtype=model.dtype, device=visible.device)
    return blocked.masked_fill(visible, 0)[None, None]  # eager attention adds it to its scores


def attend(query: Tensor, key: Tensor, value: Tensor, blocks: list[Block], **options: Any) -> Tensor:
    """All tensors are (1, heads, tokens, width)."""
    results = []
    for part, (keys, visible) in zip(query.split([len(block.visible) for block in blocks], 2), blocks, strict=True):
        seen = (key, value) if keys is None else (key.index_select(2, keys), value.index_select(2, keys))
        results.append(attend_grouped(part, *seen, visible[None, None], **options))
    return torch.cat(results, 2)


def attend_grouped(query: Tensor, key: Tensor, value: Tensor, visible: Tensor, **options: Any) -> Tensor:
    """Query heads that share a key head go in as one, so that no key is copied."""
    batch, heads, tokens, width = query.shape
    stacked, mask = query.reshape(batch, key.shape[1], -1, width), visible.repeat(1, 1, heads // key.shape[1], 1)
    return scaled_dot_product_attention(stacked, key, value, attn_mask=mask, **options).reshape(
        batch, heads, tokens, -1
    )


def _blocks(visible: Tensor) -> list[Block]:
    blocks = []
    for rows in visible.split(_CPU_BLOCK if visible.is_cpu else _GPU_BLOCK):
        keys = rows.any(0).nonzero()[:, 0]
        blocks.append(Block(keys, rows[:, keys]) if len(keys) < 0.8 * rows.shape[1] else Block(None, rows))
    return blocks
