"""A small random model with a tokenizer of its own, made on the spot, so that a whole run takes minutes on a CPU."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from transformers import Qwen3Config, Qwen3ForCausalLM

from envrl_trl.inference.vocabulary import make_tokenizer
from gymverse_envs import UsageError
from gymverse_envs.rollout import EnvPool

PREFIX = "scratch:"
_HEAD_WIDTH = 16
_MOST_WIDTH, _MOST_LAYERS = 2048, 48


def read_shape(name: str) -> dict[str, int]:
    if not (match := re.fullmatch(r"\s*([0-9]{1,9})\s*x\s*([0-9]{1,9})\s*", name[len(PREFIX) :], re.IGNORECASE)):
        raise UsageError(f"Write a model made on the spot as {PREFIX}WIDTHxLAYERS, such as {PREFIX}64x2, not {name!r}.")
    check_shape(shape := {"width": int(match[1]), "layers": int(match[2])})
    return shape


def check_shape(shape: Mapping[str, int]) -> None:
    widths, layers = range(_HEAD_WIDTH, _MOST_WIDTH + 1, _HEAD_WIDTH), range(1, _MOST_LAYERS + 1)
    if shape.get("width", 0) not in widths or shape.get("layers", 0) not in layers:
        raise UsageError(
            f"scratch needs layers, and a width that is a multiple of {_HEAD_WIDTH}: "
            f"at most {_MOST_LAYERS} and {_MOST_WIDTH}."
        )


def make_scratch_model(pools: Sequence[EnvPool], seed: int, width: int, layers: int) -> tuple[Any, Any]:
    """The model and its tokenizer, which are the same for the same arguments."""
    tokenizer = make_tokenizer(pools)
    # A benchmark's episodes are long, and a name must be found again hundreds of tokens later.
    copies = all(pool.is_benchmark for pool in pools) and width >= 2 * _HEAD_WIDTH
    head, reach = (2 * _HEAD_WIDTH, 10_000.0) if copies else (_HEAD_WIDTH, 100.0)
    config = Qwen3Config(
        vocab_size=len(tokenizer),
        hidden_size=width,
        intermediate_size=2 * width,
        num_hidden_layers=layers,
        num_attention_heads=max(1, width // head),
        num_key_value_heads=max(1, width // head),
        head_dim=head,
        attention_bias=copies,
        rope_parameters={"rope_type": "default", "rope_theta": reach},
        initializer_range=width**-0.5 / 3,
        max_position_embeddings=4096,
        tie_word_embeddings=True,
        eos_token_id=tokenizer.eos_token_id,
        bos_token_id=tokenizer.bos_token_id,
    )
    with torch.random.fork_rng([]):
        torch.manual_seed(seed)
        model = Qwen3ForCausalLM(config)
    if copies:
        _prepare_to_copy([layer.self_attn for layer in model.model.layers], head, reach)
    return model, tokenizer


@torch.no_grad()
def _prepare_to_copy(attentions: Sequence[Any], head: int, reach: float) -> None:
    """Start near the circuit that copies a name, which a random model is slow to find.

    The first head looks at the previous token: its query is its key, turned back by one position. The later layers
    look at tokens like their own, and pass on what they find.
    """
    first, *later = attentions
    angles = reach ** (-torch.arange(head // 2) * 2 / head)
    sizes = torch.zeros(head // 2)
    sizes[:6] = 25 * torch.tensor([1, 1, 1, 0.7, 0.5, 0.5])  # only the fast rotations tell neighbours apart
    first.q_proj.bias[:head] = torch.cat([sizes * angles.cos(), -sizes * angles.sin()])
    first.k_proj.bias[:head] = torch.cat([sizes, 0 * sizes])
    first.q_norm.weight.fill_(2)
    first.k_norm.weight.fill_(2)
    for attention in later:
        attention.k_proj.weight.copy_(attention.q_proj.weight)
        attention.o_proj.weight.copy_(attention.v_proj.weight.T)
