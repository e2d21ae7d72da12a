"""`gymverse verify`."""

import json
import sys
from collections.abc import Sequence

from gymverse_envs.cli import Parser
from gymverse_verifiers.cli import options
from gymverse_verifiers.gate import verify_all
from gymverse_verifiers.settings import Settings


def run(argv: Sequence[str]) -> int:
    """Check that environments are safe to train on.

    The exit status is 1 if a check fails or is inconclusive.
    """
    from tqdm import tqdm

    parser = Parser("verify", run.__doc__, "GymVerse/Mastermind-v0 my_env.py:MyEnv --seeds 50")
    add = parser.add_argument
    options.add_envs(parser)
    add("--seeds", type=int, metavar="N", help="for each level (default: 20, or 100 where there are no levels)")
    add("--first-seed", type=int, default=0, metavar="N", help="where the seeds start (default: 0)")
    add("--solver", metavar="FILE.py:FACTORY", help="FACTORY() makes a player for one episode: text in, text out")
    parser.add_env_args()
    add("--strict", action="store_true", help="also ask for what a certificate does, such as short text")
    add("--sandbox", action="store_true", help="run the environment under bubblewrap")
    options.add_judge(parser)
    options.add_running(parser)
    args = parser.read(argv)

    settings = Settings(
        seeds=args.seeds, first_seed=args.first_seed, strict=args.strict, sandbox=args.sandbox, timeout=args.timeout
    )
    verdicts = []
    with options.open_judge(args) as ask:
        coming = verify_all(args.envs, settings, ask, args.solver, dict(args.env_arg), args.jobs)
        for verdict in tqdm(coming, total=len(args.envs), unit="environment", leave=False, disable=None):
            verdicts.append(verdict)
            if not args.json:
                tqdm.write(f"{verdict}\n", sys.stdout)
    passed = sum(verdict.passed for verdict in verdicts)
    print(
        json.dumps([verdict.to_dict() for verdict in verdicts], indent=2)
        if args.json
        else f"{passed} of {len(verdicts)} passed."
    )
    return 0 if passed == len(verdicts) else 1
