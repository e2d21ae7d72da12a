"""`GRPOTrainer` without its data set: its constructor, its loop, its optimiser and its vLLM engine."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any
from unittest.mock import patch

import torch
from datasets import Dataset
from torch.utils.data import DataLoader
from transformers import PreTrainedModel
from trl.trainer import grpo_trainer

from envrl_trl.algorithms.muon import Muon
from envrl_trl.batching.logits import Filters
from envrl_trl.compat.saving import SavingTrainer
from envrl_trl.config import EnvRLConfig
from envrl_trl.distributed import sharding
from envrl_trl.distributed.ranks import Ranks
from envrl_trl.inference.agent import Sampler
from envrl_trl.inference.engine import CollectiveSampler, EngineSampler, ServerSampler
from envrl_trl.inference.loading import freeze_unread
from envrl_trl.inference.sampling import TransformersSampler
from gymverse_envs import UsageError


class RolloutTrainer(SavingTrainer):
    """`GRPOTrainer` for a subclass that gets its data and its rewards by playing."""

    def __init__(self, model: str | PreTrainedModel, args: EnvRLConfig, **options: Any) -> None:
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

    def get_train_dataloader(self) -> DataLoader:
        """One empty batch for each rollout: the environments supply the data."""
        steps: Any = range(self.args.max_steps)
        return DataLoader(steps, collate_fn=lambda _: {})

    def create_optimizer(self, *given: Any, **options: Any) -> torch.optim.Optimizer:
        args = self.args
        if args.optim == "muon" and self.optimizer is None:
            if self.is_fsdp_enabled or self._saves_shards:
                raise UsageError('optim="muon" needs whole weights. Leave out shard_weights and FSDP, or it.')
            betas = args.adam_beta1, args.adam_beta2
            self.optimizer: Any = Muon(self.model, args.learning_rate, betas, args.adam_epsilon, args.weight_decay)
        return super().create_optimizer(*given, **options)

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

    def _move_model_to_device(self, model: torch.nn.Module, device: torch.device) -> None:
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
