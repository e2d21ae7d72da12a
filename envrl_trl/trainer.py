"""The trainer. It only wires the parts together, inside Transformers' loop, where one step is one rollout."""

import time
import warnings
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from dataclasses import fields
from functools import cache, partial
from itertools import product
from os import PathLike, fspath
from pathlib import Path
from random import Random
from typing import Any

import torch
from peft import PeftConfig
from torch import Tensor
from torch.nn import Module
from transformers import PreTrainedModel, PreTrainedTokenizerBase, TrainerCallback
from transformers.trainer_utils import TrainOutput
from trl import GRPOConfig

from envrl_trl.algorithms import warm_start
from envrl_trl.algorithms.advantages import AdvantageRule
from envrl_trl.algorithms.heads import DynamicsHead
from envrl_trl.algorithms.planning import groups_to_replace
from envrl_trl.algorithms.reference import Reference
from envrl_trl.algorithms.updates import learn
from envrl_trl.batching.exactness import obstacle_to_packing
from envrl_trl.batching.learner import Learner
from envrl_trl.compat.rollouts import RolloutTrainer, explaining_memory
from envrl_trl.config import EnvRLConfig, memory, setup
from envrl_trl.config.data_sets import DataSets
from envrl_trl.inference.encoding import Encoder
from envrl_trl.inference.worker import RolloutWorker
from envrl_trl.runs import settings
from envrl_trl.runs.checkpoints import REFERENCE_FILE, TRAINER_STATE_FILE, is_whole, json_in, rollouts_of
from envrl_trl.runs.metrics import Means, episode_metrics
from envrl_trl.runs.pool import Pool, first_level
from envrl_trl.runs.state import RunState, read_state
from gymverse_envs import Episode, Prompt, UsageError
from gymverse_envs.core import check_count, require_extra
from gymverse_envs.evaluation import check_levels, plan_evaluation
from gymverse_envs.rollout import Entry, Trajectory, at_level, distinct, load_entries, task_sets_of


