"""What Transformers' saving and loading lack: weights that we have sharded, and safety from kills and full disks.

A checkpoint has the same files whether or not the weights were sharded, so either kind of run can resume it. The
methods overridden here are private to Transformers: check them when raising its version.
"""

from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from trl import GRPOTrainer

from envrl_trl import sharding
from envrl_trl.output_folder import OutputFolder
from envrl_trl.team import Team
from gymverse_envs import UsageError
from gymverse_envs.core.errors import describe


class CheckpointingTrainer(GRPOTrainer):
    _team: Team
    _output: OutputFolder

    def _settle_sharding(self) -> None:
        """Where Accelerate's FSDP is on, it shards the weights later, and Transformers saves and loads them."""
        if self.is_fsdp_enabled:
            plugin = self.accelerator.state.fsdp_plugin
            if plugin.fsdp_version != 2 or "FULL_STATE_DICT" not in str(plugin.state_dict_type):
                raise UsageError(
                    "Accelerate's FSDP needs version 2 and FULL_STATE_DICT. Or leave it off, and set shard_weights."
                )
        elif self.args.shard_weights and self._team.size > 1 and not sharding.is_sharded(self.model):
            sharding.shard(self.model, self._team.size, self.args.bf16)
        self._saves_shards = sharding.is_sharded(self.model) and not self.is_fsdp_enabled
        if self._saves_shards:
            self.model._is_accelerate_prepared = True  # or it would be wrapped in DDP as well

    def save_model(self, output_dir: str | None = None, _internal_call: bool = False) -> None:
        sharding.reshard(self.model)
        super().save_model(output_dir, _internal_call)

    def _save(self, output_dir: str | None = None, state_dict: dict[str, Any] | None = None) -> None:
        if self._saves_shards and sharding.is_sharded(self.model):
            is_adapter = hasattr(self.model, "peft_config")
            named = dict(self.model.named_parameters())
            weights = self.model.state_dict()
            tied = dict(self.model.named_parameters(remove_duplicate=False)).keys() - named.keys()
            unsaved = {name for name, weight in named.items() if is_adapter and not weight.requires_grad} | tied
            state_dict = sharding.whole(
                {name: weights[name] for name in weights if name not in unsaved}, self._team.leads
            )
        super()._save(output_dir, state_dict)

    def _save_checkpoint(self, model: Any, trial: Any) -> None:
        try:
            super()._save_checkpoint(model, trial)
        except (OSError, SafetensorError, RuntimeError) as error:
            if isinstance(error, RuntimeError) and "inline_container" not in str(error):  # how torch reports a write
                raise
            self._output.drop_unless_whole(self.state.global_step)
            raise UsageError(
                f"Checkpoint {self.state.global_step} cannot be written to {self._output.path}. "
                f"{describe(error):.200}\nThe earlier ones are whole. Make room on the disk, and resume."
            ) from error

    def _save_optimizer_and_scheduler(self, output_dir: str) -> None:
        if not self._saves_shards:
            super()._save_optimizer_and_scheduler(output_dir)
            return
        saved = self.optimizer.state_dict()
        saved["state"] = {key: sharding.whole(values, self._team.leads) for key, values in saved["state"].items()}
        if self._team.leads:
            torch.save(saved, Path(output_dir, "optimizer.pt"))
            torch.save(self.lr_scheduler.state_dict(), Path(output_dir, "scheduler.pt"))

    def _save_rng_state(self, output_dir: str) -> None:
        super()._save_rng_state(output_dir)
        self._team.wait()  # the file that marks a checkpoint as whole comes next, and then older ones are deleted

    def _load_from_checkpoint(self, resume_from_checkpoint: str, model: Any = None) -> None:
        with sharding.taking_whole_weights(self.model):
            super()._load_from_checkpoint(resume_from_checkpoint, model)

    def _load_best_model(self) -> None:
        with sharding.taking_whole_weights(self.model):
            super()._load_best_model()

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
