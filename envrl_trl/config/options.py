"""The trainer's options."""

import os
from dataclasses import dataclass, field, fields
from typing import Any, Self

import torch
from trl import GRPOConfig

from envrl_trl.config.checks import check_options, refuse_unsupported
from gymverse_envs.core import DEFAULT_STEP_TIMEOUT, hidden, suggestion

_EVAL_STEPS = 10
_CHECKPOINTING = ("activation_checkpointing", "gradient_checkpointing")


def _option(default: Any, meaning: str) -> Any:
    return field(default=default, metadata={"help": meaning})


@dataclass
class EnvRLConfig(GRPOConfig):
    """Options of `EnvRLTrainer`. One step is one rollout, so schedules, logging, saving and evaluation count those.

    An inherited option that would have no effect is refused by name.
    """

    num_rollouts: int = _option(150, "The length of the run, in rollouts. With 0, the run ends after the warm start.")
    episodes_per_rollout: int = _option(
        128, "The episodes that one rollout plays. It must be a multiple of `num_generations`."
    )
    num_generations: int = _option(
        8, "The episodes in a group, which share environment, level and seed. It may be 1 with `perpo`."
    )
    envs_per_rollout: int = _option(
        4,
        "The most environments in one rollout. The others wait their turn, so that each has enough steps to normalise "
        "its advantages over.",
    )
    updates_per_rollout: int = _option(4, "The optimiser steps that each iteration over a rollout makes.")
    steps_per_update: int | None = _option(
        None, "The most turns in one optimiser step. Give this or `updates_per_rollout`, not both."
    )
    max_tokens_per_pass: int = _option(
        4096, "The most tokens in one forward pass. Lower it to save memory. A longer sequence runs alone."
    )
    pack_prefixes: bool = _option(
        True, "Compute the tokens that several turns share only once. If false, each turn is computed alone."
    )
    shard_weights: bool = _option(
        False, "Split weights, gradients and optimiser state among the processes, with FSDP2 in place of DDP."
    )

    # The command line can only give a name. In Python this may also be a function of a rollout's episodes.
    advantage: str = _option(
        "perpo", "How advantages are computed: `grpo`, `gigpo` or `perpo`. In Python, it may also be a function."
    )
    advantage_convention: str = _option(
        "formula",
        "`formula` follows the papers' formulas, and `verl-agent` the code behind their published figures. `trl` is "
        "`formula` with 1e-4 added to the standard deviation in place of 1e-6.",
    )
    gigpo_similarity: float | None = _option(
        None,
        "GiGPO counts observations that are at least this similar, from 0 to 1, as one state. By default they must be "
        "equal.",
    )
    reward_scale: float = _option(1.0, "Rewards are multiplied by this before advantages are computed.")
    gamma: float = _option(0.9, "The discount of later rewards, for each turn.")
    step_advantage_weight: float = _option(1.0, "The weight of GiGPO's step-level advantage.")
    invalid_action_penalty: float = _option(0.1, "This is subtracted from the advantage of each invalid step.")
    penalize: str = _option(
        "refused",
        "Which replies are penalised. With `refused`, it is every reply that the environment does not carry out. "
        "With `malformed`, it is only a reply in the wrong format.",
    )
    require_signal: bool = _option(
        True,
        "Leave out groups in which every advantage is 0, and apply no penalty in a group whose episodes all lose with "
        "the same reward.",
    )
    replace_groups: bool = _option(
        True, "Where most, but not all, of an environment's groups are left out, play a new one for each."
    )

    sp_coef: float = _option(
        0.0, "The weight of the state-prediction loss. 0 switches the head off. The EnvRL paper uses 0.2."
    )
    id_coef: float = _option(
        0.0, "The weight of the inverse-dynamics loss. 0 switches the head off. The EnvRL paper uses 0.2."
    )
    dynamics_limit: float = _option(
        0.05, "The most that a head may add to the loss. Its weight is lowered to fit. 0 lifts the limit."
    )
    dynamics_schedule: str = _option(
        "cosine", "How the heads' weights decay over the run: `cosine`, `linear` or `constant`."
    )
    dynamics_fraction: float = _option(1.0, "The share of a rollout's transitions that the heads are trained on.")
    dynamics_placebo: bool = _option(
        False,
        "Shuffle the heads' targets during RL, as a control. A gain that this control has too does not come from "
        "learning the dynamics.",
    )

    prompt_layout: str | None = _option(
        None,
        "`chat` shows an episode as a growing conversation, and `window` as one message that is rebuilt at every "
        "turn. The default is `chat`, unless `history_length` is given.",
    )
    use_tools: bool = _option(False, "Offer the environment's commands as tools. A tool call is then the action.")
    reasoning: bool = _option(False, "Ask for a thought before each action.")
    reply_format: str | None = _option(
        None, "The sentence that tells the model how to reply. By default it asks for action tags, or for a tool call."
    )
    list_actions: bool = _option(True, "Show the possible actions on each turn, where the environment lists them.")
    history_length: int | None = _option(
        None,
        "How many past observations and actions a window shows; by default all that fit. Setting it chooses the "
        "window layout.",
    )
    max_prompt_tokens: int = _option(
        4096,
        "The most tokens in a prompt. The oldest turns are dropped to fit. The limit is lower if the model's context "
        "leaves less room beside a reply.",
    )
    max_completion_length: int = _option(512, "The most tokens in one reply.")
    max_turns: int | None = _option(None, "End every episode after this many turns at the latest.")
    step_timeout: float = _option(
        DEFAULT_STEP_TIMEOUT, "The most seconds that an environment's reset or step may take."
    )
    raw_replies: bool = _option(
        False, "Pass your own environments the model's whole reply, and not just the action in its tags."
    )

    curriculum: bool = _option(
        True, "Move each environment's level with the policy's score. If false, the starting levels stay."
    )
    curriculum_up: float = _option(0.8, "A level rises when its score is at least this.")
    curriculum_down: float = _option(0.1, "A level falls when its score is at most this.")
    curriculum_patience: int = _option(1, "How many rollouts in a row must have such a score before a level moves.")
    curriculum_window: int = _option(
        4, "How many levels are played: the current one and those just under it. With 1, only the current."
    )
    curriculum_metric: str = _option(
        "success", "The score that moves a level: `success`, the share of wins, or `return`, the mean summed reward."
    )
    min_complexity: int = _option(
        1, "The lowest level. An environment starts there, unless its entry gives a `complexity`."
    )
    max_complexity: int | None = _option(
        None, "The highest level. No environment goes above its own top level, which is the default."
    )

    warm_start_episodes: int = _option(0, "How many solver episodes the model imitates before RL.")
    warm_start_batch_size: int = _option(8, "The solver episodes in one optimiser step.")
    warm_start_learning_rate: float = _option(2e-5, "The warm start's first learning rate. It falls linearly to 0.")
    warm_start_mistakes: float = _option(
        0.1,
        "The share of turns on which a wrong move is played. The model does not imitate that move, but learns from "
        "the solver how to recover.",
    )
    warm_start_save_steps: int = _option(200, "The warm start saves `checkpoint-0` every this many optimiser steps.")
    warm_start_heads: bool = _option(True, "Train the dynamics heads that are on during the warm start too.")

    eval_strategy: str | None = _option(
        None,
        "`steps` evaluates every `eval_steps` rollouts (10 by default), and `no` never does. The command line's "
        "default is `steps`. In Python, it is `steps` if `eval_envs` or `eval_steps` is given.",
    )
    eval_episodes: int = _option(64, "The episodes that an evaluation plays, for each entry and level.")
    eval_temperature: float = _option(0.6, "The sampling temperature in evaluations. 0 is greedy.")
    eval_complexity: list[int] | None = field(
        default=None, metadata={"help": "The list of levels to evaluate at. By default it is the starting level."}
    )

    log_episodes: bool = _option(True, "Write each rollout's episodes to the folder `episodes` in `output_dir`.")
    log_episodes_limit: int | None = _option(
        None, "Keep the episode files of only this many rollouts, the latest ones. By default all are kept."
    )
    overwrite_output_dir: bool = _option(
        False, "Delete an earlier run in `output_dir`. Otherwise such a folder is refused."
    )

    # Inherited options whose defaults do not fit.
    lr_scheduler_type: str = _option("constant", "The schedule of the learning rate, over rollouts.")
    logging_steps: float = _option(1, "Log every this many rollouts.")
    save_steps: float = _option(10, "Save a checkpoint every this many rollouts.")
    disable_dropout: bool = _option(True, "Switch dropout off, so that the policy is trained as it was sampled.")
    ddp_find_unused_parameters: bool | None = _option(
        False, "Set this under DDP if some weights take no part in a forward pass."
    )
    vllm_gpu_memory_utilization: float | None = _option(
        None,
        "vLLM's share of a GPU's memory. By default it is what training leaves, up to 0.3, unless vLLM needs more.",
    )
    vllm_server_host: str = _option("127.0.0.1", "The host of the vLLM server.")
    vllm_importance_sampling_mode: str = _option(
        "token_truncate",
        "How to correct for vLLM's probabilities differing from the trainer's: `token_truncate`, `token_mask`, "
        "`sequence_truncate` or `sequence_mask`. TRL's default can give a long reply the weight 0.",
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
