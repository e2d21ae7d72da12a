"""An estimate of the memory that a run needs on each card, made before any weights load."""

import copy
import warnings
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import torch
import transformers
from peft import PeftConfig
from transformers import PreTrainedModel

from envrl_trl.batching.logits import CHUNK, Filters
from envrl_trl.config.cards import GIB, Card, this_card
from envrl_trl.config.options import EnvRLConfig
from envrl_trl.inference.cache import cached_per_token
from envrl_trl.inference.encoding import Encoder
from envrl_trl.inference.loading import freeze_unread, load_config
from gymverse_envs import UsageError
from gymverse_envs.evaluation import table

_CONTEXT = 1.0 * GIB
"""CUDA's own, and what the allocator holds back."""
_ENGINE_WORK = 1.5 * GIB
"""vLLM's passes and graphs, beside its weights and its cache."""
_USUAL_ENGINE_SHARE = 0.3
_LEAST_ENGINE_SEQUENCES = 4
_ADAPTED_SHARE = 0.01
"""About what LoRA adds to a model's weights."""


class Shape(NamedTuple):
    """Counts of numbers. `cached`, `kept` and `in_a_layer` are for each token."""

    weights: int
    trained: int
    embedding: int
    cached: int
    kept: int
    """What all layers keep for the backward pass, if they are checkpointed."""
    in_a_layer: int
    layers: int
    vocabulary: int

    @classmethod
    def of(cls, model: PreTrainedModel) -> Self:
        config, embedding = model.config.get_text_config(), model.get_input_embeddings().weight
        width, layers = config.hidden_size, config.num_hidden_layers
        inner = (
            getattr(config, "moe_intermediate_size", None) or getattr(config, "intermediate_size", None) or 4 * width
        )
        inner = (max(inner) if isinstance(inner, list) else inner) * (getattr(config, "num_experts_per_tok", None) or 1)
        cached = cached_per_token(config) if getattr(config, "num_attention_heads", None) else 0
        return cls(
            weights=sum(weight.numel() for weight in model.parameters()),
            trained=sum(weight.numel() for weight in model.parameters() if weight.requires_grad),
            embedding=embedding.numel(),
            cached=cached,
            kept=layers * width,
            in_a_layer=4 * inner + 12 * width,
            layers=layers,
            vocabulary=len(embedding),
        )


