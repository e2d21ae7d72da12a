"""Attention over a prefix tree. It needs only torch.

A token sees its ancestors, which are few beside the whole tree. So the queries are cut into blocks, and each block
attends only to the keys that one of its queries can see. The cost then follows the rows' length, not the tree's size.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention

_NAME = "gymverse_tree"
_CPU_BLOCK, _GPU_BLOCK = 256, 1024
# cuDNN is left out. It builds a graph for each new shape, and ours hardly ever repeat.
_BACKENDS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


class Block(NamedTuple):
    keys: Tensor | None
    """None if it looks at most of them, when picking them out would cost more than it saves."""
    visible: Tensor


def ancestors(ends: Tensor, nodes: Tensor) -> Tensor:
    """For each of `nodes`, which nodes of the tree it may see."""
    every = torch.arange(len(ends), device=ends.device)
    return (every <= nodes[:, None]) & (nodes[:, None] < ends)


def without_cudnn() -> AbstractContextManager[None]:
    return sdpa_kernel(_BACKENDS)


@contextmanager
def custom_attention(model: Any, name: str, attention: Callable[..., tuple[Tensor, None]]) -> Iterator[None]:
    """The model's layers call `attention`. A backward pass may run layers again, so do it inside."""
    config = model.config.get_text_config()
    usual, config._attn_implementation = config._attn_implementation, name
    registry: Any = {}
    if hasattr(model, "set_attn_implementation"):
        from transformers.modeling_utils import ALL_ATTENTION_FUNCTIONS

        registry = ALL_ATTENTION_FUNCTIONS
    registry[name] = attention
    try:
        with without_cudnn():
            yield
    finally:
        config._attn_implementation = usual
        del registry[name]


def tree_attention(model: Any) -> AbstractContextManager[None]:
    """The model takes the inputs of `mask_inputs`."""
    is_ours = model.config.get_text_config()._attn_implementation == "sdpa"
    return custom_attention(model, _NAME, _in_transformers_terms) if is_ours else nullcontext()


def mask_inputs(model: Any, visible: Tensor) -> dict[str, Any]:
    """What tells the model which keys each query sees."""
    kind = model.config.get_text_config()._attn_implementation
    if kind == _NAME:
        return {"tree_blocks": _blocks(visible)}
    if kind == "flex_attention":
        from torch.nn.attention.flex_attention import create_block_mask

        queries, keys = visible.shape

        def sees(batch: Tensor, head: Tensor, query: Tensor, key: Tensor) -> Tensor:
            return visible[query.clamp(max=queries - 1), key.clamp(max=keys - 1)]  # a kernel asks past the ends

        return {"attention_mask": create_block_mask(sees, None, None, queries, keys, visible.device)}
    blocked = torch.full(visible.shape, torch.finfo(model.dtype).min, dtype=model.dtype, device=visible.device)
    return {"attention_mask": blocked.masked_fill(visible, 0)[None, None]}  # eager attention adds it to its scores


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


def _in_transformers_terms(
    module: Any, query: Tensor, key: Tensor, value: Tensor, attention_mask: None, **options: Any
) -> tuple[Tensor, None]:
    settings = {"scale": options.get("scaling"), "dropout_p": options.get("dropout", 0.0)}
    return attend(query, key, value, options["tree_blocks"], **settings).transpose(1, 2).contiguous(), None
