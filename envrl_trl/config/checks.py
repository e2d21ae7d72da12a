"""Checks of the trainer's options, made before any long work."""

import math
from dataclasses import fields
from typing import TYPE_CHECKING, Any

from transformers import TrainingArguments
from trl import GRPOConfig

from envrl_trl.algorithms.heads import SCHEDULES
from gymverse_envs import UsageError
from gymverse_envs.core import check_choice, check_count, check_level, check_timeout
from gymverse_envs.evaluation import check_levels
from gymverse_envs.rollout import LAYOUTS

if TYPE_CHECKING:
    from envrl_trl.config import EnvRLConfig

HONOURED = frozenset(
    """
    model_init_kwargs trust_remote_code disable_dropout num_generations max_completion_length temperature top_p top_k
    min_p entropy_coef use_adaptive_entropy entropy_coef_min entropy_coef_max entropy_coef_delta entropy_target
    top_entropy_quantile router_aux_loss_coef chat_template_kwargs beta use_bias_correction_kl num_iterations epsilon
    epsilon_high delta scale_rewards loss_type sapo_temperature_neg sapo_temperature_pos mask_truncated_completions
    use_vllm vllm_mode vllm_model_impl vllm_enable_sleep_mode vllm_server_base_url vllm_server_host vllm_server_port
    vllm_server_timeout vllm_group_port vllm_gpu_memory_utilization vllm_max_model_length vllm_tensor_parallel_size
    vllm_importance_sampling_correction vllm_importance_sampling_mode vllm_importance_sampling_clip_max
    vllm_importance_sampling_clip_min shuffle_dataset reward_weights
    """.split()
)
"""Of the options that GRPOConfig adds to TrainingArguments, those that take effect. The others are refused."""

_UNKNOWN_TO_THE_LOSS = "The loss must know how replies were sampled. Use temperature, top_p, top_k or min_p."
_ADVICE = {
    "per_device_train_batch_size": "Use max_tokens_per_pass for memory, and updates_per_rollout for the batch.",
    "gradient_accumulation_steps": "Passes accumulate by themselves; use updates_per_rollout or steps_per_update.",
    "auto_find_batch_size": "Use max_tokens_per_pass.",
    "per_device_eval_batch_size": "Use eval_episodes.",
    "num_generations_eval": "Use eval_episodes.",
    "generation_batch_size": "Use episodes_per_rollout.",
    "steps_per_generation": "Use updates_per_rollout.",
    "max_steps": "Use num_rollouts.",
    "num_train_epochs": "Use num_rollouts, and num_iterations for passes over each.",
    "log_completions": "Use log_episodes.",
    "max_tool_calling_iterations": "Use max_turns.",
    "label_smoothing_factor": "",
    "neftune_noise_alpha": "",
    "include_num_input_tokens_seen": "The tokens/ metrics count tokens.",
    "enable_jit_checkpoint": "A checkpoint is exact only at a rollout's end; use save_steps.",
    **dict.fromkeys(("repetition_penalty", "generation_kwargs"), _UNKNOWN_TO_THE_LOSS),
    **dict.fromkeys(("deepspeed", "parallelism_config"), "Use shard_weights."),
}

CHOICES = {
    "prompt_layout": (*LAYOUTS, None),
    "advantage_convention": ("formula", "verl-agent", "trl"),
    "penalize": ("refused", "malformed"),
    "dynamics_schedule": tuple(SCHEDULES),
    "curriculum_metric": ("success", "return"),
    "loss_type": ("dapo", "bnpo", "grpo", "dr_grpo", "cispo", "sapo"),
    "scale_rewards": ("group", "batch", "none", True, False),
    "eval_strategy": ("steps", "epoch", "no", None),
    "vllm_mode": ("colocate", "server"),
    "vllm_importance_sampling_mode": ("token_truncate", "token_mask", "sequence_truncate", "sequence_mask"),
}
_COUNTS_FROM = {
    0: ("num_rollouts", "warm_start_episodes", "history_length"),
    -1: ("top_k",),
    1: (
        *("episodes_per_rollout", "num_generations", "envs_per_rollout", "updates_per_rollout"),
        *("steps_per_update", "max_tokens_per_pass", "max_prompt_tokens", "max_completion_length", "max_turns"),
        *("curriculum_patience", "warm_start_batch_size", "eval_episodes", "log_episodes_limit", "num_iterations"),
        *("warm_start_save_steps", "curriculum_window", "max_complexity"),
    ),
}
_NUMBERS = (
    ("from 0 to 1", lambda value: 0 <= value <= 1, ("gamma", "dynamics_fraction", "gigpo_similarity", "min_p")),
    (
        "above 0 and at most 1",
        lambda value: 0 < value <= 1,
        ("top_p", "top_entropy_quantile", "vllm_gpu_memory_utilization"),
    ),
    ("from 0 to 0.5", lambda value: 0 <= value <= 0.5, ("warm_start_mistakes",)),
    ("above 0", lambda value: value > 0, ("temperature", "reward_scale", "warm_start_learning_rate", "delta")),
    (
        "of 0 or more",
        lambda value: value >= 0,
        (
            *("sp_coef", "id_coef", "invalid_action_penalty", "step_advantage_weight", "eval_temperature"),
            *("dynamics_limit", "beta", "epsilon", "epsilon_high", "learning_rate"),
            *("entropy_coef", "entropy_coef_min", "entropy_coef_max", "entropy_coef_delta", "router_aux_loss_coef"),
        ),
    ),
    ("that is finite", lambda value: True, ("curriculum_up", "curriculum_down")),
)


