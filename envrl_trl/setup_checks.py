"""Settle the trainer's arguments, and find what is wrong with them before a model is loaded."""

import copy
from collections.abc import Sequence
from typing import Any

from envrl_trl.config import EnvRLConfig
from envrl_trl.encoding import context_length, load_config, load_tokenizer
from envrl_trl.heads import DynamicsHead, InverseDynamicsHead, StatePredictionHead
from gymverse_envs import Prompt, UsageError
from gymverse_envs.core.errors import require_extra


def own_copy(args: Any, has_eval_envs: bool) -> EnvRLConfig:
    """The options as TRL's constructor and Transformers' loop must see them. The caller's stay as they are."""
    if not isinstance(args, EnvRLConfig):
        raise UsageError(f"args must be an EnvRLConfig, not {type(args).__name__}.")
    if args.use_vllm:
        require_extra("vllm", "use_vllm", "vllm")
    if args.world_size > 1:
        raise UsageError("EnvRLTrainer runs on one process. Launch it with one, as in --num_processes 1.")
    args = copy.copy(args)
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
