"""`gymverse list`."""

import json
from collections.abc import Sequence

from gymverse_envs.cli.options import Parser
from gymverse_envs.core.packs import DOMAINS, SPLITS, installed
from gymverse_envs.core.registry import BENCHMARKS, MIXTURES, list_envs
from gymverse_envs.core.task import summary_of, top_of
from gymverse_envs.evaluation.report import table


def run(argv: Sequence[str]) -> int:
    """Show the installed environments, the mixtures and the benchmarks."""
    parser = Parser("list", run.__doc__, "--domain logic")
    parser.add_argument("--domain", type=str.lower, choices=DOMAINS, help="list only this domain")
    parser.add_argument("--split", type=str.lower, choices=(*SPLITS, "all"), help="list only this split")
    parser.add_argument("--json", action="store_true", help="print JSON")
    args = parser.read(argv)

    listings = [installed()[env_id] for env_id in list_envs(args.domain, args.split, namespace=None)]
    envs = [
        {"id": item.env_id, "domain": item.domain, "split": item.split}
        | {"max_complexity": top_of(item.load()), "summary": summary_of(item.load())}
        for item in listings
    ]
    mixtures = [
        {"id": env_id, **scope, "members": list_envs(**scope)}
        for env_id, scope in MIXTURES.items()
        if args.domain in (None, scope["domain"]) and args.split in (None, "all", scope["split"])
    ]
    benchmarks = [] if args.domain or args.split else list(BENCHMARKS)
    if args.json:
        print(json.dumps({"environments": envs, "mixtures": mixtures, "benchmarks": benchmarks}, indent=2))
        return 0
    print(
        table(
            [("environment", "domain", "split", "top level", "task"), *(tuple(map(str, env.values())) for env in envs)]
        )
    )
    if mixtures:
        members = [(mixture["id"], str(len(mixture["members"]))) for mixture in mixtures]
        print(f"\n{table([('mixture', 'members'), *members])}")
    if benchmarks:
        print("\nbenchmark", *benchmarks, sep="\n")
    return 0
