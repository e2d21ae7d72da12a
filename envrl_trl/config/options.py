"""The trainer's options."""

import os
from dataclasses import dataclass, field, fields
from typing import Any, Self

import torch
from trl import GRPOConfig

from envrl_trl.config.checks import check_options, refuse_unsupported
from gymverse_envs.core.deadlines import DEFAULT_STEP_TIMEOUT
from gymverse_envs.core.errors import suggestion
from gymverse_envs.core.redaction import hidden

_EVAL_STEPS = 10
_CHECKPOINTING = ("activation_checkpointing", "gradient_checkpointing")


def _option(default: Any, meaning: str) -> Any:
    return field(default=default, metadata={"help": meaning})


@dataclass
class EnvRLConfig(GRPOConfig):
    """Options of `EnvRLTrainer`. One step is one rollout, so schedules, logging, saving and evaluation count those.

    An inherited option that would have no effect is refused by name.
    """

    num_rollouts: int = _option(150, "Length of the run. With 0, there is only the warm start.")
    episodes_per_rollout: int = _option(128, "Episodes in a rollout; a multiple of num_generations.")
    num_generations: int = _option(8, "Episodes in a group, which shares environment, level and seed.")
    envs_per_rollout: int = _option(4, "The most environments in one rollout; the others wait their turn.")
    updates_per_rollout: int = _option(4, "Optimiser steps for each iteration over a rollout.")
    steps_per_update: int | None = _option(None, "The most turns in one update; replaces updates_per_rollout.")
    max_tokens_per_pass: int = _option(4096, "Bounds memory. A longer row runs alone.")
    pack_prefixes: bool = _option(True, "Compute the tokens that rows share once. False is row by row.")
    shard_weights: bool = _option(False, "Spread weights, gradients and optimiser over the processes, with FSDP2.")

    # The command line can only give a name. In Python this may also be a function of a rollout's episodes.
    advantage: str = _option("perpo", "grpo, gigpo or perpo.")
    advantage_convention: str = _option("formula", "formula, or verl-agent or trl to follow that code base.")
    gigpo_similarity: float | None = _option(None, "Observations at least this similar, from 0 to 1, are one state.")
    reward_scale: float = _option(1.0, "Multiplies rewards before advantages are taken.")
    gamma: float = _option(0.9, "Discount of later rewards.")
    step_advantage_weight: float = _option(1.0, "Weight of GiGPO's step term.")
    invalid_action_penalty: float = _option(0.1, "Subtracted from the advantage of each invalid step.")
    penalize: str = _option("refused", "refused: each reply that is not carried out. malformed: those out of format.")
    require_signal: bool = _option(True, "Leave out groups that teach nothing, and spare winless ones the penalty.")
    replace_groups: bool = _option(True, "Where most of an environment's groups are left out, play as many again.")

    sp_coef: float = _option(0.0, "Weight of the state-prediction loss; 0 switches the head off.")
    id_coef: float = _option(0.0, "Weight of the inverse-dynamics loss; 0 switches the head off.")
    dynamics_limit: float = _option(0.05, "A head's weight is held to this over its loss; 0 lifts the limit.")
    dynamics_schedule: str = _option("cosine", "How the heads' weights decay: cosine, linear or constant.")
    dynamics_fraction: float = _option(1.0, "Share of transitions that feed the heads.")
    dynamics_placebo: bool = _option(False, "Shuffle the heads' targets, as a control that teaches no dynamics.")

    prompt_layout: str | None = _option(None, "chat or window. By default chat, unless history_length is given.")
    use_tools: bool = _option(False, "Offer the environment's commands as tools; a call is the action.")
    reasoning: bool = _option(False, "Ask for a thought before each action.")
    reply_format: str | None = _option(None, "The sentence that says how to reply; by default it asks for action tags.")
    list_actions: bool = _option(True, "Show the possible actions on each turn, where the environment gives them.")
    history_length: int | None = _option(None, "Past observation-action pairs in a window; by default all that fit.")
    max_prompt_tokens: int = _option(4096, "The most tokens in a prompt. The oldest turns are dropped to fit.")
    max_completion_length: int = _option(512, "The most tokens in one reply.")
    max_turns: int | None = _option(None, "Ends every episode after this many turns at the latest.")
    step_timeout: float = _option(DEFAULT_STEP_TIMEOUT, "The most seconds that a reset or step may take.")
    raw_replies: bool = _option(False, "Hand other people's environments the whole reply, tags and all.")

    curriculum: bool = _option(True, "Move each environment's level with the policy's results.")
    curriculum_up: float = _option(0.8, "The level rises at or above this score.")
    curriculum_down: float = _option(0.1, "The level falls at or below this score.")
    curriculum_patience: int = _option(1, "Rollouts in a row that it takes to move a level.")
    curriculum_window: int = _option(4, "Levels in play: the current one and those just under it.")
    curriculum_metric: str = _option("success", "The score: success or return.")
    min_complexity: int = _option(1, "The lowest level, and the first.")
    max_complexity: int | None = _option(None, "The highest level; by default each environment's own top.")

    warm_start_episodes: int = _option(0, "Solver episodes to imitate before RL.")
    warm_start_batch_size: int = _option(8, "Solver episodes in one optimiser step.")
    warm_start_learning_rate: float = _option(2e-5, "The warm start's first rate, which falls linearly to 0.")
    warm_start_mistakes: float = _option(0.1, "Share of turns on which a wrong move is played, and not imitated.")
    warm_start_save_steps: int = _option(200, "Save checkpoint-0 every this many steps of the warm start.")
    warm_start_heads: bool = _option(True, "Train the dynamics heads, where they are on, on the solver's episodes too.")

    eval_strategy: str | None = _option(None, "steps or no. By default steps if eval_envs or eval_steps is given.")
    eval_episodes: int = _option(64, "Episodes for each evaluated entry and level.")
    eval_temperature: float = _option(0.6, "Sampling temperature in evaluation; 0 is greedy.")
    eval_complexity: list[int] | None = field(default=None, metadata={"help": "Levels; by default the first."})

    log_episodes: bool = _option(True, "Write episode files under output_dir/episodes.")
    log_episodes_limit: int | None = _option(None, "Keep the episode files of only this many rollouts, the latest.")
    overwrite_output_dir: bool = _option(False, "Delete an earlier run that output_dir holds.")

    # Inherited options whose defaults do not fit.
    lr_scheduler_type: str = _option("constant", "The schedule of the learning rate, over rollouts.")
    logging_steps: float = _option(1, "Log every this many rollouts.")
    save_steps: float = _option(10, "Save a checkpoint every this many rollouts.")
    disable_dropout: bool = _option(True, "Switch dropout off, so that the policy is trained as it was sampled.")
    ddp_find_unused_parameters: bool | None = _option(False, "Set it if some weights take no part in a pass.")
    vllm_gpu_memory_utilization: float | None = _option(
        None, "vLLM's share of a card; by default what training leaves."
    )
    vllm_server_host: str = _option("127.0.0.1", "Host of the vLLM server.")
    vllm_importance_sampling_mode: str = _option(
        "token_truncate", "token_truncate, token_mask, sequence_truncate or sequence_mask."
    )

    def __new__(cls, *_: Any, **options: Any) -> Self:
        known = [item.name for item in fields(cls)]
        for name in options.keys() - known:
            raise TypeError(f"{cls.__name__} has no option {name}.{suggestion(name, known)}")
        return super().__new__(cls)

    def __post_init__(self) -> None:
        refuse_unsupported(self)
        check_options(self)
        self._suit_the_device()
        if self.metric_for_best_model is None and (self.load_best_model_at_end or self.save_strategy == "best"):
            self.metric_for_best_model: str | None = "success_rate"
        if self.eval_strategy is None and (self.eval_steps or self.metric_for_best_model):
            self.eval_strategy = "steps"
        if self.eval_strategy == "steps":
            self.eval_steps: float | None = self.eval_steps or _EVAL_STEPS

        # GRPOConfig fits its batch sizes to the group size and wants groups of two or more. None of that applies, and
        # what it derives is put back, so that a copy made with dataclasses.replace is not refused.
        derived = ("num_generations", "generation_batch_size", "steps_per_generation", "pad_to_multiple_of")
        kept = {name: getattr(self, name) for name in derived}
        if self.eval_strategy is None:
            kept["eval_strategy"], self.eval_strategy = None, "no"
        self.optim: str
        if self.optim == "muon":  # ours, which Transformers would refuse
            kept["optim"] = "muon"
            self.optim = "adamw_torch"
        self.num_generations = 2
        super().__post_init__()
        for name, value in kept.items():
            setattr(self, name, value)

    def to_dict(self) -> dict[str, Any]:
        """What loggers are sent."""
        return hidden(super().to_dict())

    def _suit_the_device(self) -> None:
        """TRL turns on bfloat16 and activation checkpointing everywhere; on most CPUs both only cost time."""
        on_gpu = torch.cuda.is_available() and not self.use_cpu
        self._asked = {name: getattr(self, name, None) for name in ("bf16", *_CHECKPOINTING)}
        if not on_gpu and int(os.environ.get("WORLD_SIZE", 1)) > 1:
            self.use_cpu: bool = True  # or Accelerate would let each process train by itself
        if self.bf16 and not torch.accelerator.is_available():
            self.use_cpu = True  # or Transformers would refuse it
        if self.bf16 is None:
            self.bf16: bool | None = (
                on_gpu and not self.fp16 and torch.cuda.is_bf16_supported(including_emulation=False)
            )
        switches = [name for name in _CHECKPOINTING if hasattr(self, name)]
        if not on_gpu and all(getattr(self, name) is None for name in switches):
            setattr(self, switches[0], False)

    def _savings(self, on_any_gpu: bool = False) -> tuple[bool, bool]:
        """Whether it computes in half precision, and checkpoints activations: here, or as it would on a GPU."""
        if on_any_gpu:
            return self._asked["bf16"] is not False, all(self._asked[name] is not False for name in _CHECKPOINTING)
        return bool(self.bf16 or self.fp16), any(getattr(self, name, None) for name in _CHECKPOINTING)

    def _settle_evaluation(self, has_eval_envs: bool) -> None:
        if self.eval_strategy is None:
            self.eval_strategy = "steps" if has_eval_envs else "no"
            self.eval_steps = _EVAL_STEPS
