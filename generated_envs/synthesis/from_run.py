"""The diagnosis of a run that was trained or evaluated elsewhere, from its episode files."""

import hashlib
import json
from pathlib import Path

from generated_envs.synthesis.briefs import Diagnosis
from generated_envs.synthesis.diagnosis import Results, tally
from generated_envs.synthesis.pack import Pack
from gymverse_envs import UsageError, read_episodes
from gymverse_envs.core import installed
from gymverse_envs.rollout import load_entries

LATEST_ROLLOUTS = 20


def diagnosis_of(run: Path, pack: Pack) -> Diagnosis:
    """A file names no code to run: solvers are consulted only for installed packs, and in the sandbox for this one."""
    files = sorted(run.glob("episodes/*rollout-*.jsonl"))[-LATEST_ROLLOUTS:] or [run]
    results: dict[str, Results] = {}
    tally(results, (episode for file in files for episode in read_episodes(file)))
    if not results:
        raise UsageError(
            f"{run} holds no episodes that were played to their end. Name the folder of a training run that logs its "
            "episodes, or of an evaluation, or an episode file."
        )
    known = {env_id: env_id for env_id in installed()} | pack.entries()
    envs = {
        name: load_entries([known[one.env_id]])[0][0]
        for name, one in results.items()
        if one.env_id in known and one.lost
    }
    stored = json.dumps({name: one.to_dict() for name, one in results.items()})
    return Diagnosis(label=hashlib.sha256(stored.encode()).hexdigest()[:12], results=results, envs=envs)
