"""What a checkpoint and a saved model consist of, and whether a checkpoint is whole."""

import json
import zipfile
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from gymverse_envs.core import file_digest
from gymverse_envs.rollout import PROMPT_FILE

STATE_FILE = "envrl_state.json"
TRAINER_STATE_FILE = "trainer_state.json"
REFERENCE_FILE = "reference.safetensors"
SUMMARY_FILE, PLOT_FILE = "summary.json", "training.png"

WEIGHT_FILES = (
    *("model.safetensors", "model-?????-of-?????.safetensors", "model.safetensors.index.json"),
    *("adapter_model.safetensors", "adapter_config.json"),
)
MODEL_FILES = (
    *(*WEIGHT_FILES, "config.json", "generation_config.json", "training_args.bin", PROMPT_FILE, "chat_template.jinja"),
    *("tokenizer.json", "tokenizer_config.json", "tokenizer.model", "special_tokens_map.json", "added_tokens.json"),
    *("vocab.json", "merges.txt", "processor_config.json", "preprocessor_config.json"),
)
OTHER_WEIGHT_FILES = ("pytorch_model*.bin", "adapter_model.bin", "tf_model.h5", "flax_model.msgpack")
"""We write none of these, but a model saved beside them would take their place."""
CHECKPOINT_FILES = (
    *(*MODEL_FILES, STATE_FILE, TRAINER_STATE_FILE, REFERENCE_FILE, "README.md", "pytorch_model_fsdp.bin"),
    *("optimizer.pt", "optimizer.bin", "scheduler.pt", "scaler.pt", "rng_state.pth", "rng_state_[0-9]*.pth"),
)


def matching(folder: Path, patterns: tuple[str, ...]) -> list[Path]:
    return [path for pattern in patterns for path in sorted(folder.glob(pattern))]


def json_in(path: Path) -> dict[str, Any]:
    """Empty unless the file holds a JSON object."""
    try:
        found = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return found if isinstance(found, dict) else {}


def rollouts_of(checkpoint: Path) -> int:
    """By its contents, since it may have been renamed."""
    return json_in(checkpoint / TRAINER_STATE_FILE)["global_step"]


def identity_of(checkpoint: Path) -> str:
    return file_digest(checkpoint / TRAINER_STATE_FILE)


def is_whole(checkpoint: Path) -> bool:
    try:
        for path in checkpoint.glob("*.safetensors"):
            safe_open(path, "pt")
    except (OSError, SafetensorError):
        return False
    optimizer = next(checkpoint.glob("optimizer.*"), checkpoint / "optimizer.pt")  # Accelerate's FSDP writes a .bin
    return (
        all(json_in(checkpoint / name) for name in (TRAINER_STATE_FILE, STATE_FILE))
        and any(checkpoint.glob("*model*.safetensors"))
        and all(map(zipfile.is_zipfile, (optimizer, checkpoint / "scheduler.pt", *checkpoint.glob("rng_state*.pth"))))
    )
