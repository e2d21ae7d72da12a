"""The settings that shape a run, which a resumed run must share with its checkpoint."""

import json
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from transformers import PreTrainedModel
from trl import GRPOConfig

from envrl_trl.algorithms.heads import DynamicsHead
from envrl_trl.config import EnvRLConfig
from envrl_trl.config.checks import HONOURED
from gymverse_envs import Prompt, TaskSet, UsageError
from gymverse_envs.core import first_difference, hidden
from gymverse_envs.rollout import EnvPool, describe_prompt, names_layout

_OPTIMISATION = """
    seed data_seed learning_rate lr_scheduler_type lr_scheduler_kwargs warmup_steps optim optim_args weight_decay
    adam_beta1 adam_beta2 adam_epsilon max_grad_norm bf16 fp16
""".split()
# These change what is logged, where the work is done, or the rounding. An option counts by its beginning.
_FREE_ON_RESUME = (
    *("eval_", "log_", "overwrite_", "vllm_", "use_vllm", "model_init_kwargs", "trust_remote_code"),
    *("max_tokens_per_pass", "pack_prefixes", "shard_weights", "num_rollouts", "step_timeout", "warm_start_save"),
    *("prompt_layout", "use_tools", "reasoning", "list_actions", "reply_format"),  # the prompt holds these
)


def run_settings(
    args: EnvRLConfig, pools: Sequence[EnvPool], prompt: Prompt, heads: Sequence[DynamicsHead], model: PreTrainedModel
) -> dict[str, Any]:
    """All that a resumed run must have in common with its checkpoint."""
    own = {item.name for item in fields(EnvRLConfig)} - {item.name for item in fields(GRPOConfig)}
    names = [name for name in sorted({*own, *HONOURED, *_OPTIMISATION}) if not name.startswith(_FREE_ON_RESUME)]
    decays = args.dynamics_schedule != "constant" and any(head.coef for head in heads)
    has_schedule = decays or args.lr_scheduler_type != "constant"
    adapters = getattr(model, "peft_config", {})
    settings = {
        "envs": [pool.name for pool in pools],
        **{name: getattr(args, name) for name in names},
        "num_rollouts (the length of the schedules)": args.num_rollouts if has_schedule else None,
        "router_aux_loss_coef": router_coef(args, model),
        "imitation alone": not args.num_rollouts,
        "entries": {
            pool.name: {"weight": pool.weight, "kwargs": pool.env_args, "raw_replies": pool.raw_replies}
            | (_task_set_settings(pool.task_set) if pool.task_set else {})
            for pool in pools
        },
        "prompt": describe_prompt(prompt),
        "heads": {head.name: head.coef for head in heads},
        "adapters": {name: config.to_dict() | {"peft_version": None} for name, config in adapters.items()},
    }
    return hidden(
        json.loads(json.dumps(settings, default=lambda value: sorted(value) if isinstance(value, set) else str(value)))
    )


def _task_set_settings(tasks: TaskSet) -> dict[str, Any]:
    rewards = [[function.name, function.weight] for function in tasks.rewards]
    limits = {"chat": tasks.chat, "max_turns": tasks.max_turns, "max_tokens": tasks.max_tokens}
    return {"rows (their digest)": tasks.digest, "reward_funcs": rewards, "tools": tasks.schemas, **limits}


def router_coef(args: EnvRLConfig, model: PreTrainedModel) -> float:
    """The weight of a mixture of experts' balancing loss: the one that is given, or else the model's own."""
    config = model.config.get_text_config()
    own = (
        getattr(config, "router_aux_loss_coef", 0.0) if args.router_aux_loss_coef is None else args.router_aux_loss_coef
    )
    return own if hasattr(config, "output_router_logits") else 0.0


def keep_former_defaults(args: EnvRLConfig, prompt: Prompt, former: Mapping[str, Any]) -> bool:
    """Options that are left at a default which has changed since a run began get the run's values. True if any did."""
    kept = {name: value for name, value in former.items() if getattr(args, name) == getattr(EnvRLConfig, name) != value}
    if names_layout(prompt) or prompt.layout == kept.get("prompt_layout"):
        kept.pop("prompt_layout", None)
    for name, value in kept.items():
        setattr(args, name, value)
    if kept and args.process_index == 0:
        listed = ", ".join(f"{name}={value!r}" for name, value in kept.items())
        warnings.warn(f"This run began under other defaults, and goes on with its own: {listed}.", stacklevel=2)
    return bool(kept)


def require_same(checkpoint: Path, stored: dict[str, Any], settings: dict[str, Any]) -> None:
    if found := first_difference(stored, settings):
        raise UsageError(
            f"{checkpoint} was trained with {found}. "
            "Resume with the same settings, or start a new run with the checkpoint as its model."
        )
