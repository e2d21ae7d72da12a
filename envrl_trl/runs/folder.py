"""A run's output folder: whether it is free, which checkpoint to resume from, and all that is written to it."""

import json
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from envrl_trl.runs import checkpoints
from envrl_trl.runs.checkpoints import TRAINER_STATE_FILE, identity_of, is_whole, matching, rollouts_of
from envrl_trl.runs.ledger import Ledger, drafting
from gymverse_envs import Episode, UsageError
from gymverse_envs.core import held
from gymverse_envs.rollout import METRICS_FILE, METRICS_FORMAT, as_lines

_ROLLOUT_FILES = "episodes/*rollout-*.jsonl"
_CHECKPOINT = re.compile("checkpoint-([0-9]+)")


class Start(NamedTuple):
    checkpoint: Path | None
    superseded: list[str]
    """The files that make way."""
    is_same_run: bool


class OutputFolder:
    """Use it inside `held`, and on one process only."""

    def __init__(self, path: str | Path, overwrite: bool = False) -> None:
        self.path, self._overwrite = Path(path), overwrite
        self._holders = 0

    @contextmanager
    def held(self) -> Iterator["OutputFolder"]:
        if self.path.exists() and not self.path.is_dir():
            raise UsageError(f"The output_dir {self.path} is a file. Name a folder.")
        with held(self.path, is_folder=True):
            if not self._holders:
                self._ledger = Ledger(self.path)
            self._holders += 1
            try:
                yield self
            finally:
                self._holders -= 1

    def check(self, resume: str | Path | bool | None, model_name: str) -> Start:
        """How a run would start here. Nothing of an earlier one is deleted yet."""
        ledger = self._ledger
        ledger.recover()
        earlier = [name for name in ledger.recorded() if ledger.owns(name) or _CHECKPOINT.match(name)]
        if not (earlier and ledger.checkpoints):  # they were copied here, or written before runs kept a record
            ledger.checkpoints = [identity_of(path.parent) for path in self.path.glob(f"*/{TRAINER_STATE_FILE}")]
        checkpoint = self._find_checkpoint(resume, earlier)
        is_same_run = bool(checkpoint and identity_of(checkpoint) in ledger.checkpoints)
        if checkpoint and is_same_run:
            superseded = self._after(checkpoint, earlier)
        else:
            superseded = earlier
            if earlier and not (self._overwrite or (resume is True)):
                goes_on = "" if resume else "continue that run with resume_from_checkpoint, "
                raise UsageError(
                    f"{self.path} holds another run ({earlier[0]}). Choose another output_dir, {goes_on}"
                    "or set overwrite_output_dir to delete it."
                )
        model = Path(model_name).resolve() if model_name else None
        if any((self.path / name).resolve().parent == model for name in superseded):
            raise UsageError(
                f"Overwriting {self.path} would delete the model to be trained. Choose another output_dir."
            )
        self._require_room(rollouts_of(checkpoint) if checkpoint else -1)
        return Start(checkpoint, superseded, is_same_run)

    def begin(self, start: Start) -> None:
        ledger, checkpoint = self._ledger, start.checkpoint
        ledger.save()
        ledger.delete(start.superseded)
        if not start.is_same_run:
            ledger.checkpoints = [identity_of(checkpoint)] if checkpoint else []
        if not (checkpoint and start.is_same_run and (ledger.finished or 0) <= rollouts_of(checkpoint)):
            ledger.finished = None
        ledger.save()

    def finish(self, rollouts: int) -> None:
        self._ledger.finished = rollouts
        self._ledger.save()

    def add_checkpoint(self, draft: Path) -> Path:
        """`draft` holds the checkpoint's folder, and nothing else."""
        (made,) = draft.iterdir()
        self._require_no_obstacle(draft)
        self._ledger.checkpoints.append(identity_of(made))
        self._ledger.publish(draft)
        return self.path / made.name

    def keep_checkpoints(self, most: int | None, best: str | None = None, keeps_newest: bool = True) -> None:
        """Delete the older ones. As in Transformers, the best one counts among the `most`."""
        names = sorted({name.partition("/")[0] for name in self._ledger.recorded("checkpoint-*/*")}, key=_number)
        kept = {*names[-1:] * keeps_newest, *(name for name in names if best and Path(best) == self.path / name)}
        for name in reversed(names):
            if most is None or len(kept) < most:
                kept.add(name)
        dropped = set(names) - kept
        self._ledger.delete([name for name in self._ledger.recorded() if name.partition("/")[0] in dropped])

    def add_model(self, draft: Path, is_own_run: bool) -> None:
        """If the model cannot take its place, it is kept under another name."""
        try:
            with self.held():
                if not (is_own_run or self._overwrite) and self._ledger.recorded(f"*{METRICS_FILE}"):
                    raise UsageError(f"{self.path} holds another run, whose model would be replaced.")
                self._require_no_obstacle(draft)
                weights = (name for pattern in checkpoints.WEIGHT_FILES for name in self._ledger.recorded(pattern))
                stale = [name for name in weights if "/" not in name and not (draft / name).exists()]
                self._ledger.publish(draft)
                self._ledger.delete(stale)
        except UsageError as error:
            raise UsageError(f"{error} The model is in {draft.rename(self.path / f'model-{draft.name}')}.") from None

    def claim_model(self) -> None:
        """Transformers has copied a checkpoint's model here, to upload it."""
        self._ledger.claim(path.name for path in matching(self.path, checkpoints.MODEL_FILES))
        self._ledger.save()

    def write(self, name: str, content: str | bytes) -> Path:
        """Where a file of the user's has that name, ours gets another."""
        with self.held(), drafting(self.path) as draft:
            while self._ledger.is_foreign(name):
                name = Path(name).with_name(f"gymverse-{Path(name).name}").as_posix()
            (draft / name).parent.mkdir(exist_ok=True)
            (draft / name).write_bytes(content.encode() if isinstance(content, str) else content)
            self._ledger.publish(draft)
        return self.path / name

    def log_rollout(self, rollout: int, episodes: Sequence[Episode], keep: int | None) -> None:
        self.write(f"episodes/rollout-{rollout:06}.jsonl", as_lines(episodes))
        if keep is not None:
            self._ledger.delete(
                [one for one in self._ledger.recorded(_ROLLOUT_FILES) if _number(one) <= rollout - keep]
            )

    def log_evaluation(self, stage: str, rollouts: int, episodes: Sequence[Episode]) -> None:
        self.write(f"evaluations/{stage.replace(' ', '-')}-{rollouts:06}.jsonl", as_lines(episodes))

    def log_metrics(self, history: Sequence[dict[str, float]]) -> None:
        """Written whole each time, so that it is right after a resume too."""
        self.write(METRICS_FILE, json.dumps({"format": METRICS_FORMAT, "history": history}, default=float))

    def _find_checkpoint(self, resume: str | Path | bool | None, earlier: Sequence[str]) -> Path | None:
        if not resume:
            return None
        if resume is not True:
            if not is_whole(Path(resume)):
                raise UsageError(
                    f"{resume} is not a whole checkpoint. Set resume_from_checkpoint to true for the newest."
                )
            return Path(resume)
        folders = sorted(path for path in self.path.iterdir() if path.is_dir())
        whole = [path for path in folders if is_whole(path) and identity_of(path) in self._ledger.checkpoints]
        newest = max(whole, key=lambda path: (rollouts_of(path), bool(_CHECKPOINT.fullmatch(path.name))), default=None)
        for path in set(folders) - set(whole):
            if _CHECKPOINT.fullmatch(path.name) and _number(path.name) > (rollouts_of(newest) if newest else -1):
                warnings.warn(f"{path} is not whole, and was passed over.", stacklevel=2)
        if newest is None:
            # A run that was stopped before its first checkpoint starts again, but nothing finished is deleted.
            has_weights = any(Path(name).match(pattern) for name in earlier for pattern in checkpoints.WEIGHT_FILES)
            if earlier and (has_weights or self._ledger.finished is not None):
                raise UsageError(
                    f"{self.path} has no whole checkpoint to resume from. Leave out resume_from_checkpoint."
                )
            warnings.warn(f"{self.path} has no checkpoint yet, so the run starts from its beginning.", stacklevel=2)
        return newest

    def _after(self, checkpoint: Path, earlier: Sequence[str]) -> list[str]:
        """The run's files from after a checkpoint."""
        ledger, done = self._ledger, rollouts_of(checkpoint)
        later = [name for name in earlier if _CHECKPOINT.match(name) and _number(name.partition("/")[0]) > done]
        has_later = any(is_whole(self.path / name) for name in {name.partition("/")[0] for name in later})
        ended_later = bool(earlier) and (ledger.finished or 0) > done
        if (has_later or ended_later) and not self._overwrite:
            raise UsageError(
                f"{self.path} has {'checkpoints' if has_later else 'a run that ended'} after {checkpoint.name}. "
                "Choose another output_dir, or set overwrite_output_dir to delete what came later."
            )
        if not has_later:  # they are damaged, and so no longer have the content that was recorded
            ledger.claim(name for name in later if any(ledger.owns(one) for one in later))
        replayed = [name for name in ledger.recorded(_ROLLOUT_FILES) if _number(name) >= done]
        repeated = [name for name in ledger.recorded("evaluations/*rl-*.jsonl") if _number(name) > done]
        return later + replayed + repeated + [name for name in earlier if ended_later and "/" not in name]

    def _require_room(self, done: int) -> None:
        """Find now what would stand in the way of a checkpoint or of the model."""
        needed = matching(self.path, checkpoints.MODEL_FILES + checkpoints.OTHER_WEIGHT_FILES)
        for path in self.path.glob("checkpoint-*"):
            if _CHECKPOINT.fullmatch(path.name) and _number(path.name) > done:
                own = [file for file in matching(path, checkpoints.CHECKPOINT_FILES) if file.name != "README.md"]
                needed += own if path.is_dir() else [path]
        for path in needed:
            if self._ledger.is_foreign(path.relative_to(self.path).as_posix()):
                raise UsageError(
                    f"{path} is not as this run wrote it, and stands where the run would save. "
                    "Move it, or choose another output_dir."
                )

    def _require_no_obstacle(self, draft: Path) -> None:
        others = [path.name for path in matching(self.path, checkpoints.OTHER_WEIGHT_FILES)]
        for name in self._ledger.obstacles(draft) + others * any(matching(draft, checkpoints.WEIGHT_FILES)):
            if Path(name).name != "README.md":  # the user's own stays, in the place of a library's card
                raise UsageError(f"{self.path / name} was not written by training, and would be replaced.")


def _number(name: str) -> int:
    return int(re.findall("[0-9]+", name)[-1])
