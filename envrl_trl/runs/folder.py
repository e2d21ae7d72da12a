"""A run's output folder: whether it is free, which checkpoint to resume from, and the episode files."""

import json
import re
import shutil
import warnings
import zipfile
from collections.abc import Sequence
from pathlib import Path

from safetensors import SafetensorError, safe_open

from envrl_trl.runs.state import STATE_FILE
from gymverse_envs import Episode, UsageError
from gymverse_envs.core.storage import write_whole
from gymverse_envs.rollout.episodes import METRICS_FILE, METRICS_FORMAT, as_lines
from gymverse_envs.rollout.prompt import PROMPT_FILE

REFERENCE_FILE = "reference.safetensors"
SUMMARY_FILE = "summary.json"
PLOT_FILE = "training.png"

_ROLLOUT_FILES = "episodes/rollout-*.jsonl"
_MODEL_FILES = (
    "model*.safetensors",
    "model.safetensors.index.json",
    "adapter_model.safetensors",
    "adapter_config.json",
)
_RUN_FILES = (
    *("checkpoint-[0-9]*", _ROLLOUT_FILES, "evaluations/*.jsonl", "trainer_state.json"),
    *(METRICS_FILE, PROMPT_FILE, SUMMARY_FILE, PLOT_FILE, *_MODEL_FILES),
)


class OutputFolder:
    def __init__(self, path: str, overwrite: bool) -> None:
        self.path = Path(path)
        self._overwrite = overwrite

    def check(self, resume: str | Path | bool | None, model_name: str) -> tuple[Path | None, list[Path]]:
        """Return the checkpoint to start from, if any, and what must be deleted first. This changes nothing."""
        if self.path.exists() and not self.path.is_dir():
            raise UsageError(f"The output_dir {self.path} is a file. Name a folder.")
        checkpoint = self._find_checkpoint(resume)
        if checkpoint is not None and checkpoint.resolve().parent == self.path.resolve():
            done = _number(checkpoint)
            later = [path for path in self._checkpoints() if _number(path) > done]
            if any(map(_is_whole, later)) and not self._overwrite:
                raise UsageError(
                    f"{self.path} has checkpoints after {checkpoint.name}. "
                    "Choose another output_dir, or set overwrite_output_dir to delete them."
                )
            replayed = [path for path in self.path.glob(_ROLLOUT_FILES) if _number(path) >= done]
            repeated = [path for path in self.path.glob("evaluations/rl-*.jsonl") if _number(path) > done]
            return checkpoint, later + replayed + repeated
        earlier = [path for pattern in _RUN_FILES for path in self.path.glob(pattern)]
        if earlier and not (self._overwrite or resume):
            raise UsageError(
                f"{self.path} holds another run ({earlier[0].name}). Choose another output_dir, "
                "continue that run with resume_from_checkpoint, or set overwrite_output_dir to delete it."
            )
        if earlier and model_name and Path(model_name).resolve().is_relative_to(self.path.resolve()):
            raise UsageError(
                f"Overwriting {self.path} would delete the model to be trained. Choose another output_dir."
            )
        return checkpoint, earlier

    def delete(self, paths: Sequence[Path]) -> None:
        for path in paths:
            shutil.rmtree(path) if path.is_dir() else path.unlink()

    def drop_unless_whole(self, rollouts: int) -> None:
        if not _is_whole(checkpoint := self.path / f"checkpoint-{rollouts}"):
            shutil.rmtree(checkpoint, ignore_errors=True)

    def log_rollout(self, rollout: int, episodes: Sequence[Episode], keep: int | None) -> None:
        write_whole(self.path / "episodes" / f"rollout-{rollout:06}.jsonl", as_lines(episodes))
        if keep is not None:
            self.delete([path for path in self.path.glob(_ROLLOUT_FILES) if _number(path) <= rollout - keep])

    def log_evaluation(self, stage: str, rollouts: int, episodes: Sequence[Episode]) -> None:
        write_whole(self.path / "evaluations" / f"{stage.replace(' ', '-')}-{rollouts:06}.jsonl", as_lines(episodes))

    def log_metrics(self, history: Sequence[dict[str, float]]) -> None:
        """Written whole each time, so that it is right after a resume too."""
        write_whole(self.path / METRICS_FILE, json.dumps({"format": METRICS_FORMAT, "history": history}, default=float))

    def _checkpoints(self) -> list[Path]:
        found = (path for path in self.path.glob("checkpoint-*") if re.fullmatch(r"checkpoint-[0-9]+", path.name))
        return sorted(found, key=_number, reverse=True)

    def _find_checkpoint(self, resume: str | Path | bool | None) -> Path | None:
        if not resume:
            return None
        if resume is not True:
            if not _is_whole(Path(resume)):
                raise UsageError(
                    f"{resume} is not a whole checkpoint. Set resume_from_checkpoint to true for the newest."
                )
            return Path(resume)
        for path in self._checkpoints():
            if _is_whole(path):
                return path
            warnings.warn(f"{path} is not whole, and was passed over.", stacklevel=2)
        # A run that was stopped before its first checkpoint starts again, but nothing that was finished is deleted.
        has_model = any(any(self.path.glob(pattern)) for pattern in _MODEL_FILES)
        if has_model or any(_is_json(path / "trainer_state.json") for path in self._checkpoints()):
            raise UsageError(f"{self.path} has no whole checkpoint to resume from. Leave out resume_from_checkpoint.")
        warnings.warn(f"{self.path} has no checkpoint yet, so the run starts from its beginning.", stacklevel=2)
        return None


def _number(path: Path) -> int:
    return int(re.findall(r"[0-9]+", f"0 {path.stem}")[-1])


def _is_json(path: Path) -> bool:
    try:
        return json.loads(path.read_bytes()) is not None
    except (OSError, ValueError):
        return False


def _is_whole(checkpoint: Path) -> bool:
    """The trainer's state is written last. After a power cut, though, an earlier file may still be short."""
    try:
        for path in checkpoint.glob("*.safetensors"):
            safe_open(path, "pt")
    except (OSError, SafetensorError):
        return False
    optimizer = next(checkpoint.glob("optimizer.*"), checkpoint / "optimizer.pt")  # Accelerate's FSDP writes a .bin
    return (
        all(_is_json(checkpoint / name) for name in ("trainer_state.json", STATE_FILE))
        and any(checkpoint.glob("*model*.safetensors"))
        and all(map(zipfile.is_zipfile, (optimizer, checkpoint / "scheduler.pt", *checkpoint.glob("rng_state*.pth"))))
    )
