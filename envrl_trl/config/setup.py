"""Settle the trainer's arguments, and find what is wrong with them before a model is loaded."""

import copy
import os
import warnings
from collections.abc import Iterable, Sequence
from typing import Any

from transformers import PreTrainedModel, PreTrainedTokenizerBase

from envrl_trl.algorithms.heads import DynamicsHead, InverseDynamicsHead, StatePredictionHead
from envrl_trl.config.options import EnvRLConfig
from envrl_trl.inference import scratch
from envrl_trl.inference.loading import (
    NO_HUB_KERNELS,
    context_length,
    load_config,
    load_tokenizer,
    require_language_model,
)
from gymverse_envs import Prompt, UsageError
from gymverse_envs.rollout import Entry, EnvPool, changed, load_entries, names_layout

_SPREADING = ("auto", "balanced", "balanced_low_0", "sequential")
_MOST_EVALUATED_AT_ONCE = 1024
_PROMPT_OPTIONS = {
    "layout": "prompt_layout",
    "tools": "use_tools",
    **{
        name: name
        for name in (
            "reasoning",
            "reply_format",
            "list_actions",
            "history_length",
            "max_prompt_tokens",
            "chat_template_kwargs",
        )
    },
}


def own_copy(args: EnvRLConfig, has_eval_envs: bool) -> EnvRLConfig:
    """The options as TRL's constructor and Transformers' loop must see them. The caller's stay as they are."""
    if args.reasoning and args.warm_start_episodes:
        warnings.warn("Solvers write no thoughts, so a warm start teaches the model to act without one.", stacklevel=3)
    args = copy.copy(args)
    args._n_gpu = min(args.n_gpu, 1)  # or one process on several GPUs would use DataParallel, which cannot split a tree
    if args.device.type == "cpu" and (args.fsdp or os.environ.get("ACCELERATE_USE_FSDP", "").lower() == "true"):
        args.shard_weights, args.fsdp_plugin_args = True, None  # Accelerate would run DDP without a word
    args._settle_evaluation(has_eval_envs)
    args.max_steps = args.num_rollouts or 1  # the first step holds the warm start, with its evaluations
    args._evaluates = args.eval_on_start or args.eval_strategy != "no"
    if not args.num_rollouts:
        args.eval_on_start |= args._evaluates and not args.warm_start_episodes
        args.eval_strategy = "no"
    # This many episodes are played at once. TRL sizes vLLM's batch as the product of the first two.
    args.per_device_train_batch_size = 1
    args.steps_per_generation = args.generation_batch_size = max(
        args.episodes_per_rollout, min(args.eval_episodes, _MOST_EVALUATED_AT_ONCE)
    )
    if callable(args.advantage):  # the options are pickled into checkpoints and sent to loggers
        args.advantage = getattr(args.advantage, "__name__", "custom")
    return args


def evaluation_entries(
    envs: Sequence[Entry],
    trained: list[list[EnvPool]],
    eval_envs: Entry | Iterable[Entry] | None,
    loading: dict[str, Any],
) -> list[list[EnvPool]]:
    """Without `eval_envs`, those of training, where a benchmark's held-out tasks take the place of its others."""
    if eval_envs:
        return load_entries(eval_envs, **loading, purpose="evaluation")
    return [
        load_entries([entry], **loading, purpose="validation")[0] if pools[0].is_benchmark else pools
        for entry, pools in zip(envs, trained, strict=True)
    ]


def model_and_tokenizer(
    model: str | PreTrainedModel,
    processing_class: PreTrainedTokenizerBase | None,
    pools: Sequence[EnvPool],
    args: EnvRLConfig,
) -> tuple[Any, Any, int | None]:
    """The model as TRL is to get it, the tokenizer, and the length of the context. No weights are loaded."""
    if isinstance(model, str) and model.lower().startswith(scratch.PREFIX):
        if processing_class is not None:
            raise UsageError(f"{model} makes a tokenizer of its own. Leave out processing_class.")
        model, processing_class = scratch.make_scratch_model(pools, args.seed, **scratch.read_shape(model))
        args.model_init_kwargs = None  # the command line always gives some
    options = {"trust_remote_code": args.trust_remote_code, "revision": (args.model_init_kwargs or {}).get("revision")}
    if not isinstance(model, str) and args.model_init_kwargs:
        raise UsageError("model_init_kwargs has no effect on a model that is already loaded. Leave it out.")
    name = model if isinstance(model, str) else model.name_or_path
    if not name and args.use_vllm and args.vllm_mode == "colocate":
        raise UsageError("vLLM starts from a model's files, and this model has none. Save it, and pass the folder.")
    if not name and processing_class is None:
        raise UsageError("This model has no name to find its tokenizer by. Pass the tokenizer as processing_class.")
    config = load_config(model, **options) if isinstance(model, str) else model.config
    require_language_model(config, name)
    tokenizer = load_tokenizer(name, **options) if processing_class is None else processing_class
    tokenizer = getattr(tokenizer, "tokenizer", tokenizer)
    if isinstance(model, str):
        # TRL would spread the model over all GPUs that one process sees, and a tree cannot be split so.
        args.model_init_kwargs = {"device_map": None} | NO_HUB_KERNELS | (args.model_init_kwargs or {})
    spread = args.model_init_kwargs["device_map"] if isinstance(model, str) else getattr(model, "hf_device_map", None)
    if spread in _SPREADING or (isinstance(spread, dict) and len(set(spread.values())) > 1):
        raise UsageError(
            "A model that device_map spreads over devices cannot be trained. Leave device_map out. For several GPUs, "
            "start a process for each with `accelerate launch`, and set shard_weights."
        )
    limits = [context_length(config), args.vllm_max_model_length if args.use_vllm else None]
    return model, tokenizer, min(filter(None, limits), default=None)


def settle_prompt(prompt: Prompt | None, args: EnvRLConfig) -> Prompt:
    """A setting may come from the prompt or from the options, but not differently from both."""
    if not isinstance(prompt, Prompt | None):
        raise UsageError(f"prompt must be an instance of Prompt, not {prompt!r}.")
    usual, settings = Prompt(), {}
    prompt = prompt or usual
    for name, option in _PROMPT_OPTIONS.items():
        own, given = getattr(prompt, name), getattr(args, option)
        if not (names_layout(prompt) if name == "layout" else own != getattr(usual, name)):
            settings[name] = given
        elif given not in (own, getattr(EnvRLConfig, option)):
            raise UsageError(f"The prompt has {name}={own!r} and args has {option}={given!r}. Set it in one place.")
    return changed(prompt, **settings)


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
