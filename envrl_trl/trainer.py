"""The trainer. It only wires the parts together, inside Transformers' loop, where one step is one rollout."""

import math
import time
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields
from os import PathLike, fspath
from pathlib import Path
from random import Random
from statistics import fmean
from typing import Any

import torch
from datasets import Dataset
from torch import Tensor
from torch.utils.data import DataLoader
from tqdm.auto import tqdm

from envrl_trl import setup_checks, warm_start
from envrl_trl.actor import Actor
from envrl_trl.advantages import AdvantageRule
from envrl_trl.checkpoints import CheckpointingTrainer
from envrl_trl.config import EnvRLConfig
from envrl_trl.encoding import Encoder
from envrl_trl.heads import DynamicsHead, scheduled
from envrl_trl.learner import Learner
from envrl_trl.metrics import Means, game_metrics
from envrl_trl.output_folder import REFERENCE_FILE, OutputFolder
from envrl_trl.passes import obstacle_to_packing
from envrl_trl.planning import plan_updates
from envrl_trl.reference import Reference
from envrl_trl.rows import PolicyRow, rollout_rows
from envrl_trl.run_state import RunState, first_level
from envrl_trl.team import Team
from gymverse_envs import Prompt, UsageError
from gymverse_envs.agents.evaluation import plan_trials
from gymverse_envs.agents.game import Game
from gymverse_envs.agents.sources import Entry, distinct, load_entries


