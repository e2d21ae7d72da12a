"""What is kept of a finished job: its figures, taken from the trainer's own files, and where they were made."""

import os
import platform
import re
import subprocess
from pathlib import Path
from statistics import fmean
from typing import Any

import torch

from envrl_trl.runs.checkpoints import is_whole, rollouts_of
from envrl_trl.runs.folder import OutputFolder
from envrl_trl.runs.metrics import scores_by_env
from envrl_trl.runs.state import read_state
from envrl_trl.study.jobs import Job
from gymverse_envs import Score, UsageError, read_episodes
from gymverse_envs.core import read_record, write_record
from gymverse_envs.rollout import METRICS_FILE, METRICS_FORMAT

RECORD_FILE = "record.json"
_FORMAT = 1


def provenance() -> dict[str, Any]:
    return {"commit": commit_of(Path(__file__).parents[2]), "hardware": _hardware()}


def save_record(job: Job, origin: dict[str, Any]) -> None:
    seen = set(load_record(job.base)["seen"]) if job.base else set()
    checkpoints = sorted(filter(is_whole, job.folder.glob("checkpoint-*")), key=rollouts_of)
    if checkpoints and (job.learns or job.kind == "start"):
        seen.update(read_state(checkpoints[-1])["seen"])
    kept = {"figures": _figures(job, seen)} if job.kind == "arm" else {"seen": sorted(seen)}
    write_record(job.folder / RECORD_FILE, _FORMAT, {"origin": origin, **kept})
    with OutputFolder(job.folder).held() as folder:
        folder.keep_checkpoints(0, keeps_newest=False)  # the final model stays


def load_record(job: Job) -> dict[str, Any]:
    return read_record(job.folder / RECORD_FILE, _FORMAT)


def _figures(job: Job, seen: set[str]) -> dict[str, Any]:
    history = read_record(job.folder / METRICS_FILE, METRICS_FORMAT)["history"]
    rollouts = [logs for logs in history if "time/rollout" in logs]
    evaluations = job.folder / "evaluations"
    episodes = read_episodes(max(evaluations.glob("rl-*" if job.learns else "*")))
    score = Score.of(episodes)
    if score.success_rate is None:
        lost = next((episode.error for episode in episodes if episode.error), 'It needs info["success"].')
        raise UsageError(f"Its last evaluation has no success rate. {lost} To run it again, delete {job.folder}.")
    wins = [episode for episode in episodes if episode.success]
    replies = [step.completion_tokens for episode in episodes for step in episode.steps]
    levels = [[value for name, value in logs.items() if name.endswith("/complexity")] for logs in rollouts]
    return {
        "episodes": round(sum(logs["episodes"] for logs in rollouts)),
        "success": score.success_rate,
        "success_by_env": {name: own.success_rate for name, own in scores_by_env(episodes).items()},
        "evaluated_episodes": score.episodes,
        "seen_in_training": fmean(episode.instance in seen for episode in episodes),
        "valid_actions": score.valid_rate,
        "turns_to_win": fmean(len(episode.steps) for episode in wins) if wins else None,
        "reply_tokens": fmean(replies) if replies else None,
        "evaluation_curve": [
            [logs["step"], logs.get("eval_success_rate")] for logs in history if "eval_runtime" in logs
        ],
        "training_curve": [[logs["step"], logs.get("success_rate")] for logs in rollouts],
        "level_curve": [[logs["step"], fmean(own)] for logs, own in zip(rollouts, levels, strict=True) if own],
    }


def commit_of(root: Path) -> str | None:
    """None unless it is a checkout. It is marked as dirty for any edit but the results that studies write."""

    def git(*arguments: str) -> str:
        return subprocess.run(["git", *arguments], cwd=root, capture_output=True, text=True, check=False).stdout.strip()

    if not ((root / ".git").exists() and (commit := git("describe", "--always", "--abbrev=12"))):
        return None
    return commit + "-dirty" * bool(git("status", "--porcelain", "--untracked-files=no", "--", ":!studies/results"))


def _hardware() -> str:
    if count := torch.cuda.device_count():
        return f"{count} x {torch.cuda.get_device_name()}"
    info = Path("/proc/cpuinfo")
    names = re.findall(r"model name\s*: (.*)", info.read_text()) if info.exists() else []
    return f"{os.cpu_count()} cores of {names[0] if names else platform.machine()}"