def unsupported_options() -> dict[str, Any]:
    """Each option that may not be changed, with its default."""
    general = {item.name for item in fields(TrainingArguments)}
    return {
        item.name: item.default
        for item in fields(GRPOConfig)
        if item.name in _ADVICE or item.name not in general | HONOURED
    }


def refuse_unsupported(config: "EnvRLConfig") -> None:
    for name, default in unsupported_options().items():
        value = getattr(config, name)
        if value != default and (value or default not in (None, "no")):  # False and "" also mean "off"
            advice = _ADVICE.get(name) or "Leave it out."
            raise UsageError(f"EnvRLTrainer does not support {name}={value!r}. {advice}")


def check_options(config: "EnvRLConfig") -> None:
    defaults = {item.name: item.default for item in fields(config)}

    def given(names: tuple[str, ...]) -> list[tuple[str, Any]]:
        values = [(name, getattr(config, name)) for name in names]
        return [(name, value) for name, value in values if value is not None or defaults[name] is not None]

    for name, choices in CHOICES.items():
        check_choice(name, getattr(config, name), choices)
    if not callable(config.advantage):
        check_choice("advantage", config.advantage, ("grpo", "gigpo", "perpo"))
    for least, names in _COUNTS_FROM.items():
        for name, value in given(names):
            setattr(config, name, check_count(name, value, least))
    for wording, allows, names in _NUMBERS:
        for name, value in given(names):
            if isinstance(value, bool) or not (
                isinstance(value, int | float) and math.isfinite(value) and allows(value)
            ):
                raise UsageError(f"{name} must be a number {wording}, not {value!r}.")
    config.step_timeout = check_timeout(config.step_timeout)
    config.eval_complexity = check_levels(config.eval_complexity, "eval_complexity")
    _check_combinations(config, defaults)


def _check_combinations(config: "EnvRLConfig", defaults: dict[str, Any]) -> None:
    if check_level(config.min_complexity, "min_complexity") > (config.max_complexity or math.inf):
        raise UsageError("min_complexity must not be above max_complexity.")
    if config.curriculum_down >= config.curriculum_up:
        raise UsageError("curriculum_down must be below curriculum_up.")
    if spare := config.episodes_per_rollout % config.num_generations:
        raise UsageError(
            f"episodes_per_rollout ({config.episodes_per_rollout}) must be a multiple of num_generations "
            f"({config.num_generations}), such as {config.episodes_per_rollout - spare + config.num_generations}."
        )
    if config.num_generations == 1 and config.advantage in ("grpo", "gigpo"):
        raise UsageError(f"{config.advantage} compares a group's episodes. Set num_generations above 1, or use perpo.")
    if config.steps_per_update is not None and config.updates_per_rollout != defaults["updates_per_rollout"]:
        raise UsageError("Give updates_per_rollout or steps_per_update, not both.")
    if config.gigpo_similarity is not None and config.advantage != "gigpo":
        raise UsageError('gigpo_similarity has an effect only with advantage="gigpo". Set that, or leave it out.')
    if callable(config.advantage):
        for name in ("advantage_convention", "reward_scale"):
            if getattr(config, name) != defaults[name]:
                raise UsageError(f"{name} has no effect on your own advantage function. Apply it there.")
