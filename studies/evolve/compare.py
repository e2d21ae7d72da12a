"""An evolving pool against a fixed one, on MaxFlow's second level. docs/results/evolve.md has the method.

    python studies/evolve/compare.py runs/evolve --writer MODEL --base-url URL

Further options go to `gymverse evolve`. The writer works for the first seed alone, and the other seeds are offered the
same environments in the same rounds. Run it again to go on after a stop.
"""

import argparse
import json
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from gymverse_evolve.story import success_by_env

HERE = Path(__file__).parent
SEEDS = (1, 2, 3)
LOOP = ["--rounds=5", "--count=4", "--gate-seeds=20", "--time-limit=1020"]


def train(folder: Path, seed: int, *argv: object) -> None:
    if not (folder / "summary.json").exists():
        flags = [*argv, "--seed", seed, "--output_dir", folder, "--resume_from_checkpoint"]
        subprocess.run([sys.executable, "-m", "gymverse_envs", *map(str, flags)], check=True)


def outcome(folder: Path) -> dict[str, Any]:
    """Success by level at each evaluation, and the episodes that training played."""
    history = json.loads((folder / "metrics.json").read_bytes())["history"]
    return {
        "episodes_per_rollout": sorted({logs["episodes"] for logs in history if "episodes" in logs}),
        "evaluations": {logs["step"]: success_by_env(logs) for logs in history if "eval_runtime" in logs},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("runs", type=Path, help="the folder for the runs")
    parser.add_argument("--out", type=Path, default=HERE.parent / "results/evolve.json")
    args, writer = parser.parse_known_args()
    first = args.runs / f"evolved-{SEEDS[0]}"
    for seed in SEEDS:
        start, evolved = args.runs / f"start-{seed}", args.runs / f"evolved-{seed}"
        train(start, seed, "train", "--config", HERE / "start.yaml")
        shared = ("--config", HERE / "run.yaml", "--model", start)
        train(args.runs / f"fixed-{seed}", seed, "train", *shared)
        for part in ("pack", "rounds") if evolved != first else ():
            shutil.copytree(first / part, evolved / part, dirs_exist_ok=True)
        train(evolved, seed, "evolve", *shared, *LOOP, "--advice", (HERE / "advice.txt").read_text(), *writer)
    stories = {seed: json.loads((args.runs / f"evolved-{seed}/evolve.json").read_bytes()) for seed in SEEDS}
    arms = {arm: {seed: outcome(args.runs / f"{arm}-{seed}") for seed in SEEDS} for arm in ("fixed", "evolved")}
    for seed, story in stories.items():
        arms["evolved"][seed]["admitted"] = [name for one in story["rounds"] for name in one["admitted"]]
    args.out.write_text(json.dumps(stories[SEEDS[0]] | {"arms": arms}, indent=1) + "\n")


if __name__ == "__main__":
    main()
