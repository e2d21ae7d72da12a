"""The packed pass beside row by row, in bfloat16: agreement, speed and peak memory. python perf/gpu_check.py

It needs only torch and this checkout, and downloads nothing: the model is random, in the shape of Qwen2.5-1.5B, and the
rows are random tokens that overlap as a group's do. Without a GPU it runs shrunk, on the CPU.
"""

import sys
import time
from collections.abc import Sequence
from pathlib import Path
from random import Random
from types import ModuleType, SimpleNamespace
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention, silu

# The package's own __init__ would import Gymnasium.
sys.modules.setdefault("envrl_trl", ModuleType("envrl_trl")).__path__ = [str(Path(__file__).parents[1] / "envrl_trl")]

from envrl_trl.batching.attention import attend  # noqa: E402
from envrl_trl.batching.passes import Row, plan_passes  # noqa: E402

ON_GPU = torch.cuda.is_available()
DEVICE = torch.device("cuda" if ON_GPU else "cpu")
LAYERS, WIDTH, HEADS, KEY_HEADS, INNER, VOCABULARY = (
    (28, 1536, 12, 2, 8960, 151936) if ON_GPU else (2, 64, 4, 2, 128, 1000)
)
EPISODES, TURNS, TOKENS_PER_PASS = (8, 6, 4096) if ON_GPU else (2, 3, 1024)


class Layer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.first_norm, self.second_norm = nn.RMSNorm(WIDTH), nn.RMSNorm(WIDTH)
        self.projections = nn.Linear(WIDTH, (HEADS + 2 * KEY_HEADS) * WIDTH // HEADS)
        self.mix, self.up, self.down = (
            nn.Linear(*shape, bias=False) for shape in ((WIDTH, WIDTH), (WIDTH, 2 * INNER), (INNER, WIDTH))
        )

    def forward(self, hidden: Tensor, angles: Tensor, tree_blocks: Any = None, attention_mask: Any = None) -> Tensor:
        heads = self.projections(self.first_norm(hidden)).unflatten(-1, (-1, WIDTH // HEADS)).transpose(1, 2)
        query, key, value = heads.split([HEADS, KEY_HEADS, KEY_HEADS], 1)
        query, key = _rotated(query, angles), _rotated(key, angles)
        if tree_blocks is not None:
            seen = attend(query, key, value, tree_blocks)
        elif attention_mask is not None:
            seen = _flex(query, key, value, block_mask=attention_mask, enable_gqa=True)
        else:
            seen = scaled_dot_product_attention(query, key, value, is_causal=True, enable_gqa=True)
        hidden = hidden + self.mix(seen.transpose(1, 2).flatten(2))
        gate, signal = self.up(self.second_norm(hidden)).chunk(2, -1)
        return hidden + self.down(silu(gate) * signal)


class Model(nn.Module):
    """As much of a Transformers model as the passes call on."""

    device = DEVICE

    def __init__(self) -> None:
        super().__init__()
        self.config: Any = SimpleNamespace(_attn_implementation="sdpa", get_text_config=lambda: self.config)
        self.head, self.norm = nn.Linear(WIDTH, VOCABULARY, bias=False), nn.RMSNorm(WIDTH)
        self.layers = nn.ModuleList(Layer() for _ in range(LAYERS))

    def get_output_embeddings(self) -> nn.Module:
        return self.head

    def forward(
        self, input_ids: Tensor, logits_to_keep: Tensor, use_cache: bool, position_ids: Any = None, **masks: Any
    ) -> Any:
        positions = torch.arange(input_ids.shape[1], device=DEVICE) if position_ids is None else position_ids[0]
        angles = positions[:, None] * 1e6 ** -torch.linspace(0, 1, WIDTH // HEADS // 2, device=DEVICE)
        hidden = self.head.weight[input_ids]
        for layer in self.layers:
            hidden = layer(hidden, angles, **masks)
        return SimpleNamespace(logits=self.head(self.norm(hidden)[:, logits_to_keep]))


def _rotated(heads: Tensor, angles: Tensor) -> Tensor:
    first, second, cos, sin = *heads.chunk(2, -1), angles.cos(), angles.sin()
    return torch.cat([first * cos - second * sin, first * sin + second * cos], -1).to(heads.dtype)


@torch.compile(dynamic=True, disable=not ON_GPU)
def _flex(*tensors: Any, **options: Any) -> Any:
    from torch.nn.attention.flex_attention import flex_attention

    return flex_attention(*tensors, **options)


def group() -> list[Row]:
    """Each turn has a policy row and two heads' rows, each with its own request and target."""
    rng, rows = Random(0), []

    def text(length: int) -> tuple[int, ...]:
        return tuple(rng.choices(range(VOCABULARY), k=length))

    task = text(300)
    for _ in range(EPISODES):
        history = task
        for _ in range(TURNS):
            rows += [Row(history + text(request), text(target)) for request, target in ((20, 60), (25, 50), (90, 10))]
            history += text(55)
    return rows


def update(model: Model, rows: Sequence[Row], limit: int, in_bfloat16: bool) -> tuple[Tensor, float, float]:
    """The gradient, the seconds, and the peak of memory in GB."""
    model.zero_grad()
    if ON_GPU:
        torch.cuda.reset_peak_memory_stats()
        torch.cuda.synchronize()
    began, forward = time.perf_counter(), torch.autocast(DEVICE.type, torch.bfloat16, in_bfloat16)(model)
    for one in plan_passes(rows, limit)[0]:
        with one.run(model, forward, in_chunks=True) as (log_probs, _):
            log_probs.sum().backward()
    if ON_GPU:
        torch.cuda.synchronize()
    seconds, peak = time.perf_counter() - began, torch.cuda.max_memory_allocated() / 1e9 if ON_GPU else float("nan")
    return (
        torch.cat([weight.grad.flatten().cpu() for weight in model.parameters() if weight.grad is not None]),
        seconds,
        peak,
    )


def main() -> None:
    torch.manual_seed(0)
    with DEVICE:
        model, rows = Model(), group()
    tokens = sum(len(row.prompt) + len(row.target) - 1 for row in rows)
    print(
        f"{torch.cuda.get_device_name() if ON_GPU else 'CPU, shrunk'}, torch {torch.__version__}: {tokens:,} row tokens"
    )
    exact = update(model, rows, 0, in_bfloat16=False)[0]
    arms = [
        ("packed, float32", "sdpa", TOKENS_PER_PASS),
        ("row by row", "sdpa", 0),
        ("packed", "sdpa", TOKENS_PER_PASS),
    ]
    arms += [("packed, FlexAttention", "flex_attention", TOKENS_PER_PASS)] * ON_GPU  # a CPU has no backward pass for it
    print(f"{'':22}  error of the gradient  row tokens/s  peak GB")
    errors = {}
    for name, model.config._attn_implementation, limit in arms:
        update(model, rows, limit, "float32" not in name)  # to warm up and compile
        found, seconds, peak = update(model, rows, limit, "float32" not in name)
        errors[name] = (found.sub_(exact).square_().sum() / exact.square().sum()).sqrt().item()
        print(f"{name:22}  {errors[name]:21.1e}  {tokens / seconds:12,.0f}  {peak:7.1f}", flush=True)
    if not (
        errors.pop("packed, float32") < 1e-4 and all(error <= 3 * errors["row by row"] for error in errors.values())
    ):
        sys.exit("Packing changes the gradient by more than rounding does.")
    print("The error is relative to row by row in float32. Packing adds none beyond rounding.")


if __name__ == "__main__":
    main()