class EnvRLTrainer(RolloutTrainer):
    """Trains a language model by playing Gymnasium text environments.

    `envs` and `eval_envs` hold ids, factories, or dicts with "id" and any of "name", "weight", "kwargs" and
    "raw_replies". `heads` adds to the two built-in dynamics heads. The other arguments are those of `GRPOTrainer`:
    a data set with its reward functions and tools is one more environment, and may come with a `GRPOConfig`.
    """

    def __init__(
        self,
        model: str | PathLike[str] | PreTrainedModel,
        envs: Entry | Iterable[Entry] | None = None,
        args: GRPOConfig | None = None,
        *,
        eval_envs: Entry | Iterable[Entry] | None = None,
        train_dataset: Any = None,
        eval_dataset: Any = None,
        reward_funcs: Any = None,
        reward_processing_classes: Any = None,
        tools: Any = None,
        prompt: Prompt | None = None,
        heads: Sequence[DynamicsHead] = (),
        processing_class: PreTrainedTokenizerBase | None = None,
        callbacks: list[TrainerCallback] | None = None,
        optimizers: tuple[Any, Any] = (None, None),
        peft_config: PeftConfig | None = None,
        quantization_config: Any = None,
        rollout_func: None = None,
        environment_factory: None = None,
    ) -> None:
        if rollout_func or environment_factory:
            raise UsageError(
                "EnvRLTrainer plays episodes itself. In place of rollout_func or environment_factory, pass envs."
            )
        data_sets = DataSets(train_dataset, eval_dataset, reward_funcs, reward_processing_classes, tools)
        envs, eval_envs, given = data_sets.settle(model, envs, eval_envs, args)
        args = setup.own_copy(given, bool(eval_envs))
        self._advantage, self._own_prompt, self._own_heads = given.advantage, prompt, heads
        loading: dict[str, Any] = {"raw_replies": args.raw_replies, "step_timeout": args.step_timeout}
        entries = load_entries(envs, **loading)
        self._load_eval_entries = cache(partial(setup.evaluation_entries, envs, entries, eval_envs, loading))
        self._eval_entries = self._load_eval_entries() if args._evaluates or eval_envs else []
        for entry, level in product(self._eval_entries, args.eval_complexity or ()):
            at_level(entry, level, "eval_complexity")
        self._task_sets = task_sets_of(distinct([*entries, *self._eval_entries]))
        self._given = distinct(entries)
        self.pool = Pool(self._given, args, lambda: self.state.global_step)
        self._run = RunState(self.pool, args)
        if args.warm_start_episodes:
            warm_start.teachers(self._given)
        model, tokenizer, self._context = setup.model_and_tokenizer(
            fspath(model) if isinstance(model, PathLike) else model, processing_class, self._given, args
        )
        self._configure(args, tokenizer)
        if args.use_vllm and args.vllm_max_model_length is None:
            args.vllm_max_model_length = self._encoder.max_prompt_tokens + args.max_completion_length
        if args.use_vllm:
            require_extra("vllm", "use_vllm", "vllm")
        memory.fit_to_device(memory.Job.of(model, args, self._encoder, peft_config, quantization_config), args)
        super().__init__(
            model,
            args,
            processing_class=tokenizer,
            callbacks=callbacks,
            optimizers=optimizers,
            peft_config=peft_config,
            quantization_config=quantization_config,
        )
        self._connect()
        self._unlogged = Means()
        self._reference: Reference | None = None

    def train(self, resume_from_checkpoint: str | Path | bool | None = None, **options: Any) -> TrainOutput:
        """With `resume_from_checkpoint=True`, go on from the newest whole checkpoint in `output_dir`, if it has one."""
        resume = self.args.resume_from_checkpoint if resume_from_checkpoint is None else resume_from_checkpoint
        try:
            holding = self._output.held() if self._ranks.is_main else nullcontext()
            with self._ranks.failing_together(), holding, explaining_memory():
                checkpoint = self._open_output(resume)
                result = super().train(checkpoint and str(checkpoint), **options)
                if self._ranks.is_main:
                    self._output.finish(self.state.global_step)
                    if self.args.save_total_limit == 1 and self.state.best_model_checkpoint:
                        self._output.keep_checkpoints(1, self.state.best_model_checkpoint, keeps_newest=False)
                return result
        finally:
            self.pool.close()
            for env in distinct(self._eval_entries):
                env.close()

    def training_step(self, model: Module, inputs: Any, num_items_in_batch: Any = None) -> Tensor:
        """Play one rollout and learn from it. The loop that calls this applies the last update's gradient."""
        args, rollout = self.args, self.state.global_step
        model.train()
        self._brief_reward_functions(self._unlogged)
        self.pool.adopt(self._ranks.gather(dict(self.pool))[0])
        if rollout == 0 and args.pack_prefixes and (obstacle := obstacle_to_packing(self.model)):
            warnings.warn(f"This model trains one sequence at a time, because {obstacle}.", stacklevel=2)
        if rollout == 0 and args.warm_start_episodes and not self._run.warm_start.is_over:
            self._warm_start(model)
        if not args.num_rollouts:
            return torch.zeros((), device=args.device)
        if args.beta and self._reference is None:  # only now are the weights laid out for good
            self._reference = Reference(self.model, self._reference_file)
        began = time.perf_counter()
        trajectories = self._roll_out(rollout)
        played = time.perf_counter()
        loss, metrics = learn(
            [one for one in trajectories if one.episode.steps and one.episode.error is None],
            rollout,
            heads=self._heads,
            head_losses=self._run.head_losses,
            entropy=self._run.entropy,
            router_coef=settings.router_coef(args, self.model),
            encoder=self._encoder,
            learner=Learner(self.model, model, self.accelerator, args, self._ranks),
            reference=self._reference,
            step=self._apply_gradient,
            rng=self._rng,
            args=args,
        )
        metrics |= episode_metrics(trajectories, self._encoder.stop_ids)
        metrics |= self._run.level_metrics | {"episodes": len(trajectories), "time/rollout": played - began}
        for name, value in (metrics | {"time/update": time.perf_counter() - played}).items():
            self._unlogged.add(name, value)
        return torch.tensor(loss, device=args.device)

    def evaluate(self, eval_dataset: Any = None, ignore_keys: Any = None, metric_key_prefix: str = "eval") -> dict:
        """Play `eval_envs`, or else `envs`, on seeds that training never uses, and log the results."""
        if eval_dataset is not None:
            raise UsageError(
                "Pass what to evaluate on to the constructor of EnvRLTrainer, as eval_envs or eval_dataset."
            )
        args, began = self.args, time.perf_counter()
        rollouts = min(self.state.global_step, args.num_rollouts)
        self._eval_entries = self._load_eval_entries()
        specs = plan_evaluation(
            self._eval_entries, args.eval_episodes, args.eval_complexity, 0, lambda pool: first_level(pool, args)
        )
        self._brief_reward_functions(logged := Means())
        trajectories = self._worker.play(specs, args.eval_temperature, self._rng("evaluation"), "Evaluation")
        episodes = [one.episode for one in trajectories]
        stage = "rl" if rollouts else "warm start" if self._run.warm_start.is_over else "before"
        if args.log_episodes and self.is_in_train and self._ranks.is_main:
            self._output.log_evaluation(stage, rollouts, episodes)
        metrics = logged.take() | episode_metrics(trajectories, self._encoder.stop_ids)
        metrics["seen_in_training"] = self._run.add_evaluation(stage, rollouts, episodes).seen_in_training
        metrics["runtime"] = time.perf_counter() - began
        metrics = {f"{metric_key_prefix}_{name}": value for name, value in metrics.items()}
        self.log(metrics)
        self.control: Any = self.callback_handler.on_evaluate(args, self.state, self.control, metrics)
        return metrics

    def play(self, envs: Entry | Iterable[Entry], episodes: int, complexity: int | None = None) -> list[Episode]:
        """Play as in training, but learn and log nothing. With several processes, all must call this alike."""
        entries = load_entries(envs, raw_replies=self.args.raw_replies, step_timeout=self.args.step_timeout)
        specs = plan_evaluation(entries, check_count("episodes", episodes), check_levels(complexity), seed=1)
        played = self._worker.play(specs, self.args.temperature, self._rng("play", self.state.global_step), "Playing")
        for env in distinct(entries):
            env.close()
        return [one.episode for one in played]

    @property
    def eval_env_ids(self) -> list[str]:
        return [env.env_id for env in distinct(self._load_eval_entries())]

    def log(self, logs: dict[str, float], start_time: float | None = None) -> None:
        if "loss" in logs:
            logs.update(self._unlogged.take())
        super().log(logs, start_time)
        if self.is_in_train and self._ranks.is_main:
            self._output.log_metrics(self.state.log_history)

    def _save_beside_model(self, folder: Path, is_checkpoint: bool) -> None:
        if self._ranks.is_main:
            self.prompt.save(folder)
            if is_checkpoint:
                self._run.save(folder, self._settings)
        if is_checkpoint and self._reference is not None:
            self._reference.save(folder / REFERENCE_FILE, self._ranks.is_main)

    def _configure(self, args: EnvRLConfig, tokenizer: PreTrainedTokenizerBase) -> None:
        """What follows from the options and needs no weights."""
        rule = {item.name: getattr(args, item.name) for item in fields(AdvantageRule)}
        rule["advantage"] = self._advantage  # the options hold only the name of a function
        self._heads = setup.all_heads(self._own_heads, args)
        self.prompt = setup.settle_prompt(self._own_prompt, args)
        rule["reasoning"] = self.prompt.reasoning
        self._advantages = AdvantageRule(**rule)
        self._encoder = Encoder(tokenizer, self.prompt, self._context, args.max_completion_length, self._task_sets)

    def _brief_reward_functions(self, metrics: Means) -> None:
        for task_set in self._task_sets:
            task_set.context |= {"trainer_state": self.state, "log_metric": metrics.add}

    def _connect(self) -> None:
        """What also needs the loaded model."""
        self._encoder.also_stop_at(self._model_stop_ids)
        keep_states = self._advantages.reads_states
        self._worker = RolloutWorker(self._open_sampler, self._encoder, self.args, self._ranks, keep_states)
        self._settings = settings.run_settings(self.args, self._given, self.prompt, self._heads, self.model)

    def _open_output(self, resume: str | Path | bool | None) -> Path | None:
        """Nothing is deleted before every process has found that it can go on."""
        own = self._output.check(resume, self.model.name_or_path) if self._ranks.is_main else None
        start = self._ranks.gather(own)[0]
        assert start is not None
        self._run, self._reference, self._reference_file = RunState(self.pool, self.args), None, None
        if checkpoint := start.checkpoint:
            if not is_whole(checkpoint):
                raise UsageError(f"Not all processes find {checkpoint}. Put output_dir on a disk that they share.")
            stored = read_state(checkpoint)
            if settings.keep_former_defaults(self.args, self.prompt, stored["former_defaults"]):
                self._run = RunState(self.pool, self.args)
                self._configure(self.args, self.processing_class)
                self._connect()
            settings.require_same(checkpoint, stored["settings"], self._settings)
            self.pool.restore(stored["pool"], checkpoint.parent)
            self._run.restore(stored)
            self._reference_file = checkpoint / REFERENCE_FILE if rollouts_of(checkpoint) else None
            self.args.eval_on_start = False
        self._ranks.wait()
        if self._ranks.is_main:
            self._output.begin(start)
            if checkpoint:  # what was logged after it is played again
                self._output.log_metrics(json_in(checkpoint / TRAINER_STATE_FILE)["log_history"])
        self._has_begun = True
        self._ranks.wait()
        return checkpoint

    def _warm_start(self, model: Module) -> None:
        args, progress = self.args, self._run.warm_start
        batches = warm_start.demonstrations(self._run, self._encoder, self._rng("warm"), args)
        learner = Learner(self.model, model, self.accelerator, args, self._ranks)
        heads = [head for head in self._heads if head.coef and args.warm_start_heads]
        saves = args.save_strategy != "no" and warm_start.batch_count(args) > args.warm_start_save_steps
        for _ in warm_start.imitate(
            batches, progress, heads, self._encoder, learner, self.optimizer, self._apply_gradient, args
        ):
            if saves and progress.batches % args.warm_start_save_steps == 0:
                self._save_checkpoint(model, None)
        self.log({"warm_start/first_loss": progress.losses[0], "warm_start/last_loss": progress.losses[-1]})
        progress.is_over = True
        if args._evaluates:
            self.evaluate()
        if saves:
            self._save_checkpoint(model, None)

    def _roll_out(self, rollout: int) -> list[Trajectory]:
        """Play the groups, and more in the place of those without signal. Each step gets its advantage."""
        args, drawing, sampling = self.args, self._rng("groups", rollout), self._rng("sampling", rollout)
        groups = self._run.next_groups(drawing)
        played = self._worker.play_groups(groups, rollout, 0, sampling)
        trajectories = self._assess(played)
        replaces = args.require_signal and args.replace_groups
        if replaces and (names := groups_to_replace([one.episode for one in trajectories])):
            played += self._worker.play_groups(self._run.specs(names, drawing), rollout, len(groups), sampling)
            trajectories = self._assess(played)
        if args.log_episodes and self._ranks.is_main:
            self._output.log_rollout(rollout, [one.episode for one in played], args.log_episodes_limit)
        if trajectories:
            self._worker.require_progress(trajectories, is_first=rollout == 0)
        self.pool.episodes = episodes = [one.episode for one in trajectories]
        self._run.see(episodes)
        for advice in self._run.record_results(episodes):
            if self._ranks.is_main:
                warnings.warn(advice, stacklevel=2)
        return trajectories

    def _assess(self, played: Sequence[Trajectory]) -> list[Trajectory]:
        """Those that may be learnt from, with their advantages."""
        faulty = self.pool.retire_faulty([one.episode for one in played])
        for step in (step for one in played for step in one.episode.steps):
            step.advantage = None
        sound = [one for one in played if one.episode.name not in faulty]
        self._advantages.assign([one.episode for one in sound])
        return sound

    def _apply_gradient(self) -> None:
        if self.args.max_grad_norm > 0:
            self.accelerator.clip_grad_norm_(self.model.parameters(), self.args.max_grad_norm)
        self.control = self.callback_handler.on_pre_optimizer_step(self.args, self.state, self.control)
        self.optimizer.step()
        self.control = self.callback_handler.on_optimizer_step(self.args, self.state, self.control)
        self.model.zero_grad()

    def _rng(self, purpose: str, rollout: int = 0) -> Random:
        """Every draw is a function of the seed and the rollout, so a resumed run has no generator to restore."""
        seed = self.args.seed if self.args.data_seed is None or purpose == "sampling" else self.args.data_seed
        return Random(f"{seed}/{purpose}/{rollout}")
