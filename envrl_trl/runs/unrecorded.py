"""Runs from before state format 3 kept no record of their files, so those are told by both name and content."""

import json
import re
from contextlib import suppress
from pathlib import Path

from envrl_trl.runs import checkpoints
from envrl_trl.runs.checkpoints import json_in, matching
from gymverse_envs.rollout import METRICS_FILE, PROMPT_FILE

_LOG = re.compile(r"(rollout|before|warm-start|rl)-[0-9]{6}\.jsonl")


def files_of_earlier_run(folder: Path) -> tuple[list[Path], int | None]:
    """Its files, and the rollouts after which it ended, if it did."""
    files: list[Path] = []
    for path in folder.glob("checkpoint-*"):
        is_earlier = json_in(path / checkpoints.STATE_FILE).get("format") in (1, 2)
        if is_earlier and re.fullmatch("checkpoint-[0-9]+", path.name):
            files += matching(path, checkpoints.CHECKPOINT_FILES)
    if (metrics := json_in(folder / METRICS_FILE)).keys() == {"format", "history"}:
        logs = matching(folder, ("episodes/*", "evaluations/*"))
        files += [folder / METRICS_FILE, *(path for path in logs if _LOG.fullmatch(path.name) and _is_policys(path))]
    if json_in(folder / checkpoints.SUMMARY_FILE).keys() == {"format", "model", "plot", "evaluations"}:
        files += matching(folder, (checkpoints.SUMMARY_FILE, checkpoints.PLOT_FILE, checkpoints.TRAINER_STATE_FILE))
    is_saved_model = (folder / PROMPT_FILE).is_file() and (folder / "training_args.bin").is_file()
    if is_saved_model and not (folder / checkpoints.STATE_FILE).exists():
        files += matching(folder, checkpoints.MODEL_FILES)
    ends = [logs["step"] for logs in metrics.get("history", ()) if "train_runtime" in logs] if files else []
    return [file for file in files if file.is_file()], max(ends, default=None) if is_saved_model else None


def _is_policys(log: Path) -> bool:
    with suppress(OSError, ValueError, LookupError, TypeError), log.open("rb") as file:
        return json.loads(file.readline())["agent"] == "policy"
    return False
