"""The memory that a run has: that of this machine, or of a card that the user names."""

import os
import re
from typing import TYPE_CHECKING, NamedTuple

import torch

from gymverse_envs import UsageError

if TYPE_CHECKING:
    from envrl_trl.config import EnvRLConfig

GIB = 2**30
_SIZES = {
    **{"T4": 16, "L4": 24, "A10": 24, "A10G": 24, "RTX3090": 24, "RTX4090": 24, "RTX5090": 32, "A100-40": 40},
    **{"A40": 48, "A6000": 48, "L40S": 48, "A100-80": 80, "H100": 80, "H200": 141, "B200": 180},
}
_USABLE = 0.93
"""Of a card's nominal GiB. Error correction and the driver take up to the rest."""


class Card(NamedTuple):
    name: str
    size: float
    """In bytes."""
    count_in_run: int = 1
    is_gpu: bool = True


def card_named(text: str) -> Card:
    match = re.fullmatch(r"(?:([1-9]\d{0,3})X)?(.+?)(?:GI?B)?", re.sub(r"[\s_-]", "", text.upper()))
    sizes = {name.replace("-", ""): size for name, size in _SIZES.items()}
    name = match[2] if match else ""
    size = sizes.get(name) or sizes.get(f"RTX{name}") or (int(name) if re.fullmatch(r"[1-9]\d{0,2}", name) else 0)
    if not (match and size):
        raise UsageError(f"Name the card by its memory, as in 24GB or 8x80GB, or as one of {', '.join(_SIZES)}.")
    return Card("each card of " * bool(match[1]) + text.strip(), size * GIB * _USABLE, int(match[1] or 1))


def this_card(args: "EnvRLConfig") -> Card:
    if args.device.type == "cuda":
        properties = torch.cuda.get_device_properties(args.device)
        return Card(properties.name, properties.total_memory, args.world_size)
    return Card("this machine", os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"), args.world_size, False)
