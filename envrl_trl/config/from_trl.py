"""Read a `GRPOConfig` as the `EnvRLConfig` that trains alike: the same batches, lengths, advantages and loss."""

import math
from dataclasses import fields
from typing import Any

from trl import GRPOConfig

from envrl_trl.config.options import EnvRLConfig
from gymverse_envs import TaskSet, UsageError

_TRANSLATED = """
    per_device_train_batch_size gradient_accumulation_steps generation_batch_size steps_per_generation max_steps
    num_train_epochs per_device_eval_batch_size num_generations_eval max_tool_calling_iterations
""".split()
_WITHOUT_EFFECT_ON_LEARNING = """
    log_completions log_multimodal num_completions_to_print log_unique_prompts pad_to_multiple_of cache_implementation
    ds3_gather_for_generation use_transformers_continuous_batching transformers_continuous_batching_config
    use_transformers_paged
""".split()
_AS_IN_TRL: dict[str, Any] = {
    **{"advantage": "grpo", "advantage_convention": "trl", "invalid_action_penalty": 0.0, "require_signal": False},
    **{"replace_groups": False, "step_timeout": math.inf},
}
_ROOM_FOR_TEMPLATE = 1024


def episodes_per_rollout(args: GRPOConfig) -> int:
    """Batches that are generated from the same weights are one rollout."""
    return args.generation_batch_size * max(1, args.gradient_accumulation_steps // args.steps_per_generation)


def rollouts_for(args: GRPOConfig, steps: float) -> int:
    """TRL counts optimiser steps, of which a rollout may have several."""
    return math.ceil(steps / (_updates(args) * args.num_iterations))


def as_our_config(args: GRPOConfig, trained: TaskSet, evaluated: list[TaskSet]) -> EnvRLConfig:
    sizes = sorted((args.steps_per_generation, args.gradient_accumulation_steps))
    if sizes[1] % sizes[0]:
        raise UsageError("One of steps_per_generation and gradient_accumulation_steps must be a multiple of the other.")
    left_out = {*_TRANSLATED, *_WITHOUT_EFFECT_ON_LEARNING}
    options: dict[str, Any] = {
        item.name: getattr(args, item.name) for item in fields(GRPOConfig) if item.init and item.name not in left_out
    }
    episodes = episodes_per_rollout(args)
    epoch = max(1, len(trained.rows) * args.num_generations // episodes)
    for name in ("logging", "save", "eval", "warmup"):
        if options.get(f"{name}_strategy") == "epoch":
            options |= {f"{name}_strategy": "steps", f"{name}_steps": epoch}
        elif (options[f"{name}_steps"] or 0) >= 1:  # a smaller number is a share of the run
            options[f"{name}_steps"] = rollouts_for(args, options[f"{name}_steps"])
    longest = max(one.longest_prompt + len(str(one.schemas)) for one in (trained, *evaluated))
    longest += _ROOM_FOR_TEMPLATE + bool(trained.tools) * (args.max_completion_length or 0)
    return EnvRLConfig(
        **options | _AS_IN_TRL,
        num_rollouts=rollouts_for(args, args.max_steps)
        if args.max_steps > 0
        else math.ceil(args.num_train_epochs * epoch),
        episodes_per_rollout=episodes,
        updates_per_rollout=_updates(args),
        max_prompt_tokens=max(longest, EnvRLConfig.max_prompt_tokens),
        eval_temperature=args.temperature,
        eval_episodes=max((len(one.rows) for one in evaluated), default=EnvRLConfig.eval_episodes),
        overwrite_output_dir=getattr(args, "overwrite_output_dir", False),
    )


def _updates(args: GRPOConfig) -> int:
    return max(1, args.steps_per_generation // args.gradient_accumulation_steps)
