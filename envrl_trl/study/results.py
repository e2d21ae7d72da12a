"""A study's result: each arm's figures for each seed, and how it compares with the baseline.

Intervals are Student's t over the seeds, at 95%. Runs with the same seed share their start, their instances and their
evaluation, so differences are taken seed by seed.
"""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from statistics import fmean, stdev
from typing import Any

from scipy.stats import t as student

from envrl_trl.study.design import Design
from envrl_trl.study.jobs import Job
from envrl_trl.study.records import load_record
from gymverse_envs.core import hidden
from gymverse_envs.evaluation import percent, table

FORMAT = 1
WINDOW = 5
"""Rollouts over which training success is smoothed."""


def estimate(values: Sequence[float]) -> dict[str, float | None]:
    """The mean, and half the width of its interval; one value has none."""
    count = len(values)
    margin = float(student.ppf(0.975, count - 1)) * stdev(values) / math.sqrt(count) if count > 1 else None
    return {"mean": fmean(values), "margin": margin}


def smoothed(values: Sequence[float]) -> list[float]:
    return [fmean(values[max(0, end - WINDOW) : end]) for end in range(1, len(values) + 1)]


def collect(design: Design, scale: str, jobs: Mapping[str, Sequence[Job]]) -> dict[str, Any]:
    arms = {name: _arm(own) for name, own in jobs.items()}
    if baseline := arms.get(design.baseline):
        for arm in arms.values():
            arm["summary"] |= _against(arm, baseline)
    origins = [origin for arm in arms.values() for origin in arm["origin"]]
    head = {"name": design.name, "scale": scale, "seeds": design.seeds, "baseline": design.baseline}
    where = {key: list(dict.fromkeys(origin[key] for origin in origins)) for key in ("commit", "hardware")}
    return _rounded(head | where | {"arms": arms})


def as_table(result: Mapping[str, Any]) -> str:
    header = ("arm", "episodes", "success", f"less {result['baseline']}", "by seed", "turns to win", "seen")
    rows = [
        (
            name,
            str(arm["episodes"]),
            points(arm["summary"]["success"]),
            "" if name == result["baseline"] else points(arm["summary"].get("difference"), "+"),
            " ".join(f"{100 * value:.1f}" for value in arm["success"]),
            f"{turns['mean']:.2f}" if (turns := arm["summary"]["turns_to_win"]) else "",
            percent(max(arm["seen_in_training"])),
        )
        for name, arm in result["arms"].items()
    ]
    return f"{result['name']}: success in percent, with 95% intervals over seeds\n{table([header, *rows])}"


def points(found: Mapping[str, Any] | None, sign: str = "") -> str:
    if found is None:
        return ""
    return f"{100 * found['mean']:{sign}.1f}" + ("" if found["margin"] is None else f" ± {100 * found['margin']:.1f}")


def _arm(jobs: Sequence[Job]) -> dict[str, Any]:
    records = [load_record(job) for job in jobs]
    arm: dict[str, Any] = {key: [record["figures"][key] for record in records] for key in records[0]["figures"]}
    curves = training_success(arm)
    per_seed = {
        **{key: arm[key] for key in ("success", "turns_to_win", "reply_tokens")},
        "training_success": [fmean(curve) if curve else None for curve in curves],
        "unsteadiness": [fmean(abs(b - a) for a, b in pairwise(curve)) if curve[1:] else None for curve in curves],
    }
    return arm | {
        "episodes": round(fmean(arm["episodes"])),
        "summary": {key: None if None in values else estimate(values) for key, values in per_seed.items()},
        "settings": _settings(jobs[0]),
        "origin": [record["origin"] | {"run": job.folder.name} for job, record in zip(jobs, records, strict=True)],
    }


def _settings(job: Job) -> dict[str, Any]:
    return {job.kind: hidden(job.options)} | (_settings(job.base) if job.base else {})


def _against(arm: Mapping[str, Any], baseline: Mapping[str, Any]) -> dict[str, Any]:
    differences = [own - other for own, other in zip(arm["success"], baseline["success"], strict=True)]
    own, other = (smoothed([fmean(at) for at in zip(*training_success(one), strict=True)]) for one in (arm, baseline))
    reached = (
        done / len(other) for done, value in enumerate(own, 1) if other and done >= WINDOW and value >= other[-1]
    )
    return {"difference": estimate(differences), "rollouts_to_baseline": next(reached, None)}


def training_success(arm: Mapping[str, Any]) -> list[list[float]]:
    """Empty where a rollout lost episodes to errors, and so has no rate."""
    curves = [[value for _, value in curve] for curve in arm["training_curve"]]
    return [[] for _ in curves] if any(None in curve for curve in curves) else curves


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: item if key == "settings" else _rounded(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_rounded, value))
    return round(value, 4) if isinstance(value, float) else value
