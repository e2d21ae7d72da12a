"""What the libraries' saving and loading lack: weights that we have sharded, and safety from kills and full disks.

A checkpoint has the same files whether or not the weights were sharded, so either kind of run can resume it.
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
from safetensors import safe_open
from transformers import PreTrainedModel
from trl import GRPOTrainer

from envrl_trl.config import EnvRLConfig
from envrl_trl.distributed import sharding
from envrl_trl.distributed.ranks import Ranks
from envrl_trl.inference.loading import NO_HUB_KERNELS
from envrl_trl.runs.checkpoints import TRAINER_STATE_FILE
from envrl_trl.runs.folder import OutputFolder
from envrl_trl.runs.ledger import draft_in, drafting
from gymverse_envs import UsageError
from gymverse_envs.core import describe, hidden


class SavingTrainer(GRPOTrainer):
    _ranks: Ranks
    _saves_shards: bool

    def __init__(self, model: str | PreTrainedModel, reward_funcs: Any, args: EnvRLConfig, **options: Any) -> None:
        super().__init__(model, reward_funcs, args, **options)
        self._output = OutputFolder(args.output_dir, args.overwrite_output_dir)
        self._checkpoint_draft = draft_in(self._output.path, "checkpoint")
        self._has_begun = False
        """Whether this trainer's run is the one in the output folder."""

    def create_model_card(self, *args: Any, **options: Any) -> None:
        """TRL writes a card at every checkpoint. A README.md that is already there may be the user's own."""
        if not Path(self.args.output_dir, "README.md").exists():
            with _explaining_writes("The model's card", self._output.path):
                super().create_model_card(*args, **options)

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

    def _save_checkpoint(self, model: torch.nn.Module, trial: Any) -> None:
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

    def _load_from_checkpoint(self, resume_from_checkpoint: str, model: torch.nn.Module | None = None) -> None:
        with sharding.taking_whole_weights(self.model):
            if not self._load_renamed(resume_from_checkpoint):
                super()._load_from_checkpoint(resume_from_checkpoint, model)

    def _load_best_model(self) -> None:
        with sharding.taking_whole_weights(self.model):
            if not self._load_renamed(self.state.best_model_checkpoint):
                super()._load_best_model()

    def _issue_warnings_after_load(self, load_result: Any) -> None:
        """Tied weights are stored under one of their names, and `Trainer` would call the others missing."""
        weights, missing = dict(self.model.named_parameters(remove_duplicate=False)), load_result.missing_keys
        loaded = {id(weight) for name, weight in weights.items() if name not in missing}
        lost = [name for name in missing if id(weights.get(name)) not in loaded]
        super()._issue_warnings_after_load(load_result._replace(missing_keys=lost))

    def _load_renamed(self, checkpoint: str) -> bool:
        """Gemma 3 and most mixtures of experts are saved in an older layout, whose weights `Trainer` would skip."""
        stored = set()
        for file in Path(checkpoint).glob("model*.safetensors"):
            with safe_open(file, "pt") as opened:
                stored.update(opened.keys())
        if self.is_fsdp_enabled or stored <= self.model.state_dict().keys():
            return False
        saved = type(self.model).from_pretrained(checkpoint, dtype=self.model.dtype, **NO_HUB_KERNELS)
        self.model.load_state_dict(saved.state_dict())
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
