"""All that leans on the insides of TRL, Transformers and Accelerate. Check it when raising their versions.

It adds what their saving and loading lack: weights that we have sharded, and safety from kills and full disks. A
checkpoint has the same files whether or not the weights were sharded, so either kind of run can resume it.
"""

import copy
import json
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch
from datasets import Dataset
from safetensors import safe_open
from torch.utils.data import DataLoader
from trl import GRPOTrainer
from trl.trainer import grpo_trainer

from envrl_trl.algorithms.muon import Muon
from envrl_trl.batching.logits import Filters
from envrl_trl.config import EnvRLConfig
from envrl_trl.distributed import sharding
from envrl_trl.distributed.ranks import Ranks
from envrl_trl.inference.agent import Sampler
from envrl_trl.inference.engine import CollectiveSampler, EngineSampler, ServerSampler
from envrl_trl.inference.loading import freeze_unread
from envrl_trl.inference.sampling import TransformersSampler
from envrl_trl.runs.checkpoints import TRAINER_STATE_FILE
from envrl_trl.runs.folder import OutputFolder
from envrl_trl.runs.ledger import draft_in, drafting
from gymverse_envs import UsageError
from gymverse_envs.core.errors import describe
from gymverse_envs.core.redaction import hidden


class RolloutTrainer(GRPOTrainer):
    """`GRPOTrainer` for a subclass that gets its data and its rewards by playing."""

    def __init__(self, model: Any, args: EnvRLConfig, **options: Any) -> None:
        # The constructor demands a data set and a reward function, which are never used. With a beta, it would load the
        # model again as its reference; ours is the policy after the warm start.
        has_template = options["processing_class"].chat_template
        unused = Dataset.from_dict({"prompt": [[{"role": "user", "content": ""}] if has_template else ""]})
        beta, args.beta = args.beta, 0.0
        self._ranks = Ranks(args.process_index, args.world_size)
        self._shards = args.shard_weights and self._ranks.size > 1
        start_engine = grpo_trainer.VLLMGeneration

        def start_engine_last(**settings: Any) -> Any:
            """vLLM takes its share of the card at once, so the weights are sharded first."""
            self._lay_out_weights()
            torch.cuda.empty_cache()
            return start_engine(**settings)

        # Our samplers and our loss apply the filters. If it saw them, it would ask vLLM for the tokens that they kept,
        # which not every engine can send.
        unfiltered = patch.multiple(args, top_p=1.0, top_k=0, min_p=None, reward_weights=None)
        with unfiltered, patch.object(grpo_trainer, "VLLMGeneration", start_engine_last):
            super().__init__(model, _environment_reward, args, train_dataset=unused, eval_dataset=unused, **options)
        if not args.use_vllm:
            self._lay_out_weights()
        self.beta = args.beta = beta
        for module in self.model.modules() if args.disable_dropout else ():
            if isinstance(getattr(module, "attention_dropout", None), float):  # not a Dropout module, so TRL misses it
                module.attention_dropout = 0.0
        self._model_stop_ids = [token for token in self.eos_token_ids if token is not None]
        self._output = OutputFolder(args.output_dir, args.overwrite_output_dir)
        self._checkpoint_draft = draft_in(self._output.path, "checkpoint")
        self._has_begun = False
        """Whether this trainer's run is the one in the output folder."""

    def get_train_dataloader(self) -> DataLoader:
        """One empty batch for each rollout: the environments supply the data."""
        steps: Any = range(self.args.max_steps)
        return DataLoader(steps, collate_fn=lambda _: {})

    def create_optimizer(self, *given: Any, **options: Any) -> Any:
        args = self.args
        if args.optim == "muon" and self.optimizer is None:
            if self.is_fsdp_enabled or self._saves_shards:
                raise UsageError('optim="muon" needs whole weights. Leave out shard_weights and FSDP, or it.')
            betas = args.adam_beta1, args.adam_beta2
            self.optimizer: Any = Muon(self.model, args.learning_rate, betas, args.adam_epsilon, args.weight_decay)
        return super().create_optimizer(*given, **options)

    def create_model_card(self, *args: Any, **options: Any) -> None:
        """TRL writes a card at every checkpoint. A README.md that is already there may be the user's own."""
        if not Path(self.args.output_dir, "README.md").exists():
            with _explaining_writes("The model's card", self._output.path):
                super().create_model_card(*args, **options)

    def _open_sampler(self, temperature: float, stop_ids: frozenset[int]) -> AbstractContextManager[Sampler]:
        settings = {"temperature": temperature, "stop_ids": stop_ids, "max_tokens": self.args.max_completion_length}
        settings["filters"] = Filters.of(self.args)
        return self._sampling_by_vllm(settings) if self.args.use_vllm else self._sampling_by_model(settings)

    @contextmanager
    def _sampling_by_model(self, settings: dict[str, Any]) -> Iterator[Sampler]:
        was_training = self.model.training
        self.model.eval()
        try:
            with self.accelerator.autocast(), sharding.gathered(self.model):
                yield TransformersSampler(model=self.model, tokens_per_pass=self.args.max_tokens_per_pass, **settings)
        finally:
            self.model.train(was_training)

    @contextmanager
    def _sampling_by_vllm(self, settings: dict[str, Any]) -> Iterator[Sampler]:
        """Send the weights once, and keep the engine awake until the block ends.

        Left to itself in sleep mode, TRL puts the engine to sleep after every call and sends the weights again, which
        here would be on every turn.
        """
        engine = self.vllm_generation
        sleeps = engine.mode == "colocate" and engine.enable_sleep_mode
        if sharding.is_sharded(engine.model):  # TRL knows only of sharding that Accelerate has done
            engine._dist.fsdp_version = 2
            sharding.reshard(engine.model)
        engine.sync_weights()
        if sleeps:
            engine.llm.wake_up(tags=["kv_cache"])
            engine.enable_sleep_mode = False
        try:
            rank, size = (
                self._ranks.rank,
                engine.tensor_parallel_size if engine.mode == "colocate" else self._ranks.size,
            )
            own: EngineSampler | ServerSampler | None = None
            if engine.mode == "colocate":
                torch.cuda.empty_cache()  # the engine's own passes take memory beside what it has set aside
                own = EngineSampler(engine=engine.llm, **settings)
            elif self._ranks.is_main:
                own = ServerSampler(client=engine.vllm_client, **settings)
            if own and size == 1:
                yield own
            else:
                first = rank - rank % size
                yield (sampler := CollectiveSampler(own, self._ranks.gather, rank, range(first, first + size)))
                sampler.serve_the_others()
        finally:
            if sleeps:
                engine.enable_sleep_mode = True
                engine.llm.sleep(level=2)
                engine._llm_weights_sleeping = True

    def _move_model_to_device(self, model: Any, device: torch.device) -> None:
        """Sharding moves each part by itself, so no card ever has to hold the whole model."""
        if not self._shards or self.is_fsdp_enabled:
            super()._move_model_to_device(model, device)

    def _lay_out_weights(self) -> None:
        """Where Accelerate's FSDP is on, it shards the weights later, and Transformers saves and loads them."""
        freeze_unread(self.model)
        if self.is_fsdp_enabled:
            plugin = self.accelerator.state.fsdp_plugin
            if plugin.fsdp_version != 2 or "FULL_STATE_DICT" not in str(plugin.state_dict_type):
                raise UsageError(
                    "Accelerate's FSDP needs version 2 and FULL_STATE_DICT. Or leave it off, and set shard_weights."
                )
        elif self._shards and not sharding.is_sharded(self.model):
            sharding.shard(self.model, self.args.device.type, self._ranks.size, self.args.bf16)
        self._saves_shards = sharding.is_sharded(self.model) and not self.is_fsdp_enabled
        if self._saves_shards:
            self.model._is_accelerate_prepared = True  # or it would be wrapped in DDP as well

    def save_model(self, output_dir: str | None = None, _internal_call: bool = False) -> None:
        """Save the model with its tokenizer and its prompt's settings."""
        folder = Path(output_dir or self.args.output_dir)
        sharding.reshard(self.model)
        if folder.parent == self._checkpoint_draft:
            self._save_beside_model(folder, is_checkpoint=True)
            super().save_model(str(folder), _internal_call=True)
            return
        is_own = folder.resolve() == self._output.path.resolve()
        output = self._output if is_own else OutputFolder(folder)
        with _explaining_writes("The model", folder), self._drafting(folder, "") as draft:
            self._save_beside_model(draft, is_checkpoint=False)
            super().save_model(str(draft), _internal_call=True)
            if self._ranks.is_main:
                output.add_model(draft, is_own and self._has_begun)
        if self.args.push_to_hub and not _internal_call:
            self.push_to_hub(commit_message="Model save", revision=self.args.hub_revision)

    def save_state(self) -> None:
        if self._ranks.is_main:
            self._output.write(TRAINER_STATE_FILE, json.dumps(asdict(self.state), indent=2, sort_keys=True) + "\n")

    def _save_beside_model(self, folder: Path, is_checkpoint: bool) -> None:
        raise NotImplementedError

    def _drafting(self, folder: Path, name: str) -> AbstractContextManager[Path]:
        return drafting(folder, name) if self._ranks.is_main else nullcontext(draft_in(folder, name))

    def _get_output_dir(self, trial: Any) -> str:
        """Transformers deletes whatever is named like a checkpoint there, so it is shown only our drafts."""
        return str(self._checkpoint_draft)

    @contextmanager
    def _args_without_secrets(self) -> Iterator[None]:
        """Transformers pickles the options beside the model."""
        own = self.args
        self.args: Any = copy.copy(own)
        vars(self.args).update(hidden({name: value for name, value in vars(own).items() if type(value) in (str, dict)}))
        try:
            yield
        finally:
            self.args = own

    def _save(self, output_dir: str | None = None, state_dict: dict[str, Any] | None = None) -> None:
        if self._saves_shards and sharding.is_sharded(self.model):
            is_adapter = hasattr(self.model, "peft_config")
            named = dict(self.model.named_parameters())
            weights = self.model.state_dict()
            tied = dict(self.model.named_parameters(remove_duplicate=False)).keys() - named.keys()
            unsaved = {name for name, weight in named.items() if is_adapter and not weight.requires_grad} | tied
            state_dict = sharding.whole(
                {name: weights[name] for name in weights if name not in unsaved}, self._ranks.is_main
            )
        with self._args_without_secrets():
            super()._save(output_dir, state_dict)

    def _save_checkpoint(self, model: Any, trial: Any) -> None:
        args, state, folder = self.args, self.state, self._output.path
        name = f"checkpoint-{state.global_step}"
        advice = " The earlier ones are whole, so you can resume."
        writing = _explaining_writes(f"Checkpoint {state.global_step}", folder, advice)
        with writing, self._drafting(folder, self._checkpoint_draft.name) as draft:
            super()._save_checkpoint(model, trial)
            if state.best_global_step and state.best_global_step == state.global_step:
                state.best_model_checkpoint = str(folder / name)
            self._ranks.wait()
            if self._ranks.is_main:
                state.save_to_json(draft / name / TRAINER_STATE_FILE)
                self._output.add_checkpoint(draft)
                self._output.keep_checkpoints(args.save_total_limit or None, state.best_model_checkpoint)
        self._ranks.wait()
        if args.push_to_hub and self._ranks.is_main:
            token = args.hub_token
            with self._args_without_secrets(), patch.dict(os.environ, {"HF_TOKEN": token} if token else {}):
                self.args.hub_token = None
                super()._push_from_checkpoint(str(folder / name))
                self._finish_current_push()
            self._output.claim_model()

    def _push_from_checkpoint(self, checkpoint_folder: str) -> None:
        """That is done once the checkpoint is in its place."""

    def _determine_best_metric(self, metrics: dict[str, float], trial: Any) -> bool:
        """An evaluation that lost episodes has no rate, and so is not the best."""
        name = f"eval_{(self.args.metric_for_best_model or '').removeprefix('eval_')}"
        has_no_rate = name not in metrics and "eval_success_rate" not in metrics
        return False if has_no_rate else super()._determine_best_metric(metrics, trial)

    def _save_optimizer_and_scheduler(self, output_dir: str) -> None:
        if not self._saves_shards:
            super()._save_optimizer_and_scheduler(output_dir)
            return
        saved = self.optimizer.state_dict()
        saved["state"] = {key: sharding.whole(values, self._ranks.is_main) for key, values in saved["state"].items()}
        if self._ranks.is_main:
            torch.save(saved, Path(output_dir, "optimizer.pt"))
            torch.save(self.lr_scheduler.state_dict(), Path(output_dir, "scheduler.pt"))

    def _load_from_checkpoint(self, resume_from_checkpoint: str, model: Any = None) -> None:
        with sharding.taking_whole_weights(self.model):
            if not self._load_renamed(resume_from_checkpoint):
                super()._load_from_checkpoint(resume_from_checkpoint, model)

    def _load_best_model(self) -> None:
        with sharding.taking_whole_weights(self.model):
            if not self._load_renamed(self.state.best_model_checkpoint):
                super()._load_best_model()

    def _load_renamed(self, checkpoint: str) -> bool:
        """Gemma 3 and most mixtures of experts are saved in an older layout, whose weights `Trainer` would skip."""
        stored = set()
        for file in Path(checkpoint).glob("model*.safetensors"):
            with safe_open(file, "pt") as opened:
                stored.update(opened.keys())
        if self.is_fsdp_enabled or stored <= self.model.state_dict().keys():
            return False
        self.model.load_state_dict(type(self.model).from_pretrained(checkpoint, dtype=self.model.dtype).state_dict())
        return True

    def _load_optimizer_and_scheduler(self, checkpoint: str | None) -> None:
        if not (self._saves_shards and checkpoint):
            super()._load_optimizer_and_scheduler(checkpoint)
            return
        saved = torch.load(Path(checkpoint, "optimizer.pt"), "cpu", mmap=True)
        weights = [weight for group in self.optimizer.param_groups for weight in group["params"]]
        for key, values in saved["state"].items():
            values |= {name: sharding.laid_out_as(weights[key], value).clone() for name, value in values.items()}
        self.optimizer.load_state_dict(saved)
        self.lr_scheduler.load_state_dict(torch.load(Path(checkpoint, "scheduler.pt")))


@contextmanager
def _explaining_writes(what: str, folder: Path, advice: str = "") -> Iterator[None]:
    try:
        yield
    except Exception as error:
        # torch, safetensors and tokenizers each report a failed write in their own way.
        if not (isinstance(error, OSError) or "inline_container" in str(error) or "os error" in str(error)):
            raise
        raise UsageError(
            f"{what} cannot be written to {folder}. {describe(error):.200}. Make room on the disk.{advice}"
        ) from error


@contextmanager
def explaining_memory() -> Iterator[None]:
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        # On a CPU, torch has no class of error for it.
        if not (isinstance(error, MemoryError | torch.OutOfMemoryError) or "can't allocate memory" in str(error)):
            raise
        raise UsageError(
            "Memory ran out. Lower max_tokens_per_pass, and with vLLM vllm_gpu_memory_utilization; then resume.\n"
            "If that is not enough, lower max_prompt_tokens, or use shard_weights or LoRA."
        ) from error


def _environment_reward(**_: Any) -> list[float]:
    raise UsageError("EnvRLTrainer takes its rewards from environments. Use train() and evaluate().")