@dataclass(frozen=True, kw_only=True)
class Job:
    """What the estimate depends on."""

    shape: Shape
    weight_bytes: float
    optimiser_copies: float
    is_adapted: bool
    is_half: bool
    checkpoints: bool
    is_sharded: bool
    sorts_logits: bool
    pass_tokens: int
    longest: int
    episodes: int
    engine: str
    """none, server, colocate or sleep."""
    engine_cards: int
    engine_share: float | None

    @classmethod
    def of(
        cls,
        model: str | PreTrainedModel,
        args: EnvRLConfig,
        encoder: Encoder,
        adapter: PeftConfig | None,
        quantization: Any,
        card: Card | None = None,
    ) -> Self:
        """With a `card`, the run takes the defaults of a GPU wherever it is planned."""
        empty = _without_weights(model, args, adapter)
        dtype = (args.model_init_kwargs or {}).get("dtype", "float32") if isinstance(model, str) else model.dtype
        dtype = (empty.config.dtype or "float32") if dtype in ("auto", None) else dtype
        size: float = (getattr(torch, dtype) if isinstance(dtype, str) else dtype).itemsize
        size = size if quantization is None else 0.6 if getattr(quantization, "load_in_4bit", False) else 1.1
        is_half, checkpoints = args._savings(on_any_gpu=card is not None)
        optim = str(getattr(args.optim, "value", args.optim))
        copies = {"sgd": 0, "adafactor": 0, "muon": 1}.get(optim, 0.5 if "8bit" in optim else 2)
        engine = "sleep" if args.vllm_mode == "colocate" and args.vllm_enable_sleep_mode else args.vllm_mode
        return cls(
            shape=Shape.of(empty),
            weight_bytes=size,
            optimiser_copies=copies,
            is_adapted=hasattr(empty, "peft_config"),
            is_half=is_half or size < 4,
            checkpoints=checkpoints,
            is_sharded=bool(args.shard_weights or args.fsdp),
            sorts_logits=Filters.of(args) != Filters() or bool(args.entropy_coef or args.use_adaptive_entropy),
            pass_tokens=args.max_tokens_per_pass,
            longest=encoder.max_prompt_tokens + args.max_completion_length,
            episodes=args.episodes_per_rollout,
            engine=engine if args.use_vllm else "none",
            engine_cards=args.vllm_tensor_parallel_size,
            engine_share=args.vllm_gpu_memory_utilization,
        )

    def parts(self, card: Card) -> dict[str, float]:
        """In bytes, on one card. Passes are as long as they may be."""
        shape, cards = self.shape, card.count_in_run
        shards, number = cards if self.is_sharded else 1, 2 if self.is_half else 4
        trained = shape.trained * (4 if self.is_adapted else self.weight_bytes)
        tokens = max(self.pass_tokens, self.longest)
        # Autocast keeps a copy of each weight that it has cast, if that is trained or needed for the backward pass.
        is_cast = self.is_half and self.weight_bytes == 4 and shards == 1 and not (self.is_adapted and self.checkpoints)
        layers = 1.5 if self.checkpoints else shape.layers
        gathered = 2 * shape.embedding + 2 * (shape.weights - shape.embedding) / shape.layers if shards > 1 else 0
        return {
            "weights": shape.weights * self.weight_bytes / shards,
            "optimiser": self.optimiser_copies * trained / shards,
            "gradients": trained / shards if shards > 1 or cards == 1 else 2 * trained,  # DDP's buckets are a copy
            "copies of weights": number * (shape.weights * is_cast + gathered)
            + shape.embedding * (number if self.is_adapted else 2 * self.weight_bytes),
            "activations": tokens * (4 * shape.kept + layers * shape.in_a_layer * (3 if self.is_half else 4) + tokens),
            "logits": min(CHUNK, tokens) * shape.vocabulary * 4 * (6 if self.sorts_logits else 3),
        }

    def sampling(self, card: Card) -> float:
        """What sampling takes beside weights and optimiser."""
        shape, number = self.shape, 2 if self.is_half else 4
        if self.engine in ("colocate", "sleep"):
            return self.share_for_engine(card) * card.size if card.is_gpu else 0
        if self.engine == "server":
            return 0
        cache = min(card.size / 4 if card.is_gpu else 4 * GIB, self.episodes * self.longest * shape.cached * number)
        is_copied = (self.is_sharded and card.count_in_run > 1) or (self.is_half and self.weight_bytes == 4)
        return cache + number * (shape.weights * is_copied + self.pass_tokens * shape.in_a_layer)

    def share_for_engine(self, card: Card) -> float:
        """What training leaves, up to the usual share, and never less than vLLM needs to start."""
        if self.engine_share is not None or not card.is_gpu:
            return self.engine_share or _USUAL_ENGINE_SHARE
        parts, shape = self.parts(card), self.shape
        busy = parts["weights"] + parts["optimiser"] if self.engine == "sleep" else sum(parts.values())
        least = 2 * (shape.weights + _LEAST_ENGINE_SEQUENCES * self.longest * shape.cached) / self.engine_cards
        left = min(_USUAL_ENGINE_SHARE * card.size, card.size - busy - 2 * _CONTEXT)
        return min(0.95, round(max(least + _ENGINE_WORK, left) / card.size + 0.004, 2))

    def peak(self, card: Card) -> float:
        parts, sampling = self.parts(card), self.sampling(card)
        training, lasting = sum(parts.values()), parts["weights"] + parts["optimiser"]
        return _CONTEXT + (training + sampling if self.engine == "colocate" else max(training, lasting + sampling))


