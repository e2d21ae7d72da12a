"""`gymverse difficulty`."""

import json
from collections.abc import Sequence

from gymverse_envs.cli import Parser, add_options, evaluate_with
from gymverse_envs.core import check_plot_file
from gymverse_envs.evaluation import setup_lines
from gymverse_verifiers.cli import options
from gymverse_verifiers.measures.difficulty import curves_of, tabulate
from gymverse_verifiers.measures.plots import plot_difficulty


def run(argv: Sequence[str]) -> int:
    """Measure how an agent's success falls with the level.

    It plays as `gymverse eval` does. The exit status is 1 if an episode was lost to an error.
    """
    parser = Parser("difficulty", run.__doc__, "GymVerse/Game-v0 --agent random --episodes 200 --plot difficulty.png")
    add_options(parser, agent="random", levels="1-10")
    options.add_plot(parser)
    args = vars(parser.read(argv))

    as_json, plot = args.pop("json"), args.pop("plot")
    check_plot_file(plot)
    report = evaluate_with(args, "random")
    curves = curves_of(report)
    if as_json:
        results = [curve.to_dict() for curve in curves]
        print(
            json.dumps(
                {"agent": report.setup["agent"], "setup": report.setup, "results": results, "notes": report.notes},
                indent=2,
            )
        )
    else:
        print("\n".join([tabulate(curves), *setup_lines(report.setup), *report.notes]))
    if plot:
        plot_difficulty(curves, report.setup["agent"], plot)
    return 1 if report.overall.errors else 0
