"""The KL term's reference policy: a copy of all that training can change, kept on the CPU."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor
from transformers import PreTrainedModel

from envrl_trl.distributed import sharding


class Reference:
    """Starts as the model is now, or as a file has it. Each process keeps only its own shards."""

    def __init__(self, model: PreTrainedModel, file: Path | None = None) -> None:
        self._model = model
        stored = load_file(file) if file else {}
        self._kept = {
            name: sharding.local(sharding.laid_out_as(weight, stored[name]) if file else weight).to("cpu", copy=True)
            for name, weight in self._weights().items()
        }

    @contextmanager
    def in_place(self) -> Iterator[None]:
        """The model is the reference for a while, which takes no second model's memory on the device."""
        self._swap()
        try:
            yield
        finally:
            self._swap()

    def save(self, file: Path, writes: bool) -> None:
        with self.in_place():
            weights = sharding.whole(self._weights(), writes)
            if writes:
                save_file(weights, file)

    @torch.no_grad()
    def _swap(self) -> None:
        for name, weight in self._weights().items():
            here = sharding.local(weight)
            former, self._kept[name] = self._kept[name], here.to("cpu", copy=True)
            here.copy_(former)

    def _weights(self) -> dict[str, Tensor]:
        sharding.reshard(self._model)
        return {name: weight.detach() for name, weight in self._model.named_parameters() if weight.requires_grad}
