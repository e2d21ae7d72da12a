"""A TRL trainer for agents in text environments, with dynamics heads, environment-level advantages and a curriculum."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from envrl_trl.algorithms.heads import DynamicsHead, HeadExample, InverseDynamicsHead, StatePredictionHead, Transition
from envrl_trl.algorithms.planning import RolloutError
from envrl_trl.runs.pool import Member, Pool
from gymverse_envs.core import require_extra as _require_extra

if TYPE_CHECKING:
    from envrl_trl.config import EnvRLConfig
    from envrl_trl.trainer import EnvRLTrainer

__all__ = [
    "DynamicsHead",
    "EnvRLConfig",
    "EnvRLTrainer",
    "HeadExample",
    "InverseDynamicsHead",
    "Member",
    "Pool",
    "RolloutError",
    "StatePredictionHead",
    "Transition",
]

# These import torch, which takes seconds and may not be installed.
_LAZY = {"EnvRLConfig": "envrl_trl.config", "EnvRLTrainer": "envrl_trl.trainer"}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    _require_extra("train", "Training", "torch", "trl")
    return getattr(import_module(_LAZY[name]), name)
