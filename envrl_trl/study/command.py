"""`gymverse study`. Heavy imports wait until the extra is known to be there."""

import json
from collections.abc import Sequence
from pathlib import Path

from gymverse_envs.cli import Parser
from gymverse_envs.core import require_extra


def run(argv: Sequence[str]) -> int:
    """Compare ways to train, over several seeds. Run it again to go on where it stopped."""
    parser = Parser("study", run.__doc__, "alfworld --scale paper")
    parser.add_argument("files", nargs="+", metavar="STUDY", help="a YAML file, or the name of one of ours")
    parser.add_argument("--scale", default="small", type=str.lower, help="one of the file's scales (default: small)")
    parser.add_argument("--arms", nargs="+", type=str.lower, help="only these arms")
    parser.add_argument("--seeds", nargs="+", type=int, help="other seeds than the file's")
    parser.add_argument(
        "--set", action="append", default=[], metavar="OPTION=VALUE", help="for arms that do not set it themselves"
    )
    parser.add_argument(
        "--jobs", type=int, help="runs at once (default: one for each of torch's threads, or 1 with a GPU)"
    )
    parser.add_argument("--runs", type=Path, default="runs/studies", help="where runs are kept (default: runs/studies)")
    parser.add_argument("--json", action="store_true", help="print the results as JSON")
    args = parser.read(argv)
    require_extra("train", "A study", "torch", "trl", "peft", "matplotlib", "scipy")
    from envrl_trl.study.conduct import conduct, prepare

    results = conduct(prepare(args), args.jobs, show=not args.json)
    if args.json:
        print(json.dumps(results, indent=2))
    return 0 if len(results) == len(args.files) else 1
