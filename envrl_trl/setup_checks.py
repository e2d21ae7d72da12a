"""Settle the trainer's arguments, and find what is wrong with them before a model is loaded."""

import copy
import json
import os
from collections.abc import Sequence
from dataclasses import fields
from typing import Any

from trl import GRPOConfig

from envrl_trl.config import EnvRLConfig
from envrl_trl.config_checks import HONOURED
from envrl_trl.encoding import context_length, load_config, load_tokenizer
from envrl_trl.heads import DynamicsHead, InverseDynamicsHead, StatePredictionHead
from gymverse_envs import Prompt, UsageError
from gymverse_envs.agents.prompt import describe_prompt
from gymverse_envs.agents.sources import Source
from gymverse_envs.core.errors import require_extra

_OPTIMISATION = """
    seed data_seed learning_rate lr_scheduler_type lr_scheduler_kwargs warmup_steps optim optim_args weight_decay
    adam_beta1 adam_beta2 adam_epsilon max_grad_norm bf16 fp16
""".split()
# These change what is logged, where the work is done, or the rounding. An option counts by its beginning.
_FREE_ON_RESUME = (
    *("eval_", "log_", "overwrite_", "vllm_", "use_vllm", "model_init_kwargs", "trust_remote_code"),
    *("max_tokens_per_pass", "pack_prefixes", "shard_weights", "num_rollouts"),
)


def own_copy(args: Any, has_eval_envs: bool) -> EnvRLConfig:
    """The options as TRL's constructor and Transformers' loop must see them. The caller's stay as they are."""
    if not isinstance(args, EnvRLConfig):
        raise UsageError(f"args must be an EnvRLConfig, not {type(args).__name__}.")
    if args.use_vllm:
        require_extra("vllm", "use_vllm", "vllm")
    args = copy.copy(args)
    args._n_gpu = min(args.n_gpu, 1)  # or one process on several GPUs would use DataParallel, which cannot split a tree
    if args.device.type == "cpu" and (args.fsdp or os.environ.get("ACCELERATE_USE_FSDP", "").lower() == "true"):
        args.shard_weights, args.fsdp_plugin_args = True, None  # Accelerate would run DDP without a word
    args._settle_evaluation(has_eval_envs)
    args.max_steps = args.num_rollouts
    # This many episodes are played at once. TRL sizes vLLM's batch as the product of the first two.
    args.per_device_train_batch_size = 1
    args.steps_per_generation = args.generation_batch_size = max(args.episodes_per_rollout, args.eval_episodes)
    if callable(args.advantage):  # the options are pickled into checkpoints and sent to loggers
        args.advantage = getattr(args.advantage, "__name__", "custom")
    return args


def tokenizer_and_context(model: Any, processing_class: Any, args: EnvRLConfig) -> tuple[Any, int | None]:
    options = {"trust_remote_code": args.trust_remote_code, "revision": (args.model_init_kwargs or {}).get("revision")}
    if not isinstance(model, str) and args.model_init_kwargs:
        raise UsageError("model_init_kwargs has no effect on a model that is already loaded. Leave it out.")
    name = model if isinstance(model, str) else model.name_or_path
    if not name and args.use_vllm and args.vllm_mode == "colocate":
        raise UsageError("vLLM starts from a model's files, and this model has none. Save it, and pass the folder.")
    if not name and processing_class is None:
        raise UsageError("This model has no name to find its tokenizer by. Pass the tokenizer as processing_class.")
    tokenizer = load_tokenizer(name, **options) if processing_class is None else processing_class
    tokenizer = getattr(tokenizer, "tokenizer", tokenizer)
    config = load_config(model, **options) if isinstance(model, str) else model.config
    limits = [context_length(config), args.vllm_max_model_length if args.use_vllm else None]
    return tokenizer, min(filter(None, limits), default=None)


def settle_prompt(prompt: Prompt | None, args: EnvRLConfig) -> Prompt:
    """A setting may come from the prompt or from the options, but not differently from both."""
    if not isinstance(prompt, Prompt | None):
        raise UsageError(f"prompt must be an instance of Prompt, not {prompt!r}.")
    prompt = copy.copy(prompt or Prompt())
    for name in ("history_length", "max_prompt_tokens", "chat_template_kwargs"):
        own, option = getattr(prompt, name), getattr(args, name)
        if own in (None, {}):
            setattr(prompt, name, own if option is None else option)
        elif option not in (own, getattr(EnvRLConfig, name)):
            raise UsageError(f"The prompt has {name}={own!r} and args has {option!r}. Set it in one place.")
    return prompt


def all_heads(extra: Sequence[DynamicsHead], args: EnvRLConfig) -> list[DynamicsHead]:
    heads = [StatePredictionHead(args.sp_coef), InverseDynamicsHead(args.id_coef)]
    for head in extra:
        if not (isinstance(head, DynamicsHead) and isinstance(getattr(head, "name", None), str)):
            raise UsageError(f"Each of heads must be an instance of a DynamicsHead with a name, not {head!r}.")
        if any(head.name == other.name and other.coef for other in heads):
            raise UsageError(
                f"Two heads are named {head.name}. Rename yours, or switch the other off with a coef of 0."
            )
        heads = [*(other for other in heads if other.name != head.name), head]
    return heads


def run_settings(
    args: EnvRLConfig, sources: Sequence[Source], prompt: Prompt, heads: Sequence[DynamicsHead], model: Any
) -> dict[str, Any]:
    """All that a resumed run must have in common with its checkpoint."""
    own = {item.name for item in fields(EnvRLConfig)} - {item.name for item in fields(GRPOConfig)}
    names = [name for name in sorted({*own, *HONOURED, *_OPTIMISATION}) if not name.startswith(_FREE_ON_RESUME)]
    decays = args.dynamics_schedule != "constant" and any(head.coef for head in heads)
    has_schedule = decays or args.lr_scheduler_type != "constant"
    adapters = getattr(model, "peft_config", {})
    settings = {
        "envs": [source.name for source in sources],
        **{name: getattr(args, name) for name in names},
        "num_rollouts (the length of the schedules)": args.num_rollouts if has_schedule else None,
        "entries": {
            source.name: {"weight": source.weight, "kwargs": source.env_args, "raw_replies": source.raw_replies}
            for source in sources
        },
        "prompt": describe_prompt(prompt),
        "heads": {head.name: head.coef for head in heads},
        "adapters": {name: config.to_dict() | {"peft_version": None} for name, config in adapters.items()},
    }
    return json.loads(
        json.dumps(settings, default=lambda value: sorted(value) if isinstance(value, set) else str(value))
    )
