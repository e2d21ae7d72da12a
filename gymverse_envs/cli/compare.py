"""`gymverse compare`."""

import json
from collections.abc import Sequence
from pathlib import Path

from gymverse_envs.cli.options import Parser
from gymverse_envs.core.plots import check_plot_file
from gymverse_envs.evaluation.comparison import Comparison, Results


def run(argv: Sequence[str]) -> int:
    """Compare evaluations or runs, instance by instance.

    Each is an evaluation's folder, an episode file, or a run's folder, which stands for its last evaluation.
    """
    parser = Parser("compare", run.__doc__, "runs/before runs/after --plot gain.png")
    parser.add_argument("baseline", metavar="BASELINE", help="what the others are compared with")
    parser.add_argument("others", metavar="OTHER", nargs="+", help="an evaluation to compare with the baseline")
    parser.add_argument("--plot", metavar="FILE", type=Path, help="draw the differences, as .png, .svg or .pdf")
    parser.add_argument("--json", action="store_true", help="print JSON")
    args = parser.read(argv)
    check_plot_file(args.plot)
    comparison = Comparison.of(Results.read(args.baseline), list(map(Results.read, args.others)))
    print(json.dumps(comparison.to_dict(), indent=2) if args.json else comparison)
    if args.plot:
        comparison.plot(args.plot)
    return 0
