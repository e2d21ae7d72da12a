"""Weights that FSDP2 has spread over the processes. Each function also takes a model or tensor that is not sharded."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import FSDPModule, MixedPrecisionPolicy, fully_shard
from torch.distributed.tensor import DTensor, distribute_tensor
from transformers import PreTrainedModel


def is_sharded(model: PreTrainedModel) -> bool:
    return isinstance(model, FSDPModule)


def shard(model: PreTrainedModel, device: str, processes: int, in_bfloat16: bool) -> None:
    """Each layer is gathered by itself. With `in_bfloat16`, it travels so, and its gradient in float32."""
    precision = MixedPrecisionPolicy(torch.bfloat16, torch.float32) if in_bfloat16 else MixedPrecisionPolicy()
    options: dict[str, Any] = {"mesh": init_device_mesh(device, (processes,)), "mp_policy": precision}
    for module in reversed(list(model.modules())):
        if type(module).__name__ in (model._no_split_modules or ()):
            fully_shard(module, **options)
    fully_shard(model, **options)


def reshard(model: PreTrainedModel) -> None:
    """A forward pass with no backward pass leaves the outermost weights gathered."""
    for module in _units(model):
        module.reshard()


@contextmanager
def gathered(model: PreTrainedModel) -> Iterator[None]:
    """Every process holds all weights, so that each may run the model as often as it likes."""
    units = _units(model)
    if units:
        with torch.no_grad():  # FSDP2 sets itself up in its first forward pass
            model(input_ids=torch.zeros((1, 1), dtype=torch.long, device=model.device), use_cache=False)
    for module in units:
        module.set_reshard_after_forward(False, recurse=False)
        module.unshard()
    yield
    for module in units:
        module.set_reshard_after_forward(module is not model, recurse=False)
        module.reshard()


def local(tensor: Tensor) -> Tensor:
    return tensor.to_local() if isinstance(tensor, DTensor) else tensor


def whole(values: Mapping[str, Any], is_wanted: bool = True) -> dict[str, Any]:
    """Whole tensors on the CPU. All processes must call this, and those that do not want the result get nothing."""
    found = {}
    for name, value in values.items():
        value = value.full_tensor() if isinstance(value, DTensor) else value
        if is_wanted:
            found[name] = value.detach().cpu() if isinstance(value, Tensor) else value
    return found


def laid_out_as(weight: Tensor, value: Any) -> Any:
    """This process's part of a whole tensor that belongs to a sharded weight. Anything else stays as it is."""
    if isinstance(weight, DTensor) and type(value) is Tensor and value.shape == weight.shape:
        return distribute_tensor(value, weight.device_mesh, weight.placements, src_data_rank=None)
    return value


@contextmanager
def taking_whole_weights(model: PreTrainedModel) -> Iterator[None]:
    """Lets `load_state_dict` take the tensors of an ordinary checkpoint."""

    def cut(module: Any, values: dict[str, Any], *_: object) -> None:
        for name, weight in module.named_parameters(remove_duplicate=False):
            if name in values:
                values[name] = laid_out_as(weight, values[name])

    reshard(model)
    with model.register_load_state_dict_pre_hook(cut):
        yield


def _units(model: PreTrainedModel) -> list[FSDPModule]:
    return [module for module in model.modules() if isinstance(module, FSDPModule)]