class EnvRLTrainer(CheckpointingTrainer):
    """Trains a language model by playing Gymnasium text environments. It needs no data set and no reward function.

    `envs` and `eval_envs` hold ids, factories, or dicts with "id" and any of "name", "weight", "kwargs" and
    "raw_replies". `heads` adds to the two built-in dynamics heads. The other arguments are those of `GRPOTrainer`.
    """

    def __init__(
        self,
        model: Any,
        envs: Entry | Iterable[Entry],
        args: EnvRLConfig | None = None,
        *,
        eval_envs: Entry | Iterable[Entry] | None = None,
        prompt: Prompt | None = None,
        heads: Sequence[DynamicsHead] = (),
        processing_class: Any = None,
        callbacks: list[Any] | None = None,
        optimizers: tuple[Any, Any] = (None, None),
        peft_config: Any = None,
        quantization_config: Any = None,
    ) -> None:
        model = fspath(model) if isinstance(model, PathLike) else model
        given = EnvRLConfig() if args is None else args
        args = setup_checks.own_copy(given, bool(eval_envs))
        self._advantages = AdvantageRule(**{item.name: getattr(given, item.name) for item in fields(AdvantageRule)})
        self._heads = setup_checks.all_heads(heads, args)
        entries = load_entries(envs, raw_replies=args.raw_replies)
        self._sources = distinct(entries)
        self._eval_entries = load_entries(eval_envs, raw_replies=args.raw_replies) if eval_envs else entries
        self._run = RunState(self._sources, args)
        if args.warm_start_episodes:
            warm_start.teachers(self._sources)
        self.prompt = setup_checks.settle_prompt(prompt, args)
        tokenizer, context = setup_checks.tokenizer_and_context(model, processing_class, args)
        self._encoder = Encoder(tokenizer, self.prompt, context, args.max_completion_length)
        if args.use_vllm and args.vllm_max_model_length is None:
            args.vllm_max_model_length = self._encoder.max_prompt_tokens + args.max_completion_length

        # With a beta, TRL would load the model again as its reference; ours is the policy after the warm start.
        args.beta = 0.0
        super().__init__(
            model=model,
            reward_funcs=_environment_reward,
            args=args,
            train_dataset=_PLACEHOLDER,
            eval_dataset=_PLACEHOLDER,
            processing_class=tokenizer,
            callbacks=callbacks,
            optimizers=optimizers,
            peft_config=peft_config,
            quantization_config=quantization_config,
        )
        self.beta = args.beta = given.beta
        for module in self.model.modules() if args.disable_dropout else ():
            if isinstance(getattr(module, "attention_dropout", None), float):  # not a Dropout module, so TRL misses it
                module.attention_dropout = 0.0
        if args.pack_prefixes and (obstacle := obstacle_to_packing(self.model)):
            warnings.warn(f"This model trains row by row, without packing, because {obstacle}.", stacklevel=2)
        self._team = Team(args.process_index, args.world_size)
        self._settle_sharding()
        self._actor = Actor(self, self._encoder, self._team, self._advantages.reads_states)
        self._output = OutputFolder(args.output_dir, args.overwrite_output_dir)
        self._settings = setup_checks.run_settings(args, self._sources, self.prompt, self._heads, self.model)
        self._unlogged = Means()
        self._reference: Reference | None = None
        self._is_warm = False

    def train(self, resume_from_checkpoint: str | Path | bool | None = None, **options: Any) -> Any:
        """With `resume_from_checkpoint=True`, go on from the newest whole checkpoint in `output_dir`, if it has one."""
        resume = self.args.resume_from_checkpoint if resume_from_checkpoint is None else resume_from_checkpoint
        try:
            with self._team.failing_together(), _explaining_memory():
                checkpoint = self._open_output(resume)
                return super().train(checkpoint and str(checkpoint), **options)
        finally:
            for source in distinct([self._sources, *self._eval_entries]):
                source.close()

    def get_train_dataloader(self) -> DataLoader:
        """One empty batch for each rollout: the environments supply the data."""
        rollouts: Any = range(self.args.num_rollouts)
        return DataLoader(rollouts, collate_fn=lambda _: {})

    def training_step(self, model: Any, inputs: Any, num_items_in_batch: Any = None) -> Tensor:
        """Play one rollout and learn from it. The loop that calls this applies the last update's gradient."""
        args, rollout = self.args, self.state.global_step
        model.train()
        if rollout == 0:
            self._begin(model)
        if args.beta and self._reference is None:  # only now are the weights laid out for good
            self._reference = Reference(self.model, self._reference_file)
        began = time.perf_counter()
        groups = self._run.next_groups(self._rng("groups", rollout))
        games = self._actor.roll_out(groups, rollout, self._rng("sampling", rollout))
        episodes = [game.episode for game in games]
        usable = [game for game in games if game.episode.steps and game.episode.error is None]
        for game, advantages in zip(usable, self._advantages([game.episode for game in usable]), strict=True):
            for step, advantage in zip(game.episode.steps, advantages, strict=True):
                step.advantage = advantage
        if args.log_episodes and self._team.leads:
            self._output.log_rollout(rollout, episodes, args.log_episodes_limit)
        self._actor.require_progress(games, is_first=rollout == 0)
        self._run.see(episodes)
        self._run.move_levels(episodes)
        played = time.perf_counter()

        loss, metrics = self._learn(model, usable, rollout)
        metrics |= game_metrics(games, self._actor.stop_ids)
        metrics |= {f"env/{group.source.name}/complexity": group.complexity for group in groups if group.complexity}
        metrics |= {"time/rollout": played - began, "time/update": time.perf_counter() - played}
        for name, value in metrics.items():
            self._unlogged.add(name, value)
        return torch.tensor(loss, device=args.device)

    def evaluate(self, eval_dataset: Any = None, ignore_keys: Any = None, metric_key_prefix: str = "eval") -> dict:
        """Play `eval_envs`, or else `envs`, on seeds that training never uses, and log the results."""
        if eval_dataset is not None:
            raise UsageError("EnvRLTrainer evaluates on environments. Pass them to its constructor as eval_envs.")
        args, rollouts, began = self.args, self.state.global_step, time.perf_counter()
        trials = plan_trials(
            self._eval_entries, args.eval_episodes, args.eval_complexity, 0, lambda source: first_level(source, args)
        )
        games = self._actor.play(trials, args.eval_temperature, self._rng("evaluation"), "Evaluation")
        episodes = [game.episode for game in games]
        stage = "rl" if rollouts else "warm start" if self._is_warm else "before"
        if args.log_episodes and self.is_in_train and self._team.leads:
            self._output.log_evaluation(stage, rollouts, episodes)
        metrics = game_metrics(games, self._actor.stop_ids)
        metrics["seen_in_training"] = self._run.add_evaluation(stage, rollouts, episodes).seen_in_training
        metrics["runtime"] = time.perf_counter() - began
        metrics = {f"{metric_key_prefix}_{name}": value for name, value in metrics.items()}
        self.log(metrics)
        self.control: Any = self.callback_handler.on_evaluate(args, self.state, self.control, metrics)
        return metrics

    def log(self, logs: dict[str, float], start_time: float | None = None) -> None:
        if "loss" in logs:
            logs.update(self._unlogged.take())
        super().log(logs, start_time)
        if self.is_in_train and self._team.leads:
            self._output.log_metrics(self.state.log_history)

    def save_model(self, output_dir: str | None = None, _internal_call: bool = False) -> None:
        """Save the model with its tokenizer and its prompt's settings."""
        folder = Path(output_dir or self.args.output_dir)
        if self._team.leads:
            self.prompt.save(folder)
        if _internal_call and self.is_in_train:  # a checkpoint
            if self._team.leads:
                self._run.save(folder, self._settings)
            if self._reference is not None:
                self._reference.save(folder / REFERENCE_FILE, self._team.leads)
        super().save_model(str(folder), _internal_call)

    def create_model_card(self, *args: Any, **options: Any) -> None:
        """TRL writes a card at every checkpoint. A README.md that is already there may be the user's own."""
        if not Path(self.args.output_dir, "README.md").exists():
            super().create_model_card(*args, **options)

    def _open_output(self, resume: str | Path | bool | None) -> Path | None:
        """Nothing is deleted before every process has found that it can go on."""
        checkpoint, superseded = self._output.check(resume, self.model.name_or_path)
        if len(set(self._team.gather(checkpoint and checkpoint.name))) > 1:
            raise UsageError(
                "The processes find different checkpoints. Put output_dir on a disk that all of them share."
            )
        self._run, self._reference, self._is_warm = RunState(self._sources, self.args), None, False
        self._reference_file = checkpoint and checkpoint / REFERENCE_FILE
        if checkpoint is not None:
            self._run.load(checkpoint, self._settings)
            self.args.eval_on_start = False
        self._team.wait()
        if self._team.leads:
            self._output.delete(superseded)
        self._team.wait()
        return checkpoint

    def _begin(self, model: Any) -> None:
        args = self.args
        if args.warm_start_episodes:
            games = warm_start.demonstrations(self._sources, self._run, self._rng("warm"), args.warm_start_episodes)
            learner = Learner(self.model, model, self.accelerator, args, self._team)
            heads = [head for head in self._heads if head.coef and args.warm_start_heads]
            losses = warm_start.imitate(
                games, heads, self._encoder, learner, self.optimizer, self._apply_gradient, args
            )
            self.log({"warm_start/first_loss": losses[0], "warm_start/last_loss": losses[-1]})
            self._is_warm = True
            if args.eval_on_start:
                self.evaluate()

    def _learn(self, model: Any, games: Sequence[Game], rollout: int) -> tuple[float, dict[str, float]]:
        args = self.args
        coefs = {
            head.name: scheduled(head.coef, args.dynamics_schedule, rollout, args.num_rollouts) for head in self._heads
        }
        rows = rollout_rows(
            games,
            self._encoder,
            [head for head in self._heads if coefs[head.name]],
            temperature=args.temperature,
            dynamics_fraction=args.dynamics_fraction,
            stop_ids=self._actor.stop_ids if args.mask_truncated_completions else None,
            seed=str(self._rng("heads", rollout).getrandbits(64)),
            team=self._team,
        )
        episodes, rng = [game.episode for game in games], self._rng("updates", rollout)
        updates = [
            (len(steps), update)
            for _ in range(args.num_iterations)
            for steps in plan_updates(episodes, rng, args.updates_per_rollout, args.steps_per_update)
            if (update := [row for step in steps for row in rows.by_step[step]])
        ]

        def policy_rows(start: int) -> list[PolicyRow]:
            return list(dict.fromkeys(row for _, some in updates[start:] for row in some if isinstance(row, PolicyRow)))

        learner = Learner(self.model, model, self.accelerator, args, self._team)
        learner.fix_old_log_probs(policy_rows(1))  # the first update still runs on the weights that sampled
        if self._reference is not None:
            learner.fix_reference_log_probs(policy_rows(0), self._reference)
        losses: list[float] = []
        hidden = args.disable_tqdm or not self._team.leads
        for steps, update in tqdm(updates, desc="Update", unit="update", leave=False, disable=hidden):
            if losses:
                self._apply_gradient()
            losses.append(learner.backward(update, steps, coefs))
        metrics = learner.means.take() | {f"dynamics/{name}_coef": coef for name, coef in coefs.items()}
        metrics["dynamics/skipped_examples"] = rows.skipped_examples
        metrics |= {
            "updates": len(losses),
            "updates/skipped": learner.skipped_updates,
            "tokens/rows": learner.row_tokens,
            "tokens/computed": learner.computed_tokens,
        }
        return fmean([loss for loss in losses if math.isfinite(loss)] or [0.0]), metrics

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


@contextmanager
def _explaining_memory() -> Iterator[None]:
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        if not (isinstance(error, MemoryError | torch.OutOfMemoryError) or "can't allocate memory" in str(error)):
            raise
        raise UsageError(
            "Memory ran out. Lower max_tokens_per_pass, and with vLLM vllm_gpu_memory_utilization; then resume.\n"
            "If that is not enough, lower max_prompt_tokens, or use shard_weights or LoRA."
        ) from error


# GRPOTrainer's constructor demands a data set and a reward function. Neither is used.
_PLACEHOLDER = Dataset.from_dict({"prompt": [[{"role": "user", "content": ""}]]})


def _environment_reward(**_: Any) -> list[float]:
    raise UsageError("EnvRLTrainer takes its rewards from environments. Use train() and evaluate().")