def fit_to_device(job: Job, args: EnvRLConfig) -> None:
    """Settle vLLM's share. Refuse a run that cannot fit, and warn of one that may not."""
    card = this_card(args)
    args.vllm_gpu_memory_utilization, parts = job.share_for_engine(card), job.parts(card)
    if (lasting := parts["weights"] + parts["optimiser"]) > card.size:
        raise UsageError(
            f"The weights and the optimiser alone need {lasting / GIB:.1f} GiB, and {card.name} has "
            f"{card.size / GIB:.1f}. {_advice(job, card)}"
        )
    if card.is_gpu and job.peak(card) > card.size and args.process_index == 0:
        warnings.warn(
            f"This run may need {job.peak(card) / GIB:.1f} GiB, and {card.name} has {card.size / GIB:.1f}. "
            f"{_advice(job, card)}",
            stacklevel=3,
        )


def describe(job: Job, card: Card) -> str:
    sampler = (
        f"vLLM, at {job.share_for_engine(card):.2f} of the card" if job.engine in ("colocate", "sleep") else "sampling"
    )
    sampler += "" if job.engine == "colocate" else ", between updates"
    sizes = {**job.parts(card), sampler: job.sampling(card), "at most, with the runtime's own": job.peak(card)}
    rows = [(name, f"{size / GIB:6.1f}") for name, size in sizes.items()]
    verdict = "That fits." if job.peak(card) <= card.size else f"That may not fit. {_advice(job, card)}"
    return f"{table([('Memory, by estimate', '   GiB'), *rows])}\n{card.name} has {card.size / GIB:.1f} GiB. {verdict}"


def _advice(job: Job, card: Card) -> str:
    """Each change that would be enough. If none is, as many of them as it takes."""
    adapted = job.shape._replace(trained=int(_ADAPTED_SHARE * job.shape.weights))
    offers: list[tuple[str, bool, dict[str, Any]]] = [
        ("shard_weights", card.count_in_run > 1 and not job.is_sharded, {"is_sharded": True}),
        ("vllm_enable_sleep_mode", job.engine == "colocate", {"engine": "sleep"}),
        ("no vllm_gpu_memory_utilization", job.engine_share is not None and card.is_gpu, {"engine_share": None}),
        ("activation checkpointing", not job.checkpoints, {"checkpoints": True}),
        ("use_peft", not job.is_adapted, {"is_adapted": True, "shape": adapted}),
        (
            "use_peft and dtype=bfloat16",
            job.weight_bytes == 4,
            {"is_adapted": True, "shape": adapted, "weight_bytes": 2},
        ),
        (
            "max_tokens_per_pass=2048 and max_prompt_tokens=1536",
            max(job.pass_tokens, job.longest) > 2048,
            {"pass_tokens": 2048, "longest": 2048},
        ),
    ]
    changes = {name: change for name, applies, change in offers if applies}
    if enough := [name for name, change in changes.items() if replace(job, **change).peak(card) <= card.size]:
        return f"It would fit with {'; or with '.join(enough)}."
    taken: list[str] = []
    for name, change in changes.items():
        job, taken = replace(job, **change), [*(one for one in taken if one not in name), name]
        if job.peak(card) <= card.size:
            return f"It would fit with {', '.join(taken)}, all together."
    return "Choose a smaller model, or more or larger cards, with shard_weights."


def _without_weights(model: str | PreTrainedModel, args: EnvRLConfig, adapter: PeftConfig | None) -> PreTrainedModel:
    """The model as it will be trained, on the device that holds no data."""
    if not isinstance(model, str) and adapter is None:
        return model
    trusts, revision = args.trust_remote_code, (args.model_init_kwargs or {}).get("revision")
    config = load_config(model, trust_remote_code=trusts, revision=revision) if isinstance(model, str) else model.config
    architecture = getattr(transformers, (config.architectures or ["?"])[0], None)
    with torch.device("meta"), torch.random.fork_rng([]), warnings.catch_warnings(action="ignore"):
        config = copy.deepcopy(config)
        if architecture is None:
            empty = transformers.AutoModelForCausalLM.from_config(config, trust_remote_code=trusts)
        else:
            empty = architecture(config)
        if adapter is not None:
            from peft import get_peft_model

            empty = get_peft_model(
                empty,
                replace(adapter, init_lora_weights=True) if hasattr(adapter, "lora_alpha") else copy.copy(adapter),
            )
    freeze_unread(empty)
    return empty
